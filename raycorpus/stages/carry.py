"""Upstream fields that travel with a record into the ledger. Their types may drift.

A block holds each one twice: as a number, null where it is none, for limits, and as text. The
kinds of value seen over the whole build then decide the ledger's type.
"""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import pyarrow as pa

from raycorpus.sources.reader import Cells
from raycorpus.sources.records import Upstream, as_label
from raycorpus.text.normalize import normalize

_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d*", re.ASCII)
# Digits that are padded, or more than this many, are an id or a telephone number and stay text.
_PADDED, _QUANTITY_DIGITS = re.compile(r"[+0]\d", re.ASCII), 10
# Such as 1,200 or 3,5 or 80%: a number, but which one depends on who wrote it.
_FORMATTED = re.compile(r"[+-]?\d[\d,.' ]*%?", re.ASCII)
FORMATTED = "formatted"
NUMERIC_KINDS = frozenset({"int", "float", "bool", "numeral", "code"})


def as_text(name: str) -> str:
    """The block's column for a carried field's text."""
    return f"{name} as text"


def carried(
    upstream: Upstream, paths: dict[str, str | None]
) -> tuple[dict[str, pa.Array], dict[str, list[str]]]:
    """The columns for a block, and the kinds of value that each carried field holds."""
    columns, kinds = dict[str, pa.Array](), {}
    for name, path in paths.items():
        found = upstream.values(path) or [None] * len(upstream.records)
        untyped = (isinstance(record, Cells) for record in upstream.records)
        own, numbers = zip(*map(_classify, found, untyped), strict=True)
        kinds[name] = sorted(set(filter(None, own)))
        columns |= {name: pa.array(numbers, pa.float64()), as_text(name): upstream.labels(found)}
    return columns, kinds


def _classify(value: Any, untyped: bool) -> tuple[str | None, float | None]:
    if value is None or value == "" or value != value:
        return None, None
    if isinstance(value, bool):
        return "bool", float(value)
    if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        return "int", float(value)
    if isinstance(value, float | Decimal):
        return "float", float(value)
    written = (as_label(value) or "").strip() if isinstance(value, int | str) else ""
    written = normalize("NFKC", written)  # full-width digits
    if not _NUMERAL.fullmatch(written):
        return FORMATTED if _FORMATTED.fullmatch(written) else "text", None
    if not math.isfinite(number := float(written)):
        return "text", None
    whole = _PLAIN_INTEGER.fullmatch(written)
    if _PADDED.match(written) or (whole and len(written) > _QUANTITY_DIGITS):
        return "code", number
    if not untyped or written != value:
        return "numeral", number
    return "int" if whole else "float", number


def ledger_type(kinds: Iterable[str]) -> pa.DataType:
    """The narrowest type that holds every value. Numerals in quotes join only true numbers."""
    seen = set(kinds)
    if seen == {"bool"}:
        return pa.bool_()
    if seen == {"int"}:
        return pa.int64()
    if seen == {"numeral"} or seen & {"code", "text", FORMATTED}:
        return pa.string()
    return pa.float64()


def for_ledger(table: pa.Table, schema: pa.Schema) -> dict[str, pa.ChunkedArray]:
    """The carried columns whose ledger type is not that of their numbers."""
    fields = [f for f in schema if as_text(f.name) in table.column_names]
    return {f.name: table[as_text(f.name)].cast(f.type) for f in fields if f.type != pa.float64()}
