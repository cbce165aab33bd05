"""Seeded samples of a release's records, for a person to read."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
import xxhash

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import STATUSES
from raycorpus.release.paths import file_to_write
from raycorpus.release.sql import Database, open_views, quoted, rows
from raycorpus.review.texts import TextFinder

_CHOICES_LISTED = 12
FORMAT_VERSION = 1
MOST_RECORDS = 100_000
RULES = "list_transform(reasons, lambda r: r['rule'])"
STRATA = {
    "source": "source",
    "language": "coalesce(language, 'unknown')",
    "length": """CASE WHEN chars IS NULL THEN 'unknown' WHEN chars < 100 THEN '0-99'
        WHEN chars < 1000 THEN '100-999' WHEN chars < 10000 THEN '1000-9999' ELSE '10000+' END""",
    "status": "status",
    "reason": f"unnest(list_distinct({RULES}))",
}
# The same record has the same rank in every release, so two releases' samples can be compared.
RANK = "md5(concat(?::VARCHAR, ':', id))"
_SHOWN = "id, source, locator, status, reasons, duplicate_of, split, language, chars, excerpt"


@dataclass(frozen=True)
class Among:
    """Which records may be drawn. An empty list allows all."""

    sources: Sequence[str] = ()
    statuses: Sequence[str] = ()
    reasons: Sequence[str] = ()
    languages: Sequence[str] = ()

    def condition(self) -> tuple[str, list[object]]:
        tests = (
            ("list_contains(?, source)", self.sources),
            ("list_contains(?, status)", self.statuses),
            (f"list_has_any(?, {RULES})", self.reasons),
            (f"list_contains(?, {STRATA['language']})", self.languages),
        )
        given = [(test, list(names)) for test, names in tests if names]
        return " AND ".join(["true", *(test for test, _ in given)]), [names for _, names in given]


def sample(
    release: ReleaseFolder,
    size: int = 20,
    *,
    seed: int = 0,
    by: Sequence[str] = (),
    near: str | None = None,
    among: Among | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Up to `size` records from each stratum, with their text.

    `by` names the strata. `near` is COLUMN or COLUMN=VALUE: the records closest to its limit, or
    to that value, on either side.
    """
    among = among or Among()
    check_names("--by", by, list(STRATA))
    check_names("--source", among.sources, list(release.info["rules"]))
    check_names("--status", among.statuses, STATUSES)
    with open_views(release) as db:
        if among.reasons:
            check_names("--reason", among.reasons, rules_in(db))
        if among.languages:
            known = rows(db, f"SELECT DISTINCT {STRATA['language']} AS code FROM ledger")
            check_names("--language", among.languages, [row["code"] for row in known])
        parts = [STRATA[name] for name in by]
        table, distance, value = "ledger", "0", "NULL"
        if near:
            table, value = _with_bounds(db, release, near), "measured"
            parts, distance = [*parts, "side"], "abs(measured - bound)"
        condition, parameters = among.condition()
        named = "".join(f", {part} AS part{i}" for i, part in enumerate(parts))
        stratum = "".join(f", part{i}" for i in range(len(parts))) or ", 'all'"
        # min_by keeps a heap for each stratum, so no ledger is ever sorted whole.
        strata = rows(
            db,
            f"""SELECT concat_ws(' / '{stratum}) AS stratum, count(*) AS population,
                    min_by({{'id': id, 'value': value}}, (distance, rank), {int(size)}) AS drawn
                FROM (SELECT id, {value} AS value, {distance} AS distance, {RANK} AS rank {named}
                      FROM {table} WHERE {condition})
                GROUP BY ALL HAVING count(*) > 0 ORDER BY stratum""",
            str(seed),
            *parameters,
        )
        records = _describe(db, strata)
    TextFinder(release, workspace).add_texts(records)
    kind = "by_reason" if "reason" in by else "stratified" if by else "uniform"
    return {
        "format_version": FORMAT_VERSION,
        "kind": "boundary" if near else kind,
        "release": release.path,
        "release_identity": release.info["identity"],
        "seed": seed,
        "size": size,
        "by": list(by),
        "near": near,
        "among": {name: list(given) for name, given in asdict(among).items() if given},
        "strata": [
            {"stratum": s["stratum"], "population": s["population"], "ids": _ids(s)} for s in strata
        ],
        "ids": list(dict.fromkeys(record["id"] for record in records)),
        "records": records,
    }


