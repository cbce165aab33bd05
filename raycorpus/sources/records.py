"""Maps upstream fields to a record's text, identity and lineage."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from raycorpus.config.sources import Fields
from raycorpus.sources.reader import Unreadable


class Record(NamedTuple):
    text: str | Unreadable
    record_id: str | None = None
    url: str | None = None
    date: str | None = None
    parent_ids: list[str] | None = None
    declared_group: str | None = None
    license: str | None = None
    provenance: str | None = None


def getter(path: str | None) -> Callable[[dict[str, Any]], Any]:
    """Reads a dotted path. A key that itself holds a dot wins."""
    if path is None:
        return lambda _: None
    if "." not in path:
        return lambda record: record.get(path)
    steps = path.split(".")

    def get(record: dict[str, Any]) -> Any:
        if path in record:
            return record[path]
        value: Any = record
        for step in steps:
            value = value.get(step) if isinstance(value, dict) else None
        return value

    return get


def as_label(value: Any) -> str | None:
    """An id, URL or date as text. Empty and NaN mean none."""
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # a table with gaps turns 7 into 7.0
    label = str(value)
    return (
        label if label.isascii() else label.encode("utf-8", "backslashreplace").decode()
    ) or None


def record_mapper(fields: Fields) -> Callable[[dict[str, Any]], Record]:
    text_of, id_of, url_of, date_of = map(getter, (fields.text, fields.id, fields.url, fields.date))
    parents_of, group_of = getter(fields.parent_ids), getter(fields.group_id)

    def to_record(upstream: dict[str, Any]) -> Record:
        text, parents, group = text_of(upstream), parents_of(upstream), group_of(upstream)
        if type(text) is not str:
            text = _no_text(upstream, fields.text, text)
        if type(lineage := upstream.get("lineage")) is dict:
            parents = lineage.get(fields.parent_ids) if parents is None else parents
            group = lineage.get(fields.group_id) if group is None else group
        if parents is not None:
            labels = map(as_label, parents if isinstance(parents, list) else [parents])
            parents = list(dict.fromkeys(filter(None, labels)))
        license = provenance = None
        if type(source := upstream.get("source")) is dict:
            license = as_label(source.get("license"))
            own = {key: upstream[key] for key in ("source", "language") if key in upstream}
            provenance = json.dumps(own, sort_keys=True, default=str, ensure_ascii=False)
        return Record(
            text,
            as_label(id_of(upstream)),
            as_label(url_of(upstream)),
            as_label(date_of(upstream)),
            parents,
            as_label(group),
            license,
            as_label(provenance),
        )

    return to_record


def _no_text(upstream: dict[str, Any], field: str, found: Any) -> Unreadable:
    raw = json.dumps(upstream, default=str, ensure_ascii=False)[:4096]
    if found is not None:
        return Unreadable("text_not_a_string", f"'{field}' holds a {type(found).__name__}", raw)
    present = ", ".join(list(upstream)[:20]) or "none"
    return Unreadable("missing_text", f"no '{field}' text; the fields are: {present}", raw)
