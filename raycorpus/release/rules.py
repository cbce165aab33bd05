"""The rules that a release's records were held to, and how a reason reads as a sentence."""

from typing import Any

from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import CONTAMINATED, DENIED, LEDGER
from raycorpus.release.sql import Database

# SQL for the `reasons` of a ledger row as one sentence; null when it has none. With a dot in place
# of brackets, DuckDB would prefer a carried column named `r` to the lambda's parameter.
REASONS_IN_WORDS = f"""nullif(array_to_string(list_transform(reasons, lambda r: CASE
    WHEN r['rule'] = 'exact_duplicate' THEN 'an exact copy of ' || duplicate_of
    WHEN r['rule'] IN ('near_duplicate', 'duplicate_document')
        THEN format('{{}} (similarity {{:.3f}}, threshold {{:g}})',
            if(r['rule'] = 'near_duplicate', 'a near copy of ' || duplicate_of,
                'dropped because ' || r['detail']), r['value'], r['limit'])
    WHEN r['rule'] = 'language' AND r['detail'] = 'unknown' THEN 'its language is unknown'
    WHEN r['rule'] = 'language' THEN format('its language, {{}}, is not allowed', r['detail'])
    WHEN r['value'] <> r['limit'] AND r['rule'] NOT IN ('{CONTAMINATED}', '{DENIED}')
        THEN format('{{}} is {{:.12g}}, {{}} {{:.12g}}', r['rule'], r['value'],
            if(r['value'] < r['limit'], 'below the minimum', 'above the maximum'), r['limit'])
            || coalesce(' (' || r['detail'] || ')', '')
    ELSE concat_ws(': ', r['rule'], r['detail']) END), '; '), '')"""


def limits_for(release: ReleaseFolder, source: str, language: str | None) -> dict[str, Any]:
    """The `min` and `max` of each limited column, for one source's records in one language."""
    rules = release.info["rules"][source]
    return dict(rules["by_language"].get(language, rules["limits"]))


def measured_columns(names: list[str]) -> list[str]:
    """Those of a ledger's columns that measure the text, edit counts included."""
    return [name for name in names if name == "language" or name not in LEDGER.names]


def edit_counts(db: Database, view: str, release: ReleaseFolder) -> list[str]:
    """The columns of a view of the ledger that count edits."""
    ledger = db.table(view)
    types = dict(zip(ledger.columns, map(str, ledger.types), strict=True))
    return [name for name in release.info["edit_columns"] if types[name] == "BIGINT"]
