"""The workspace cache: files named by their content, and a commit marker for each finished task.

`blobs/DIGEST` holds data and `tasks/KEY` holds a task's result. The marker is written after the
blobs that it names and is the only proof of completion. Every read is checked against its digest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import pyarrow as pa
import xxhash

from raycorpus import files


@dataclass(frozen=True, slots=True)
class Blob:
    """Stored bytes. Only their content enters a task's key, never where they lie."""

    digest: str
    size: int
    file: str = field(compare=False)
    offset: int = field(compare=False)


class DamagedBlobError(Exception):
    """A cached file is missing or has changed. The argument is its name."""


def digest_of(data: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def table_bytes(table: pa.Table, compression: str | None = "lz4") -> memoryview:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return memoryview(sink.getvalue())


def table_from(data: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    wanted = None
    if columns is not None:
        names = pa.ipc.open_stream(data).schema.names
        wanted = [names.index(name) for name in columns]
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=wanted)
    return pa.ipc.open_stream(data, options=options).read_all()


@dataclass(frozen=True)
class Store:
    root: str

    def blob_url(self, file: str) -> str:
        return f"{self.root}/blobs/{file[:2]}/{file}"

    def marker_url(self, key: str) -> str:
        return f"{self.root}/tasks/{key[:2]}/{key}"

    def put(self, data: bytes | memoryview) -> Blob:
        digest = digest_of(data)
        files.write(self.blob_url(digest), data, durable=False)
        return Blob(digest, len(data), digest, 0)

    def put_together(self, pieces: Sequence[bytes | memoryview]) -> list[Blob]:
        """Stores several pieces in one file. Each can be read without the others."""
        file = self.put(b"".join(pieces)).file
        offsets = accumulate(map(len, pieces), initial=0)
        return [
            Blob(digest_of(p), len(p), file, at) for p, at in zip(pieces, offsets, strict=False)
        ]

    def put_table(self, table: pa.Table) -> Blob:
        return self.put(table_bytes(table))

    def get(self, blob: Blob) -> bytes:
        if not blob.size:
            return b""
        try:
            data = files.read(self.blob_url(blob.file), blob.offset, blob.offset + blob.size)
        except FileNotFoundError:
            raise DamagedBlobError(blob.file) from None
        if digest_of(data) != blob.digest:
            raise DamagedBlobError(blob.file)
        return data

    def table(self, blob: Blob, columns: Sequence[str] | None = None) -> pa.Table:
        return table_from(self.get(blob), columns)

    def is_intact(self, file: str) -> bool:
        try:
            return digest_of(files.read(self.blob_url(file))) == file
        except FileNotFoundError:
            return False

    def commit(self, key: str, result: bytes) -> None:
        sealed = digest_of(result).encode() + b"\n" + result
        files.write(self.marker_url(key), sealed, durable=False)

    def committed(self, key: str) -> bytes | None:
        """The result stored under `key`. A torn or altered marker counts as none."""
        try:
            digest, _, result = files.read(self.marker_url(key)).partition(b"\n")
        except FileNotFoundError:
            return None
        return result if digest == digest_of(result).encode() else None
