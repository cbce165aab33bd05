"""Prints what `trace`, `explain` and `diff` found, for a person to read."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from raycorpus.cli.output import cell, say, say_fields, say_table
from raycorpus.release import wording

_FIELD_CHARS = 2000


def _section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if body := list(rows):
        say(f"\n{title}")
        say_table(["", *header], [("", *row) for row in body])


def _fields(title: str, fields: dict[str, object]) -> None:
    _section(title, ["", ""], [(k, cell(v)) for k, v in fields.items() if v is not None])


def say_trace(found: dict[str, Any]) -> None:
    say_fields({name: value for name, value in found.items() if name != "original"})
    if original := found.get("original"):
        say(f"\nThe original is {cell(original['file'])}:{original['line']}")
        say(f"The file matches the manifest: SHA-256 {original['sha256']}")
        for name, value in original["record"].items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            rest = "… (--json has the rest)" * (len(text) > _FIELD_CHARS)
            say(f"  {cell(name)}: {cell(text[:_FIELD_CHARS])}{rest}")


def say_record(record: dict[str, Any]) -> None:
    verdict = record["status"]
    if verdict == "kept":
        verdict = f"kept in {record['split']}, as {record['tokens']:,} tokens"
    elif verdict == "segmented":
        verdict = f"cut into {record['segments']:,} segments, which are judged one by one"
    say(cell(record["id"]))
    say(cell(": ".join(filter(None, (verdict, record["why"])))))
    if record["excerpt"]:
        say(f"\nText\n  {cell(record['excerpt'])}")
    _say_origin(record)
    _say_measurements(record)
    _say_family(record)
    _section(
        "Tokens",
        ["shard", "document", "start", "end"],
        [
            (p["shard"], str(p["document"]), str(p["start"]), str(p["end"]))
            for p in record["positions"]
        ],
    )
    _section("Other records that match", [""], [(name,) for name in record["other_matches"]])


def _say_origin(record: dict[str, Any]) -> None:
    origin, start = record["origin"], record["segment_start"]
    piece = None if start is None else f"characters {start} to {record['segment_end']}"
    _fields(
        "Origin",
        {"source": record["source"], "folder": origin["root"], "locator": record["locator"]}
        | {"segment": piece, "file sha256": origin["sha256"], "revision": origin["revision"]}
        | {"url": record["url"], "date": record["date"], "domain": origin["domain"]}
        | {"licence": record["license"] or "not stated", "provenance": origin["provenance"]},
    )


def _say_measurements(record: dict[str, Any]) -> None:
    if record["status"] == "quarantined":
        return
    verdicts = {True: "passes", False: "FAILS", None: ""}
    ordered = sorted(
        record["measurements"].items(),
        key=lambda item: (item[1]["passes"] is not False, item[1]["limit"] is None),
    )
    _section(
        "Measurements",
        ["column", "value", "limit", ""],
        [
            (name, wording.value(m["value"]), wording.limit(m["limit"]), verdicts[m["passes"]])
            for name, m in ordered
            if m["limit"] or m["value"] is not None
        ],
    )
    edits = [(name, e["value"], e["meaning"] or "") for name, e in record["edits"].items()]
    _section("Edits", ["", "", ""], edits or [("none", "", "")])


def _say_family(record: dict[str, Any]) -> None:
    if not (group := record["group"]):
        return
    basis = wording.SPLIT_BASES.get(group["split_basis"])
    _fields(
        "Group",
        {
            "id": group["id"],
            "split": ", ".join(filter(None, (record["split"], basis))),
            "records": f"{group['records']:,}, of which {group['kept']:,} kept",
            "missing parents": ", ".join(record["unresolved_parents"] or ()) or None,
        },
    )
    relatives = record["relatives"]
    hidden = group["records"] - 1 - len(relatives)
    _section(
        "Relatives" + f" (the nearest {len(relatives)}; {hidden:,} more)" * bool(hidden),
        ["id", "status", "edge", "similarity"],
        [(r["id"], r["status"], _edge(r, record["id"]), r["similarity"]) for r in relatives],
    )


def _edge(relative: dict[str, Any], explained: str) -> str:
    other = "this record" if relative["joined_to"] == explained else relative["joined_to"]
    name = relative["name"] and f"({relative['name']})"
    return " ".join(filter(None, (relative["relation"], other, name)))


def say_comparison(found: dict[str, Any]) -> None:
    say(f"Causes: {', '.join(found['causes']) or 'none'}")
    say(f"Changed records: {found['changed']:,}")
    shown, hidden = wording.first_differences(found["differences"])
    _section(
        "What differs" + f" ({hidden:,} more with --json)" * bool(hidden),
        ["cause", "what", "before", "after"],
        [
            (d["cause"], wording.subject(d), wording.value(d["before"]), wording.value(d["after"]))
            for d in shown
        ],
    )
    summary = found["summary"]
    _section(
        "Records",
        ["change", "cause", "records"],
        [(row["change"], wording.cause(row), row["records"]) for row in summary],
    )
    _section(
        "Examples (--records FILE writes them all)",
        ["", ""],
        [(e["id"], e["why"]) for row in summary for e in row["examples"][:3]],
    )
    _section(
        "Moves between splits",
        ["from", "to", "records", ""],
        [
            (m["before"], m["after"], m["records"], wording.SPLIT_BASES.get(m["basis"], ""))
            for m in found["moved"]
        ],
    )
    _say_tokens(found["tokens"])
    _section(
        "Tasks of the later build",
        ["stage", "computed", "reused"],
        [(stage, cost["computed"], cost["reused"]) for stage, cost in found["rebuilt"].items()],
    )
    for note in found["notes"]:
        say(f"\nNote: {note}")


def _say_tokens(tokens: dict[str, Any]) -> None:
    amounts, kept = ("before", "after", "change"), ("kept_records", "kept_bytes")
    rows = [
        (row["source"], *(row[a] for a in amounts), *(row[k]["change"] for k in kept))
        for row in tokens["by_source"]
    ]
    sums = [sum(row[column] for row in rows) for column in range(1, 6)]
    _section(
        "Tokens", ["source", *amounts, "kept records", "kept bytes"], [*rows, ("total", *sums)]
    )
    for key in ("language", "split"):
        rows = [(r[key] or "unknown", *(r[a] for a in amounts)) for r in tokens[f"by_{key}"]]
        _section(f"Tokens by {key}", [key, *amounts], rows)
