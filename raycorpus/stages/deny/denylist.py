"""The deny list's file: one JSON object for each line. It holds ids and hashes, never text."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import orjson
import pyarrow as pa
from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import BaseModel, Field, ValidationError, model_validator

from raycorpus import files
from raycorpus.config.faults import describe
from raycorpus.errors import UserError, nearest, refuse_newer
from raycorpus.stages.deny.addresses import has_wildcard

FORMAT_VERSION = 1
MOST_ENTRIES = 1_000_000
MOST_WILDCARD_URLS = 10_000
MOST_URL_CHARS = 8192
ENTRIES = pa.schema(
    dict.fromkeys(("url", "source", "id", "fingerprint"), pa.string())
    | {"sketch": pa.binary(256), "numbers": pa.uint64(), "copy_of": pa.string()}
)
_BATCH = 4096  # entries that are Python objects at one time


class Entry(BaseModel, extra="forbid", frozen=True, defer_build=True):
    """A pattern (`url` or `source`) or one record (`id`, with what is known of its text)."""

    format_version: int = FORMAT_VERSION
    url: str | None = Field(default=None, pattern=r"\S", max_length=MOST_URL_CHARS)
    source: str | None = None
    id: str | None = None
    fingerprint: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    sketch: str | None = Field(default=None, pattern="^[0-9a-f]*$", min_length=512, max_length=512)
    numbers: str | None = Field(default=None, pattern="^[0-9a-f]{16}$")
    copy_of: str | None = None  # a copy is denied, but its own near copies are not

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if [self.url, self.source, self.id].count(None) != 2:
            raise ValueError("give exactly one of id, url and source")
        if self.id is not None and ":" not in self.id:
            raise ValueError(f"the id '{self.id}' would deny nothing: write SOURCE:RECORD_ID")
        return self


@dataclass(frozen=True)
class DenyList:
    entries: pa.Table
    sha256: str  # of its lines, however they end


def deny_summary(listed: DenyList) -> dict[str, Any]:
    """What a release records of the list that it was built with."""
    return {"entries": len(listed.entries), "sha256": listed.sha256}


def entries_table(entries: Iterable[Entry]) -> pa.Table:
    rows = (
        vars(entry)
        | {
            "sketch": entry.sketch and bytes.fromhex(entry.sketch),
            "numbers": int(entry.numbers or "0", 16),
        }
        for entry in entries
    )
    batches = iter(lambda: list(islice(rows, _BATCH)), [])
    return pa.Table.from_batches((pa.RecordBatch.from_pylist(b, ENTRIES) for b in batches), ENTRIES)


def read_deny_list(url: str) -> DenyList:
    digest = hashlib.sha256()

    def parsed() -> Iterator[Entry]:
        for count, (number, line) in enumerate(_lines(url), 1):
            check_size(count)
            yield _parse(line, url, number)
            digest.update(f"{line}\n".encode())

    entries = entries_table(parsed())
    _check_wildcards(entries)
    return DenyList(entries, digest.hexdigest())


def _lines(url: str) -> Iterator[tuple[int, str]]:
    if files.exists(url):
        with io.TextIOWrapper(files.open_file(url), "utf-8-sig", "surrogateescape") as text:
            yield from ((n, line.strip()) for n, line in enumerate(text, 1) if not line.isspace())


def _parse(line: str, url: str, number: int) -> Entry:
    where = f"{url}, line {number}"
    try:
        given = orjson.loads(line)
        refuse_newer(given, FORMAT_VERSION, where)
        return Entry.model_validate(given)
    except orjson.JSONDecodeError:
        problem = 'not UTF-8 JSON such as {"id": "crawl:1234"}'
    except ValidationError as error:
        problem = describe(error)
        if unknown := [e["loc"][0] for e in error.errors() if e["type"] == "extra_forbidden"]:
            problem = f"unknown key '{unknown[0]}'; {nearest(str(unknown[0]), Entry.model_fields)}"
    raise UserError(f"{where}: {problem}\nMend the line; a build never skips part of a deny list.")


def add_entries(url: str, listed: DenyList, added: pa.Table) -> None:
    """Appends to the file as it is by now, so that two takedowns at once both hold."""
    check_size(len(listed.entries) + len(added))
    _check_wildcards(pa.concat_tables([listed.entries, added]))
    with FileLock(user_cache_path("raycorpus", ensure_exists=True) / "deny.lock"):
        data = bytearray(files.read(url) if files.exists(url) else b"")
        data += b"\n" * (data[-1:] not in b"\n")
        for batch in added.to_batches(_BATCH):
            data += b"".join(map(_line, batch.to_pylist()))
        files.write(url, memoryview(data))


def _line(entry: dict[str, Any]) -> bytes:
    sketch = entry["sketch"]
    entry |= {"sketch": sketch and sketch.hex(), "numbers": sketch and f"{entry['numbers']:016x}"}
    known = {name: value for name, value in entry.items() if value is not None}
    return orjson.dumps({"format_version": FORMAT_VERSION} | known) + b"\n"


def check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise UserError(
            f"A deny list holds at most {MOST_ENTRIES:,} entries. To leave out more records than "
            "that, remove them from the inputs, or block their URLs under `filters`."
        )


def _check_wildcards(entries: pa.Table) -> None:
    if sum(map(has_wildcard, entries["url"].drop_null().to_pylist())) > MOST_WILDCARD_URLS:
        raise UserError(
            f"A deny list holds at most {MOST_WILDCARD_URLS:,} URL patterns with a wildcard. Give "
            "whole addresses, or block the sites with `filters.block_url_files`."
        )
