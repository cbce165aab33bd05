"""The deny list's file: one JSON object for each line. It holds ids and hashes, never text."""

import hashlib
import io
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import ValidationError

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.config.faults import describe
from raycorpus.errors import UserError, nearest, refuse_newer
from raycorpus.stages.deny.addresses import has_wildcard
from raycorpus.stages.deny.entries import (
    ENTRIES,
    FORMAT_VERSION,
    Entry,
    entries_table,
    is_number,
    lines_of,
    plain_ids,
    with_columns,
)
from raycorpus.stages.deny.ids import without_credentials

MOST_ENTRIES = 1_000_000
MOST_WILDCARD_URLS = 10_000


@dataclass(frozen=True)
class DenyList:
    url: str
    entries: pa.Table  # a row for each line
    sha256: str  # of its lines, however they end
    # The texts that builds found for ids that had none.
    bound_by_builds: pa.Table = field(default_factory=ENTRIES.empty_table)

    @cached_property
    def unbound_ids(self) -> list[str]:
        """The requested ids whose text is not known yet. Only these deny by id."""
        rows = pa.concat_tables([self.entries, self.bound_by_builds])
        asked = np.flatnonzero(values(is_id_request(rows)))
        if not len(asked):
            return []
        last = _last_bindings(rows)
        ids, versions = (rows[name].take(asked).to_pylist() for name in ("id", "format_version"))
        # A person may write an id again, for the record that has it now.
        unbound = (
            id
            for row, id, version in zip(asked.tolist(), ids, versions, strict=True)
            if last.get(id, -1) < (0 if version else row)
        )
        return list(dict.fromkeys(unbound))

    @property
    def in_force(self) -> pa.Table:
        """What records are matched against, apart from the side files."""
        rows = pa.concat_tables([self.entries, self.bound_by_builds])
        is_unbound = pc.is_in(rows["id"], pa.array(self.unbound_ids, pa.string()))
        holds = values(pc.or_(pc.invert(is_id_request(rows)), is_unbound))
        return rows if holds.all() else rows.filter(holds)

    def side_files(self, entries: pa.Table | None = None) -> list[str]:
        """The URLs of the files that the list, or these of its entries, name."""
        names = (self.entries if entries is None else entries)["file"].drop_null().to_pylist()
        return [f"{files.parent(_behind_links(self.url))}/{name}" for name in names]


def is_id_request(entries: pa.Table) -> pa.ChunkedArray:
    return pc.and_(entries["id"].is_valid(), entries["fingerprint"].is_null())


def _last_bindings(entries: pa.Table) -> dict[str, int]:
    """For each id, the last row that binds it to a text."""
    rows = entries.select(["id", "request", "format_version"])
    rows = rows.append_column("row", [np.arange(len(rows))])
    has_text = values(entries["fingerprint"].is_valid())
    # An unreadable record may yet be repaired, so its id stays in force if it can be trusted.
    is_fickle = pc.or_kleene(entries["reused_id"], is_number(entries["id"])).fill_null(False)
    has_text &= values(pc.or_(entries["unreadable"].is_null(), is_fickle))
    is_new = values(pc.equal(rows["format_version"], FORMAT_VERSION).fill_null(False))
    is_own = values(pc.and_(entries["copy_of"].is_null(), entries["descendant_of"].is_null()))
    binds = (has_text & is_own & is_new) | values(entries["file"].is_valid())
    new = rows.filter(binds & values(pc.starts_with(rows["request"], "id ").fill_null(False)))
    old = rows.filter(has_text & values(entries["masking"].is_valid()))
    last: dict[str, int] = {}
    for ids, at in (
        (pc.utf8_slice_codeunits(new["request"], len("id ")), new["row"]),
        (old["id"], old["row"]),
        (plain_ids(old["id"]), old["row"]),
    ):
        for id, row in zip(ids.to_pylist(), at.to_pylist(), strict=True):
            last[id] = max(row, last.get(id, 0))
    return last


def deny_summary(listed: DenyList) -> dict[str, Any]:
    """What a release records of the list that it was built with."""
    return {"entries": len(listed.entries), "sha256": listed.sha256}


