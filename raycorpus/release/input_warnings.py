"""Warns of inputs that a build could use only in part: unreadable records, and missing numbers."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from raycorpus.release.sql import Database, literal, quoted, rows

_NOTABLE_SHARE = 0.05
_FILES_NAMED = 3
# What a limit can compare, as a column of strings holds it. Digits may be full-width.
_NUMBER = (
    r"[\s\pZ]*[-+\x{ff0b}\x{ff0d}]?(\p{Nd}+[.\x{ff0e}]?\p{Nd}*|[.\x{ff0e}]\p{Nd}+)([eE][+-]?\d+)?"
    r"[\s\pZ]*|true|false"
)


def quarantined_files(db: Database, info: dict[str, Any]) -> Iterator[str]:
    """A file that is one record, such as a page, is counted with its source's other such files."""
    affected = {r["source"] for r in info["counts"]["by_source"] if r["status"] == "quarantined"}
    for source in sorted(affected):
        found = rows(
            db,
            r"""WITH causes AS (
                SELECT regexp_replace(locator, ':\d+$', '') AS file, count(*) AS records,
                    if(status = 'quarantined', reasons[1]['rule'], NULL) AS cause
                FROM (SELECT locator, status, reasons FROM ledger
                    WHERE source = ? AND segment_start IS NULL) GROUP BY ALL),
            sized AS (SELECT *, sum(records) OVER (PARTITION BY file) > 1 AS several FROM causes),
            merged AS (
                SELECT if(several, file, NULL) AS file, cause, sum(records) AS records,
                    min(file) AS example FROM sized GROUP BY 1, 2)
            SELECT file, sum(records) AS total, sum(records) FILTER (cause IS NOT NULL) AS bad,
                first(cause ORDER BY cause IS NULL, records DESC, cause) AS commonest,
                first(example ORDER BY cause IS NULL, records DESC, cause) AS example
            FROM merged GROUP BY file HAVING bad >= ? * total AND (bad > 1 OR total < 4)
            ORDER BY bad DESC, file""",
            source,
            _NOTABLE_SHARE,
        )
        if found:
            more = len(found) - _FILES_NAMED
            parts = [
                *map(_quarantined, found[:_FILES_NAMED]),
                *[f"{more:,} more files"] * (more > 0),
            ]
            yield (
                f"Source '{source}': quarantined {'; '.join(parts)}. Check the files and the "
                "source's `format`, `encoding` and `fields`. The ledger has each record's reason."
            )


def _quarantined(row: dict[str, Any]) -> str:
    what = f"records in {row['file']}" if row["file"] else f"files, such as {row['example']}"
    return (
        f"{row['bad']:,} of {row['total']:,} {what} ({row['bad'] / row['total']:.0%}), "
        f"mostly {row['commonest']}"
    )


def unchecked_limits(db: Database, info: dict[str, Any]) -> Iterator[str]:
    """Limits on carried fields and users' signals that kept records passed for want of a number.

    Other nulls are expected: a share of nothing, a language that a classifier leaves unscored, or
    a field that only other sources carry.
    """
    config, kept = info["config"], Counter[str]()
    for row in info["counts"]["by_source"]:
        kept[row["source"]] += row["records"] * (row["status"] == "kept")
    carried = {name for source in config["sources"] for name in source["fields"]["carry"]}
    for source in config["sources"]:
        name, carry = source["name"], source["fields"]["carry"]
        own = set(source["limits"]).union(*source["limits_by_language"].values())
        for column in sorted({*carry, *config["filters"]["signals"], *(own & carried)}):
            if not (kept[name] and (held := _held_to(column, info["rules"][name]))):
                continue
            value = quoted(column)
            is_text = f"NOT regexp_full_match({value}::VARCHAR, {literal(_NUMBER)})"
            [(total, missing, texts)] = db.execute(
                f"""SELECT count(*), count(*) FILTER ({value} IS NULL),
                count(*) FILTER (typeof({value}) = 'VARCHAR' AND {is_text})
                FROM ledger WHERE source = ? AND status = 'kept' AND {held}""",
                [name],
            ).fetchall()
            if not (texts or (missing and missing >= _NOTABLE_SHARE * total)):
                continue
            if column in carry:
                fix = (
                    f"Give each a number in the field '{carry[column]}', or correct `fields.carry`"
                )
            elif column in carried:
                fix = "Add it to the source's `fields.carry`"
            else:
                fix = "Have the signal return a finite number for each"
            yield (
                f"Source '{name}': {missing + texts:,} of {total:,} kept records passed the limit "
                f"on '{column}' only because their value is missing or not a number. {fix}."
            )


def _held_to(column: str, rules: dict[str, Any]) -> str | None:
    """SQL for the rows that have a limit on `column`, or None if there can be none."""
    is_general = column in rules["limits"]
    others = [code for code, own in rules["by_language"].items() if (column in own) != is_general]
    if not others:
        return "true" if is_general else None
    listed = f"coalesce(language IN ({', '.join(map(literal, others))}), false)"
    return f"NOT {listed}" if is_general else listed
