"""What Parquet and Arrow files share: their batches travel as Arrow and are read row by row."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa

from raycorpus.errors import UserError
from raycorpus.sources.compression import DamagedFileError
from raycorpus.sources.reader import (
    CHUNK_BYTES,
    CHUNK_RECORDS,
    MAX_RECORD_BYTES,
    Chunk,
    OpenFile,
    Options,
    Parsed,
    Unreadable,
    too_long,
)

Batches = Callable[[IO[bytes], Options], Iterable[pa.RecordBatch]]


def needed_columns(names: list[str], options: Options) -> list[str]:
    """All of them if the text is not there, so that the error can say what is."""

    def holding(paths: Iterable[str]) -> list[str]:
        return [n for n in names if any(n == p or p.startswith(f"{n}.") for p in paths)]

    wanted = options.fields if holding(options.text_fields) else None
    needed = names if wanted is None else holding(wanted)
    if len(set(needed)) < len(needed):
        raise UserError(f"two columns are named {max(needed, key=needed.count)!r}. Rename one")
    return needed


def cut_batches(file: OpenFile, options: Options, batches: Batches) -> Iterator[Chunk]:
    first, held, rows, size = 1, list[pa.RecordBatch](), 0, 0
    with _seekable(file) as stream:
        if not stream.seek(0, 2):
            return
        stream.seek(0)
        try:
            for batch in (part for b in batches(stream, options) for part in _small_parts(b)):
                if batch.nbytes > MAX_RECORD_BYTES:
                    raise too_long(f"row {first + rows}")
                if held and (
                    size + batch.nbytes > CHUNK_BYTES or rows + len(batch) > CHUNK_RECORDS
                ):
                    yield Chunk(first, rows, _serialize(held))
                    first, held, rows, size = first + rows, [], 0, 0
                held.append(batch)
                rows, size = rows + len(batch), size + batch.nbytes
        except MemoryError:
            raise UserError(
                "a batch in it does not fit in memory. It is corrupt, or needs smaller batches"
            ) from None
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # the storage failed, not the file
                raise
            raise DamagedFileError(str(error).strip()) from None
    if held:
        yield Chunk(first, rows, _serialize(held))


@contextmanager
def _seekable(file: OpenFile) -> Iterator[IO[bytes]]:
    if not file.compression:
        yield file.raw
        return
    with tempfile.TemporaryFile() as unpacked:
        unpacked.writelines(file.pieces())
        yield unpacked


def _small_parts(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if len(batch) > CHUNK_RECORDS or (len(batch) > 1 and batch.nbytes > CHUNK_BYTES):
        yield from _small_parts(batch.slice(0, len(batch) // 2))
        yield from _small_parts(batch.slice(len(batch) // 2))
    elif len(batch):
        yield batch


def _serialize(batches: list[pa.RecordBatch]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def parse_batches(chunk: Chunk, options: Options) -> Iterable[Parsed]:
    table = pa.ipc.open_stream(chunk.data).read_all()
    for index, column in enumerate(table.schema):
        if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # finer than Python's
            coarser = table[index].cast(pa.timestamp("us", column.type.tz), safe=False)
            table = table.set_column(index, column.name, coarser)
    return enumerate(_rows(table), chunk.first)


def _rows(table: pa.Table) -> list[dict[str, Any] | Unreadable]:
    """Halves a table until the rows that Python cannot hold stand alone."""
    try:
        columns = [column.to_pylist() for column in table.columns]
    except (ValueError, OverflowError) as error:
        if len(table) > 1:
            return _rows(table.slice(0, len(table) // 2)) + _rows(table.slice(len(table) // 2))
        if isinstance(error, UnicodeDecodeError):
            return [Unreadable("bad_utf8", f"byte {error.start + 1} of a string is not UTF-8")]
        return [Unreadable("bad_value", str(error))]
    for index, kind in enumerate(table.schema.types):
        if pa.types.is_map(kind):
            columns[index] = [pairs and dict(pairs) for pairs in columns[index]]
    names = table.column_names
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