def save(drawn: dict[str, Any], out: str | None = None) -> str:
    """Writes how a sample was drawn, and its ids. No text: a deny list could not reach it there."""
    data = files.json_bytes({key: value for key, value in drawn.items() if key != "records"})
    url = file_to_write(out or f"sample-{drawn['kind']}-{xxhash.xxh32_hexdigest(data)}.json")
    files.write(url, data)
    return url


def check_names(option: str, given: Sequence[str], valid: Sequence[str]) -> None:
    for name in given:
        if name not in valid:
            few = len(valid) <= _CHOICES_LISTED
            hint = f"there are: {', '.join(valid) or 'none'}." if few else nearest(name, valid)
            raise UserError(f"{option}: there is no '{name}' here; {hint}")


def rules_in(db: Database) -> list[str]:
    return [row["r"] for row in rows(db, f"SELECT DISTINCT {STRATA['reason']} AS r FROM ledger")]


def _ids(stratum: dict[str, Any]) -> list[str]:
    return [drawn["id"] for drawn in stratum["drawn"]]


def _describe(db: Database, strata: list[dict[str, Any]]) -> list[dict[str, Any]]:
    ids = [name for stratum in strata for name in _ids(stratum)]
    if len(ids) > MOST_RECORDS:
        raise UserError(f"A sample holds at most {MOST_RECORDS:,} records. Ask for fewer.")
    db.register("drawn", pa.table({"id": pa.array(ids, pa.string())}))
    found = {
        r["id"]: r for r in rows(db, f"SELECT {_SHOWN} FROM ledger SEMI JOIN drawn USING (id)")
    }
    return [
        found[drawn["id"]] | {"stratum": stratum["stratum"], "value": drawn["value"]}
        for stratum in strata
        for drawn in stratum["drawn"]
    ]


def _with_bounds(db: Database, release: ReleaseFolder, near: str) -> str:
    """SQL for the ledger with each record's `measured` value, its `bound` and its `side`."""
    column, _, given = (part.strip() for part in near.partition("="))
    schema = db.table("ledger").limit(0).to_arrow_table().schema
    numeric = [
        f.name for f in schema if pa.types.is_integer(f.type) or pa.types.is_floating(f.type)
    ]
    check_names("--near", [column], numeric)
    bounds = []
    for source, rules in release.info["rules"].items():
        special = rules.get("by_language", {})
        for language, limits in ({"": rules["limits"]} | special).items():
            for kind, bound in (
                {"min": _number(given)} if given else limits.get(column, {})
            ).items():
                bounds.append((source, language, list(special), kind, float(bound)))
    if not bounds:
        raise UserError(f"--near: this release has no limit on {column}. Give one: {column}=VALUE.")
    names = ("of_source", "of_language", "special", "kind", "bound")
    db.register("bounds", pa.table(list(map(list, zip(*bounds, strict=True))), names=names))
    # Only known columns are passed on, since a carried one may be called `kind` or `side`.
    return f"""(SELECT * EXCLUDE (special), concat(
            CASE WHEN kind = 'min' THEN if(measured < bound, 'below ', 'at least ')
            ELSE if(measured > bound, 'above ', 'at most ') END, printf('%g', bound)) AS side
        FROM (SELECT id, source, language, chars, status, reasons, {quoted(column)} AS measured
            FROM ledger) JOIN bounds ON source = of_source
            AND of_language = if(list_contains(special::VARCHAR[], language), language, '')
        WHERE measured IS NOT NULL)"""


def _number(given: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(given)):
            return value
    raise UserError(f"--near: '{given}' is not a number. Write COLUMN=VALUE.")
