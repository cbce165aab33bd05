"""Maps upstream fields to records' text, identity and lineage, a column at a time."""

import ast
import datetime
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.config.sources import Fields
from raycorpus.sources.reader import RAW_CHARS, Cells, Document, Unreadable

# Where public corpora keep a part when the field of its own name is absent: Dolma and RedPajama
# nest theirs, C4 has a `timestamp`, and raycorpus' nested record has a `lineage`.
_ELSEWHERE = {
    "url": ("metadata.url", "meta.url"),
    "date": ("timestamp", "created", "metadata.date", "meta.timestamp"),
    "parent_ids": ("lineage.parent_ids",),
    "group_id": ("lineage.group_id",),
}
_TITLED_TEXT = ("title", "content")  # WuDao
_PROVENANCE = ("source", "language")
_NONE = type(None)
_WHOLE_FLOAT = re.compile(r"\d+\.0")
# How R, databases, pandas and spreadsheets write a missing value. As a group, it would join all.
_NO_VALUE = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N", "NaN", "nan", "None", "<NA>"}
)
_LIST_ITEM = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^\s,]+""")


def text_fields(fields: Fields) -> tuple[str, ...]:
    return ("text", "content") if fields.text == ["text"] else tuple(fields.text)


def fields_read(fields: Fields) -> tuple[str, ...]:
    """Every upstream field that a mapping may look at."""
    parts = [fields.id, fields.url, fields.date, fields.parent_ids, fields.group_id]
    paths = [path for part in parts if part for path in (part, *_ELSEWHERE.get(part, ()))]
    titled = _TITLED_TEXT if fields.text == ["text"] else ()
    return (*fields.text, *titled, *paths, *_PROVENANCE, *fields.carry.values())


def fields_named(fields: Fields) -> dict[str, str]:
    """The upstream fields that the user chose, each with its key. A default may well be absent."""
    parts = ("id", "url", "date", "parent_ids", "group_id")
    named = {path: part for part in parts if (path := getattr(fields, part)) not in (None, part)}
    joined = fields.text if len(fields.text) > 1 else []  # a lone one is missed in each record
    return dict.fromkeys(fields.carry.values(), "carry") | named | dict.fromkeys(joined, "text")


@dataclass
class Upstream:
    """Consecutive records as their format gave them."""

    records: Sequence[dict[str, Any]]

    @cached_property
    def _keys(self) -> set[str]:
        return set().union(*self.records)

    @cached_property
    def _kinds(self) -> set[type]:
        return set(map(type, self.records))

    def has(self, path: str) -> bool:
        """Whether some record has the field, be it null."""
        outer, _, last = path.rpartition(".")
        holders = (value_at(record, outer) for record in self.records) if outer else ()
        return path in self._keys or any(isinstance(h, dict) and last in h for h in holders)

    def values(self, path: str | None) -> list[Any] | None:
        """A dotted path's value in each record, or None if no record can have one."""
        if path is None:
            return None
        if path.partition(".")[0] in self._keys and "." in path:
            return [value_at(record, path) for record in self.records]
        return [record.get(path) for record in self.records] if path in self._keys else None

    def part(self, path: str | None) -> list[Any] | None:
        """An id, URL or date, from wherever the layout keeps it."""
        found = self.values(path)
        for other in _ELSEWHERE.get(path or "", ()):
            if more := self.values(other):
                pairs = zip(found or more, more, strict=True)
                found = [second if first is None else first for first, second in pairs]
        if found is None or Cells not in self._kinds:
            return found
        pairs = zip(found, self.records, strict=True)
        return [_cell(value) if type(record) is Cells else value for value, record in pairs]

    def labels(self, found: list[Any] | None) -> pa.Array:
        """Ids, URLs or dates as text."""
        if found is None:
            return pa.nulls(len(self.records), pa.string())
        kinds = set(map(type, found)) - {_NONE}
        try:
            if kinds == {int}:
                return pa.array(found, pa.int64()).cast(pa.string())
            if kinds == {str}:
                labels = pa.array(found, pa.string())
                return pc.if_else(pc.equal(labels, ""), None, labels)
        except (OverflowError, ValueError):  # past 64 bits, or a lone surrogate
            pass
        return pa.array(list(map(as_label, found)), pa.string())


def _cell(written: str | None) -> str | None:
    """A table with gaps writes the id 7 as 7.0, which would no longer name its record."""
    if written is None or (value := written.strip()) in _NO_VALUE:
        return None
    return value[:-2] if _WHOLE_FLOAT.fullmatch(value) else value


