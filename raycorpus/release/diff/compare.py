"""The whole comparison of two releases."""

import os
import tempfile
from collections import Counter
from dataclasses import asdict
from typing import Any

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.diff.blame import blame
from raycorpus.release.diff.causes import CAUSES, Difference, differences
from raycorpus.release.diff.pairs import pair_records
from raycorpus.release.diff.totals import token_changes
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import CROSSING, DENIED, FORMAT_VERSION
from raycorpus.release.paths import file_to_write
from raycorpus.release.sql import Database, database, literal, rows

Place = str | os.PathLike[str] | None

_KINDS = ("added", "removed", "edited", "renamed", "status", "group", "split")
_EXAMPLES = 5  # of each row of the summary


def compare(old: ReleaseFolder, new: ReleaseFolder, records: Place, html: Place) -> dict[str, Any]:
    records, html = (file_to_write(place) if place else None for place in (records, html))
    if records and records == html:
        raise UserError(f"--records and --html both name {records}. Give each its own file.")
    found = differences(old, new)
    with database() as db:
        pair_records(db, old, new)
        blame(db, old, new, found)
        counted = _count(db)
        causes = {difference.cause for difference in found} | counted["by_cause"].keys()
        result = {
            "before": old.path,
            "after": new.path,
            "causes": sorted(causes, key=CAUSES.index),
            "differences": _merged(found, old, new),
            **counted,
            "tokens": token_changes(old, new),
            "rebuilt": new.run["stages"],
            "notes": _notes(old, new, causes, counted["moved"]),
        }
        if records:
            _write_records(db, records)
    if html:
        from raycorpus.release.pages.comparison import comparison_page

        files.write(html, comparison_page(old, new, result))
    return result


def _merged(found: list[Difference], old: ReleaseFolder, new: ReleaseFolder) -> list[Any]:
    """One entry for a change that several sources share. `sources` is empty if all of them do."""
    merged: dict[str, dict[str, Any]] = {}
    for difference in found:
        entry = asdict(difference)
        source = entry.pop("source")
        merged.setdefault(repr(entry), entry | {"sources": []})["sources"] += filter(None, [source])
    for entry in merged.values():
        if entry["cause"] != "inputs" and set(entry["sources"]) == old.sources.keys() & new.sources:
            entry["sources"] = []
    return list(merged.values())


def _count(db: Database) -> dict[str, Any]:
    db.execute(
        f"""CREATE TEMP TABLE cells AS SELECT source, change, changes, cause, causes, knock_on,
        old_split, new_split, split_basis, count(*) AS records, min(id, {_EXAMPLES}) AS ids
        FROM records GROUP BY ALL"""
    )
    # Each cell gives one example before any gives a second, so they come from several sources.
    summary = rows(
        db,
        f"""SELECT change, cause, knock_on, sum(records) AS records,
        list_transform(list_sort(flatten(list(list_transform(ids, lambda id, turn:
            {{'turn': turn, 'rank': -records, 'id': id}}))))[:{_EXAMPLES}],
            lambda example: example.id) AS examples
        FROM cells GROUP BY ALL ORDER BY knock_on, records DESC, change, cause""",
    )
    examples = rows(
        db,
        f"""SELECT id, source, change, changes, cause, knock_on, via, why, old_id,
        old_status, new_status, old_split, new_split,
        '{DENIED}' IN list_transform(list_concat(old_reasons, new_reasons),
            lambda reason: reason.rule) AS denied
        FROM records WHERE id IN (SELECT unnest(?::TEXT[])) ORDER BY id""",
        [name for row in summary for name in row["examples"]],
    )
    for row in summary:
        alike = (
            e for e in examples if all(e[k] == row[k] for k in ("change", "cause", "knock_on"))
        )
        row["examples"] = list(map({e["id"]: e for e in alike}.get, dict.fromkeys(row["examples"])))
    moved = rows(
        db,
        """SELECT old_split AS before, new_split AS after, split_basis AS basis,
        sum(records) AS records FROM cells WHERE old_split <> new_split
        GROUP BY ALL ORDER BY ALL""",
    )

    def totals(key: str) -> dict[str, int]:
        query = (
            f"SELECT key, sum(records) FROM (SELECT {key} AS key, records FROM cells) GROUP BY 1"
        )
        return dict(sorted(db.execute(query).fetchall()))

    return {
        "changed": sum(row["records"] for row in summary),
        "by_change": dict.fromkeys(_KINDS, 0) | totals("unnest(changes)"),
        "by_cause": totals("unnest(causes)"),
        "by_source": totals("source"),
        "summary": summary,
        "moved": moved,
    }


def _notes(
    old: ReleaseFolder, new: ReleaseFolder, causes: set[str], moved: list[dict[str, Any]]
) -> list[str]:
    notes = []
    beside = files.parent(old.path) == files.parent(new.path)
    earlier = old.path.rpartition("/")[2] if beside else old.path
    if "tokenizer" in causes:
        how = "retrained" if new.info["config"]["tokenizer"]["train"] else "replaced"
        notes.append(
            f"The tokenizer was {how}, so token counts move even where no record changed. Compare "
            f"the kept bytes, or build again with `tokenizer: {{release: {earlier}}}`."
        )
    by_basis: Counter[str | None] = Counter()
    for row in moved:
        by_basis[row["basis"]] += row["records"]
    if merged := by_basis["merged"]:
        notes.append(
            f"Groups from different splits were joined: {_records(merged)} moved. Any that would "
            f"have crossed between train and held-out is left out, as `{CROSSING}`."
        )
    if moved and not new.info["config"]["split"].get("inherit"):
        notes.append(
            f"{_records(by_basis.total())} moved to another split, so held-out scores do not "
            f"compare. To keep records where they were, build with `split: {{inherit: {earlier}}}`."
        )
    return notes


def _records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"


def _write_records(db: Database, url: str) -> None:
    with tempfile.TemporaryDirectory(prefix="raycorpus-") as folder:
        options = f"COMPRESSION zstd, KV_METADATA {{format_version: '{FORMAT_VERSION}'}}"
        draft = f"{folder}/records.parquet"
        db.execute("SET preserve_insertion_order = true")
        db.execute(f"COPY (FROM records ORDER BY id, change) TO {literal(draft)} ({options})")
        if not files.is_remote(url):
            os.makedirs(files.parent(url), exist_ok=True)
        files.filesystem(url).put_file(draft, url)
