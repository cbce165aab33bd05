"""What Parquet and Arrow files share: their batches travel as Arrow and are read row by row."""

import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa

from raycorpus.errors import UserError
from raycorpus.sources.compression import damage_reported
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

MOST_ROWS = 256  # to unpack at a time: no size says how often a dictionary's entry is used

Batches = Callable[[IO[bytes], Options], Iterable[pa.RecordBatch]]


def needed_columns(names: list[str], options: Options) -> list[str]:
    """All of them if the text is not there, so that the error can say what is."""

    respelled = options.respelled(names)

    def holding(paths: Iterable[str]) -> list[str]:
        return [
            n for n in names if any(f"{p}.".startswith(f"{respelled.get(n, n)}.") for p in paths)
        ]

    wanted = options.fields if holding(options.text_fields) else None
    needed = names if wanted is None else holding(wanted)
    if len(set(needed)) < len(needed):
        raise UserError(f"two columns are named {max(needed, key=needed.count)!r}. Rename one")
    return needed


def cut_batches(file: OpenFile, options: Options, batches: Batches) -> Iterator[Chunk]:
    first, held, rows, size = 1, list[pa.RecordBatch](), 0, 0
    with _seekable(file) as stream, damage_reported(pa.ArrowException, UnicodeDecodeError):
        if not stream.seek(0, 2):
            return
        stream.seek(0)
        try:
            for batch in _plain_and_small(batches(stream, options)):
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


def _plain_and_small(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A slice of a dictionary or view column holds on to every value, until it is cast."""
    schema = None
    for batch in batches:
        schema = schema or pa.schema(map(_plain_field, batch.schema))
        if schema == batch.schema:
            yield from _small_parts(batch)
            continue
        for start in range(0, len(batch), MOST_ROWS):
            yield from _small_parts(batch.slice(start, MOST_ROWS).cast(schema, safe=False))


def _plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_dictionary(kind):
        return _plain_field(field.with_type(kind.value_type))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_plain_field, kind)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        of = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return field.with_type(of(_plain_field(kind.value_field)))
    if pa.types.is_timestamp(kind) and kind.unit == "ns":  # finer than Python's
        return field.with_type(pa.timestamp("us", kind.tz))
    views = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}
    return field.with_type(views.get(kind.id, kind))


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
    respelled = options.respelled(table.column_names)
    table = table.rename_columns([respelled.get(name, name) for name in table.column_names])
    return enumerate(_rows(table), chunk.first)


def _rows(table: pa.Table) -> list[dict[str, Any] | Unreadable]:
    """Halves a table until the rows that Python cannot hold stand alone."""
    try:
        columns = list(map(_values, table.columns))
    except (ValueError, OverflowError, KeyError) as error:
        if len(table) > 1:
            return _rows(table.slice(0, len(table) // 2)) + _rows(table.slice(len(table) // 2))
        if isinstance(error, UnicodeDecodeError):
            return [Unreadable("bad_utf8", f"byte {error.start + 1} of a string is not UTF-8")]
        return [Unreadable("bad_value", str(error))]
    names = table.column_names
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(column: pa.ChunkedArray) -> list[Any]:
    """A map becomes an object at any depth, so that a dotted path can enter it."""
    with warnings.catch_warnings(action="ignore"):  # of a repeated key, whose last value counts
        return list(
            column.to_pylist(maps_as_pydicts="lossy" if "map<" in str(column.type) else None)
        )
