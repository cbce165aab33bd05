"""Parquet, a row group at a time and only the columns that are needed."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.caching import BlockCache

from raycorpus.sources.compression import DamagedFileError
from raycorpus.sources.reader import CHUNK_BYTES, Chunk, OpenFile, Options
from raycorpus.sources.tables import MOST_ROWS, cut_batches, needed_columns, parse_batches

EXTENSIONS = (".parquet", ".pq")
parse = parse_batches

_BLOCK_BYTES, _BLOCKS_KEPT = 8 << 20, 16


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    return cut_batches(file, options, _batches)


def _batches(stream: IO[bytes], options: Options) -> Iterator[pa.RecordBatch]:
    # Columns are read in turns, and a remote file's own cache would drop its one block at each.
    if cache := getattr(stream, "cache", None):
        blocks = BlockCache(_BLOCK_BYTES, cache.fetcher, cache.size, _BLOCKS_KEPT)
        stream.cache = blocks  # type: ignore[attr-defined]
    # Buffered, so that a row group of gigabytes is never in memory whole.
    file = pq.ParquetFile(
        stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
    )
    columns = needed_columns(file.schema_arrow.names, options)
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = CHUNK_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows, read = min(max(fitting, 1), MOST_ROWS), 0
        for batch in file.iter_batches(rows, [index], columns, use_threads=False):
            read += len(batch)
            yield batch
        if read != group.num_rows:  # pyarrow passes over a page whose type is damaged
            raise DamagedFileError(f"a row group gave {read} of its {group.num_rows} rows")
