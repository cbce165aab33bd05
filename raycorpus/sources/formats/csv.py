"""CSV and TSV, as spreadsheets and scripts write them. Record 1 is the row below the header.

The header is the first row that names a wanted field, whichever separator makes it so. That passes
over a title or Excel's `sep=` line.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from typing import NamedTuple

import orjson

from raycorpus.errors import UserError
from raycorpus.sources.encodings import as_utf8, encoding_of
from raycorpus.sources.line_chunks import cut_lines
from raycorpus.sources.reader import (
    CHUNK_BYTES,
    CHUNK_RECORDS,
    MAX_RECORD_BYTES,
    RAW_CHARS,
    Cells,
    Chunk,
    OpenFile,
    Options,
    Parsed,
    Unreadable,
    plain_name,
)

EXTENSIONS = (".csv", ".tsv")

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # under a header of one cell, a comma is text
_HEADER_WITHIN = 30  # lines
_MOST_REREADS = 16  # of a file's lines, on average, while recovering from stray quotes


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    """A chunk is JSON lines: the header, then a list for each row or an object for a bad one."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    lines = dropwhile(str.isspace, _lines(file, options))
    if not (start := list(islice(lines, _HEADER_WITHIN))):
        return
    at, separator, header = _find_header(start, options)
    separator = separator if len(header) > 1 else _NO_SEPARATOR
    is_padded = start[at].count(f"{separator} ") >= len(header) - 1 > 0  # as in `id, text`
    names = orjson.dumps(_field_names(header, options))
    first, held, size = 1, list[bytes](), 0
    for row in _rows(chain(start[at + 1 :], lines), separator, len(header), is_padded):
        if isinstance(row, list) and (row == header or not any(map(str.strip, row))):
            continue
        held.append(_serialize(row, separator, len(header)))
        size += len(held[-1])
        if size >= CHUNK_BYTES or len(held) == CHUNK_RECORDS:
            yield Chunk(first, len(held), b"\n".join([names, *held]))
            first, held, size = first + len(held), [], 0
    if held:
        yield Chunk(first, len(held), b"\n".join([names, *held]))


def parse(chunk: Chunk, options: Options) -> Iterator[Parsed]:
    names, *rows = map(orjson.loads, chunk.data.split(b"\n"))
    for number, row in enumerate(rows, chunk.first):
        is_row = isinstance(row, list)
        yield number, Cells(zip(names, row, strict=False)) if is_row else Unreadable(**row)


def _lines(file: OpenFile, options: Options) -> Iterator[str]:
    pieces = as_utf8(file.pieces(), lambda start: encoding_of(start, options.encoding))
    for chunk in cut_lines(pieces):
        file.check_expansion(0, chunk.first)  # blank rows never reach a chunk of records
        yield from io.StringIO(chunk.data.decode(errors="surrogateescape"), newline="")


class _Split(NamedTuple):
    """A line, as one separator splits it."""

    at: int
    separator: str
    cells: list[str]

    def width(self) -> int:
        return len(self.cells)


def _find_header(lines: list[str], options: Options) -> _Split:
    wanted = set(map(plain_name, options.text_fields))
    known = wanted.union(map(plain_name, options.fields or ()))
    splits = [
        _Split(at, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), []))
        for at, line in enumerate(lines)
        for mark in _SEPARATORS
    ]
    filled = [split for split in splits if sum(map(bool, split.cells)) > 1]
    named = [split for split in splits if wanted & set(map(plain_name, split.cells))]
    # A lone word may be a title, if a fuller header follows.
    named = [split for split in named if split.width() > 1] or named
    if named and filled and filled[0].at < named[0].at and filled[0].width() == named[0].width():
        # Below a line as wide, a word that recurs is a value, as in a column of media types.
        is_value = any(split.cells != named[0].cells for split in named)
        if is_value and len(known.intersection(map(plain_name, named[0].cells))) < 2:
            named = []
    found = named or filled or splits
    return max((split for split in found if split.at == found[0].at), key=_Split.width)


def _field_names(header: list[str], options: Options) -> list[str]:
    """The header's names, spelled as the config spells them."""
    exact = [name.strip().encode(errors="replace").decode() for name in header]
    respelled = options.respelled(exact)
    names = [respelled.get(name, name) for name in exact]
    for name in (*(options.fields or ()), *options.text_fields):
        if names.count(name) > 1:
            raise UserError(f"two columns are named '{name}'. Rename one of them")
    return names


def _rows(
    lines: Iterator[str], separator: str, width: int, is_padded: bool
) -> Iterator[list[str] | Unreadable]:
    """A quote that is not closed as it should be costs its own line, not those it ran over."""
    again: deque[str] = deque()
    used: list[str] = []
    read = reread = 0

    def feed() -> Iterator[str]:
        nonlocal read
        while line := again.popleft() if again else next(lines, ""):
            used.append(line)
            read += 1
            yield line

    while True:
        try:
            for row in csv.reader(
                feed(), delimiter=separator, skipinitialspace=is_padded, strict=True
            ):
                used.clear()
                yield row
            return
        except csv.Error as error:
            if (reread := reread + len(used) - 1) > _MOST_REREADS * (read - reread) + 10_000:
                raise UserError("its quotes do not pair up. Write it again as CSV") from None
            line = used[0].rstrip("\r\n")
            again.extendleft(reversed(used[1:]))
            used.clear()
            if separator == "\t" and line.count("\t") == width - 1:  # TSV often has no quoting
                yield line.split("\t")
            else:
                yield Unreadable("bad_csv", f"a stray quote: {error}", line[:RAW_CHARS])


def _serialize(row: list[str] | Unreadable, separator: str, width: int) -> bytes:
    if isinstance(row, list):
        cause, detail = "bad_csv", f"{len(row)} cells under a header of {width}"
        try:
            if len(row) <= width or not any(map(str.strip, row[width:])):
                return orjson.dumps(row)
        except TypeError:
            cause, detail = "bad_encoding", "it is not in the encoding that the file was read in"
        row = Unreadable(cause, detail, separator.join(row)[:RAW_CHARS])
    raw = row.raw.encode(errors="replace").decode()
    return orjson.dumps({"cause": row.cause, "detail": row.detail, "raw": raw})
