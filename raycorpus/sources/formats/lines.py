"""Plain text with one record on each line. Only `format: lines` selects it."""

from collections.abc import Iterator

from raycorpus.sources.encodings import as_utf8, encoding_of
from raycorpus.sources.line_chunks import cut_lines
from raycorpus.sources.reader import Chunk, OpenFile, Options, Parsed, Unreadable, start_of

EXTENSIONS = ()


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    return cut_lines(as_utf8(file.pieces(), lambda start: encoding_of(start, options.encoding)))


def parse(chunk: Chunk, options: Options) -> Iterator[Parsed]:
    for number, line in enumerate(chunk.data.split(b"\n"), chunk.first):
        try:
            if (text := line.decode().rstrip("\r")).strip():
                yield number, {"text": text}
        except UnicodeDecodeError:
            detail = "it is not in the encoding that the file was read in"
            yield number, Unreadable("bad_encoding", detail, start_of(line))
