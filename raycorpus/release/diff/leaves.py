"""Compares two trees of settings."""

from collections.abc import Iterator
from typing import Any

Leaf = tuple[tuple[str, ...], Any, Any]  # the keys that lead to it, and its two values


def changed_leaves(before: Any, after: Any, keys: tuple[str, ...] = ()) -> Iterator[Leaf]:
    """Each value that differs, with None for a missing one. List items with a name go by it."""
    if before == after:
        return
    old, new = _by_name(before), _by_name(after)
    if not all(isinstance(side, dict | None) for side in (old, new)):
        yield keys, before, after
        return
    old, new = old or {}, new or {}
    for key in old | new:
        yield from changed_leaves(old.get(key), new.get(key), (*keys, key))


def _by_name(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(i, dict) and "name" in i for i in value):
        return {item["name"]: {k: v for k, v in item.items() if k != "name"} for item in value}
    return value
