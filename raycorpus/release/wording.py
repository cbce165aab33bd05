"""Phrases that the terminal and the pages share."""

import json
from collections import Counter
from typing import Any

_DIFFERENCES_OF_A_CAUSE = 12

SPLIT_BASES = {
    "hash": "by the hash of the group id",
    "inherited": "inherited from an earlier release",
    "minimum": "to give the source its minimum of held-out groups",
    "merged": "chosen among those of the groups that were joined",
}


def value(given: Any) -> str:
    """A measurement or a setting, with every digit that a limit was compared with."""
    if isinstance(given, list):
        return ", ".join(map(value, given))
    if isinstance(given, bool | dict):
        return json.dumps(given, ensure_ascii=False)
    if isinstance(given, int | float):
        return f"{given:,.12g}"
    return "-" if given is None else str(given)


def limit(bounds: dict[str, Any] | None) -> str:
    words = {"min": "at least", "max": "at most", "allowed": "one of"}
    return ", ".join(f"{words[k]} {value(bounds[k])}" for k in words if bounds and k in bounds)


def subject(difference: dict[str, Any]) -> str:
    sources = difference["sources"]
    return str(difference["what"] + f" ({', '.join(sources)})" * bool(sources))


def cause(row: dict[str, Any]) -> str:
    return str(row["cause"] + ", knock-on" * row["knock_on"])


def first_differences(differences: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], int]:
    """A few of each cause, and how many that leaves out."""
    seen: Counter[str] = Counter()
    shown = []
    for difference in differences:
        seen[difference["cause"]] += 1
        if seen[difference["cause"]] <= _DIFFERENCES_OF_A_CAUSE:
            shown.append(difference)
    return shown, len(differences) - len(shown)