def read_deny_list(url: str) -> DenyList:
    digest = hashlib.sha256()
    entries = _masked(entries_table(_parse(line, url, n) for n, line in _lines(url, digest)))
    _check_wildcards(entries)
    listed = DenyList(url, entries, digest.hexdigest())
    for side in listed.side_files():
        if not files.exists(side):
            raise UserError(f"{url} names {side}, which is missing. Copy its folder with the list.")
    return listed


def _masked(written: pa.Table) -> pa.Table:
    """Where several ids are masked alike, their texts are marked as those of a reused id."""
    entries = without_credentials(written)
    if entries["id"].equals(written["id"]):
        return entries
    ids = pa.table({"shown": plain_ids(entries["id"]), "written": plain_ids(written["id"])})
    is_old = entries["masking"].is_valid()
    counts = ids.filter(is_old).group_by("shown").aggregate([("written", "count_distinct")])
    shared = counts["shown"].filter(pc.greater(counts["written_count_distinct"], 1))
    is_shared = pc.and_(is_old, pc.is_in(ids["shown"], shared))
    return with_columns(entries, reused_id=pc.if_else(is_shared, True, entries["reused_id"]))


def has_changed(listed: DenyList) -> bool:
    """Whether the file now holds other lines. Nothing is parsed."""
    digest = hashlib.sha256()
    deque(_lines(listed.url, digest), 0)
    return digest.hexdigest() != listed.sha256


def _lines(url: str, digest: "hashlib._Hash") -> Iterator[tuple[int, str]]:
    lines = numbered_lines(_opened(url)) if files.exists(url) else ()
    for count, (number, line) in enumerate(lines, 1):
        _check_size(count)
        yield number, line
        digest.update(f"{line}\n".encode(errors="surrogateescape"))


def _opened(url: str) -> IO[bytes]:
    """A remote list comes in one request, because a takedown may replace it between two."""
    return io.BytesIO(files.read(url)) if files.is_remote(url) else files.open_file(url)


def numbered_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Any line may start with a byte order mark, since lists get joined."""
    with io.TextIOWrapper(stream, "utf-8", "surrogateescape") as text:
        lines = (line.removeprefix("\ufeff").strip() for line in text)
        yield from ((number, line) for number, line in enumerate(lines, 1) if line)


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


def add_entries(listed: DenyList, added: pa.Table) -> None:
    """Appends to the file as it is by now, so that two takedowns at once both hold."""
    _check_size(len(listed.entries) + len(added))
    _check_wildcards(pa.concat_tables([listed.entries, added]))

    def appended(data: bytes) -> bytes:
        since = islice(numbered_lines(io.BytesIO(data)), len(listed.entries), None)
        known = {line.encode(errors="replace") for _, line in since}
        new = (line + b"\n" for line in dict.fromkeys(lines_of(added)) if line not in known)
        return b"".join([data, b"\n" * (data[-1:] not in b"\n"), *new])

    files.update(listed.url, appended)


def write_side_file(list_url: str, entries: pa.Table, request: str) -> Entry:
    """Stores one request's entries beside the list, and returns the line that names them."""
    sink = pa.BufferOutputStream()
    pq.write_table(entries, sink, compression="zstd", use_dictionary=["request", "copy_of"])
    data, place = memoryview(sink.getvalue()), _behind_links(list_url)
    name = f"{place.rpartition('/')[2]}.d/{hashlib.sha256(data).hexdigest()}.hashes"
    files.write_shared(f"{files.parent(place)}/{name}", data)
    return Entry(format_version=2, file=name, request=request)


def read_side_file(url: str) -> pa.Table:
    data = files.read(url)
    if hashlib.sha256(data).hexdigest() not in url.rpartition("/")[2]:
        raise UserError(f"{url}, a part of the deny list, is damaged. Restore it from a copy.")
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def _behind_links(url: str) -> str:
    return url if files.is_remote(url) or not os.path.islink(url) else os.path.realpath(url)


def _check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise UserError(
            f"A deny list holds at most {MOST_ENTRIES:,} lines. To leave out more records than "
            "that, forget their source or a pattern for their URLs."
        )


def _check_wildcards(entries: pa.Table) -> None:
    if sum(map(has_wildcard, entries["url"].drop_null().to_pylist())) > MOST_WILDCARD_URLS:
        raise UserError(
            f"A deny list holds at most {MOST_WILDCARD_URLS:,} URL patterns with a wildcard. Give "
            "whole addresses, or block the sites with `filters.block_url_files`."
        )
