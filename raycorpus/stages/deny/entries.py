"""One line of a deny list: a request, or the hashes of a text that a request covers.

A request names an `id`, a `url` or a `source`. A text entry has a `fingerprint`, and its `id` only
says what the text was called: it denies no record with another text.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Literal, Self

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field, model_validator

from raycorpus.stages.deny.lookup import Column

FORMAT_VERSION = 2
MOST_URL_CHARS = 8192
ENTRIES = pa.schema(
    {
        "format_version": pa.int8(),
        **dict.fromkeys(("url", "url_sha256", "source", "id", "file", "request"), pa.string()),
        **dict.fromkeys(("copy_of", "descendant_of", "fingerprint", "document"), pa.string()),
        **dict.fromkeys(("unreadable", "reused_id"), pa.bool_()),
        "masking": pa.int8(),
        **dict.fromkeys(("units", "start"), pa.int64()),
        **dict.fromkeys(("numbers", "words", "operators"), pa.uint64()),
        **dict.fromkeys(("sketch", "document_sketch", "runs"), pa.binary()),
    }
)
SKETCH = pa.binary(256)
_ID_SUFFIX = r"#([0-9a-f]{12}|unreadable)(\.\d+)?$"  # of records that share an upstream id
_BATCH = 4096  # entries that are Python objects at one time


def _hex(digits: int) -> Any:
    return Field(default=None, pattern="^[0-9a-f]*$", min_length=digits, max_length=digits)


class Entry(BaseModel, extra="forbid", frozen=True, defer_build=True):
    format_version: Literal[1, 2] | None = None  # a line that a person wrote has none
    url: str | None = Field(default=None, pattern=r"\S", max_length=MOST_URL_CHARS)
    url_sha256: str | None = _hex(64)  # of the address, where `url` shows it masked
    source: str | None = None
    id: str | None = None
    file: str | None = Field(default=None, pattern=r"[0-9a-f]{64}\.\w+$")  # holds many entries
    request: str | None = None  # what it was learned from, as in "url a.example/*"
    copy_of: str | None = None  # without `units`, its own near copies are not denied
    descendant_of: str | None = None
    fingerprint: str | None = _hex(64)
    unreadable: bool | None = None  # the text is the excerpt of a quarantined record
    reused_id: bool | None = None  # the id has also named another text
    masking: Literal[1] | None = None  # the text is masked and sketched as in format version 1
    units: int | None = Field(default=None, ge=0)
    numbers: str | None = _hex(16)
    words: str | None = _hex(16)
    operators: str | None = _hex(16)
    sketch: str | None = _hex(512)
    runs: str | None = Field(default=None, pattern="^[A-Za-z0-9+/]*={0,2}$")
    # For a segment that was forgotten by itself: its document, and the unit at which it starts.
    document: str | None = _hex(64)
    document_sketch: str | None = _hex(512)
    start: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if [self.url, self.source, self.id, self.file].count(None) != 3:
            raise ValueError("give exactly one of id, url and source")
        if self.id is not None and ":" not in self.id:
            raise ValueError(f"the id '{self.id}' would deny nothing: write SOURCE:RECORD_ID")
        if self.runs and (self.units is None or len(b64decode(self.runs)) % 8):
            raise ValueError("`runs` is incomplete")
        return self


def entries_table(entries: Iterable[Entry]) -> pa.Table:
    rows = map(_row, entries)
    batches = iter(lambda: list(islice(rows, _BATCH)), [])
    return pa.Table.from_batches((pa.RecordBatch.from_pylist(b, ENTRIES) for b in batches), ENTRIES)


def _row(entry: Entry) -> dict[str, Any]:
    row = {name: getattr(entry, name) for name in entry.model_fields_set}
    for name, (read, _) in _CODECS.items():
        if row.get(name) is not None:
            row[name] = read(row[name])
    if entry.fingerprint and entry.format_version != FORMAT_VERSION:
        row |= {"masking": 1, "request": f"id {entry.copy_of or entry.id}"}
    return row


def lines_of(entries: pa.Table) -> Iterator[bytes]:
    for batch in entries.to_batches(_BATCH):
        for row in batch.to_pylist():
            known = {
                name: _CODECS[name][1](value) if name in _CODECS else value
                for name, value in (row | {"format_version": FORMAT_VERSION}).items()
                if value is not None
            }
            yield orjson.dumps(known)


_CODECS: dict[str, tuple[Any, Any]] = {
    **dict.fromkeys(("numbers", "words", "operators"), (partial(int, base=16), "{:016x}".format)),
    **dict.fromkeys(("sketch", "document_sketch"), (bytes.fromhex, bytes.hex)),
    "runs": (b64decode, lambda data: b64encode(data).decode()),
}


def with_columns(entries: pa.Table, **columns: Any) -> pa.Table:
    """A table of `ENTRIES` from some of its columns. The others are null."""
    given = dict(zip(entries.column_names, entries.columns, strict=True)) | columns
    full = [given.get(field.name, pa.nulls(len(entries), field.type)) for field in ENTRIES]
    return pa.table(full, names=ENTRIES.names).cast(ENTRIES)


def requests_of(entries: pa.Table) -> pa.ChunkedArray:
    """The request that each entry is, or came from."""
    own = (pc.binary_join_element_wise(k, entries[k], " ") for k in ("id", "url", "source"))
    return pc.coalesce(entries["request"], *own)


def plain_ids(ids: Column) -> Column:
    """Without the suffix that comes and goes with the other holders of an upstream id."""
    return pc.replace_substring_regex(ids, _ID_SUFFIX, "")


def is_number(ids: Column) -> Column:
    """Such an id may be a row number, which passes to another record when rows move."""
    return pc.match_substring_regex(ids, r"^[^:]*:\d{1,18}$")
