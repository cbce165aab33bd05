"""Prints results to stdout and everything else to stderr. Corpus text stays text."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

# Control codes would drive the terminal, and direction marks would reorder what it shows.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str = "") -> None:
    print(_escaped(text), flush=True)  # a closed pipe is then met where typer handles it


def complain(text: str) -> None:
    print(_escaped(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, indent=2))


def cell(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.6g}"
    return "-" if value is None else _escaped(str(value)).replace("\n", "\\n")


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns line up by display width, so Chinese does too. Numbers go to the right."""
    from rich.cells import cell_len

    body = list(rows)
    lines = [list(header)] * bool(any(header)) + [[cell(value) for value in row] for row in body]
    for column in range(len(header)):
        width = max((cell_len(line[column]) for line in lines), default=0)
        numeric = all(isinstance(row[column], int | float | None) for row in body)
        for line in lines:
            padding = " " * (width - cell_len(line[column]))
            line[column] = padding + line[column] if numeric else line[column] + padding
    for line in lines:
        say("  ".join(line).rstrip())


def say_fields(fields: Mapping[str, object]) -> None:
    say_table(["", ""], [(name, cell(value)) for name, value in fields.items()])
