"""Arrow files (Feather) and Arrow streams, which is what Hugging Face `datasets` saves."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from raycorpus.sources.reader import Chunk, OpenFile, Options
from raycorpus.sources.tables import cut_batches, needed_columns, parse_batches

EXTENSIONS = (".arrow", ".arrows", ".feather", ".ipc")
parse = parse_batches


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    return cut_batches(file, options, _batches)


def _batches(stream: IO[bytes], options: Options) -> Iterator[pa.RecordBatch]:
    has_footer = stream.read(6) == b"ARROW1"
    stream.seek(0)
    reader = pa.ipc.open_file(stream) if has_footer else pa.ipc.open_stream(stream)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if has_footer else reader
    columns = needed_columns(reader.schema.names, options)
    for batch in batches:
        needed = batch.select(columns)
        # The bounds of values come from the file, and Arrow would follow damaged ones.
        for column in needed.columns:
            is_string = column.type in (pa.string(), pa.large_string())
            unchecked = pa.binary() if column.type == pa.string() else pa.large_binary()
            (column.view(unchecked) if is_string else column).validate(full=True)
        yield needed
