"""Parquet, a row group at a time and only the columns that are needed."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from raycorpus.sources.reader import CHUNK_BYTES, Chunk, OpenFile, Options
from raycorpus.sources.tables import cut_batches, needed_columns, parse_batches

EXTENSIONS = (".parquet", ".pq")
parse = parse_batches

_MOST_ROWS = 256  # at a time: the footer's sizes leave out how often a dictionary's entry is used


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    return cut_batches(file, options, _batches)


def _batches(stream: IO[bytes], options: Options) -> Iterator[pa.RecordBatch]:
    # Buffered, so that a row group of gigabytes is never in memory whole.
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    columns = needed_columns(file.schema_arrow.names, options)
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = CHUNK_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows = min(max(fitting, 1), _MOST_ROWS)
        yield from file.iter_batches(rows, [index], columns, use_threads=False)