def value_at(record: dict[str, Any], path: str) -> Any:
    """Reads a dotted path. A key that itself holds a dot wins."""
    if path in record:
        return record[path]
    value: Any = record
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def as_label(value: Any) -> str | None:
    """Any value as valid text. Empty and NaN mean none."""
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # a table with gaps turns 7 into 7.0
    elif isinstance(value, datetime.date):
        value = value.isoformat()
    elif isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    elif isinstance(value, dict | list | bool):
        value = _as_json(value)
    label = str(value)
    return (label if label.isascii() else label.encode(errors="backslashreplace").decode()) or None


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value, default=str, ensure_ascii=False)
    except (RecursionError, TypeError, ValueError):
        return "..."


def texts_of(upstream: Upstream, fields: Fields) -> list[str | Unreadable]:
    texts = upstream.values(fields.text[0]) if len(fields.text) == 1 else None
    if texts is None:
        return [text_of(record, fields) for record in upstream.records]
    if set(map(type, texts)) == {str}:
        return texts
    pairs = zip(texts, upstream.records, strict=True)
    return [text if type(text) is str else text_of(record, fields) for text, record in pairs]


def text_of(record: dict[str, Any], fields: Fields) -> str | Unreadable:
    paths = ["text"] if isinstance(record, Document) else fields.text
    if paths == ["text"] and "text" not in record and all(k in record for k in _TITLED_TEXT):
        paths = ["content"]
    parts = []
    for path in paths:
        part = value_at(record, path)
        if isinstance(part, bytes):  # Parquet from older writers does not mark strings
            try:
                part = part.decode()
            except UnicodeDecodeError as error:
                return Unreadable("bad_utf8", f"byte {error.start + 1} of '{path}' is not UTF-8")
        if isinstance(part, str):
            parts.append(part)
        elif part is not None and part == part:
            detail = f"'{path}' holds a {type(part).__name__}"
            return Unreadable("text_not_a_string", detail, _as_json(record)[:RAW_CHARS])
    if parts:
        return fields.separator.join(filter(None, parts))
    detail = (
        f"no '{', '.join(paths)}' text; the fields are: {', '.join(list(record)[:20]) or 'none'}"
    )
    return Unreadable("missing_text", detail, _as_json(record)[:RAW_CHARS])


def identity_of(upstream: Upstream, fields: Fields) -> dict[str, pa.Array]:
    """The columns that say which record each one is, and where it comes from.

    Ids reach every file of a release, so they lose their credentials here. The URL is masked only
    in the ledger, because deny lists and block lists match it as it is.
    """
    from raycorpus.text.pii.urls import mask_ids  # it loads numba, which `trace` does without

    size = len(upstream.records)
    parents, kind = upstream.part(fields.parent_ids), pa.list_(pa.string())
    provenance = None
    if dict in set(map(type, upstream.values("source") or ())):
        provenance = list(map(_provenance, upstream.records))
    lists = pa.array(map(_parents, parents), kind) if parents else pa.nulls(size, kind)
    return {
        "record_id": mask_ids(upstream.labels(upstream.part(fields.id))),
        "url": upstream.labels(upstream.part(fields.url)),
        "date": upstream.labels(upstream.part(fields.date)),
        "parent_ids": pa.ListArray.from_arrays(
            lists.offsets, mask_ids(lists.values), kind, mask=lists.is_null()
        ),
        "declared_group": mask_ids(upstream.labels(upstream.part(fields.group_id))),
        "license": upstream.labels(provenance and upstream.values("source.license")),
        "provenance": upstream.labels(provenance),
    }


def _provenance(record: dict[str, Any]) -> str | None:
    if type(record.get("source")) is not dict:
        return None
    return _as_json({key: record[key] for key in _PROVENANCE if key in record})


def _parents(found: Any) -> list[str] | None:
    if isinstance(found, str) and found.startswith("[") and found.endswith("]"):
        # A list in a cell: JSON's, Python's or NumPy's, which has no commas.
        found = list(map(_list_item, _LIST_ITEM.findall(found[1:-1])))
    if found is None:
        return None
    labels = map(as_label, found if isinstance(found, list) else [found])
    return list(dict.fromkeys(filter(None, labels)))


def _list_item(written: str) -> Any:
    try:
        return json.loads(written) if written[0] != "'" else ast.literal_eval(written)
    except (ValueError, SyntaxError, RecursionError):
        return _cell(written)
