"""A `.json` file: an array of records, records spread over several lines, or really JSON lines.

The first two are rewritten as JSON lines while they stream by, so their size does not matter.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.sources.compression import DamagedFileError
from raycorpus.sources.encodings import as_utf8, encoding_of
from raycorpus.sources.formats import jsonl
from raycorpus.sources.lines import cut_lines
from raycorpus.sources.reader import Chunk, OpenFile, Options

EXTENSIONS = (".json",)
parse = jsonl.parse

_NOT_LINES = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*(?:\[|\{[ \t]*[\r\n]|\{[^\r\n]*[,\[{]\r?\n[ \t]+["{])'
)


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    def choose(start: bytes) -> str | None:
        if _NOT_LINES.match(start):
            return encoding_of(start, options.encoding)
        return jsonl.encoding_of_lines(start, options)

    pieces = as_utf8(file.pieces(), choose)
    start = next(pieces)
    whole = chain([start], pieces)
    return cut_lines(one_to_a_line(whole) if _NOT_LINES.match(start) else whole)


def one_to_a_line(pieces: Iterator[bytes]) -> Iterator[bytes]:
    state = np.zeros(5, np.int64)  # as the first line of the kernel names them
    for piece in pieces:
        out = np.empty(2 * len(piece), np.uint8)
        yield out[: _flatten(np.frombuffer(piece, np.uint8), state, out)].tobytes()
    if state[:3].any():
        raise DamagedFileError("it ends with a bracket or a quote still open")


@kernel
def _flatten(data: Array, state: Array, out: Array) -> int:
    """Drops the outermost array's brackets and commas, and ends a line after each record."""
    depth, in_array, in_string, escaped, begun = state[0], state[1], state[2], state[3], state[4]
    size = 0
    for byte in data:
        ends = False
        if in_string:
            in_string = 0 if byte == 0x22 and not escaped else 1
            escaped = 1 if byte == 0x5C and not escaped else 0
            out[size] = 0x01 if byte == 0x0A or byte == 0x0D else byte  # as invalid as it was
            size += 1
        elif byte == 0x0A or byte == 0x0D or (not begun and (byte == 0x20 or byte == 0x09)):
            continue
        elif depth == 0 and byte == 0x5B and not in_array:
            in_array, ends = 1, True
        elif depth == 0 and (byte == 0x2C or byte == 0x5D):
            in_array, ends = (in_array if byte == 0x2C else 0), True
        else:
            out[size] = byte
            size += 1
            begun, in_string = 1, 1 if byte == 0x22 else 0
            if byte == 0x7B or byte == 0x5B:
                depth += 1
            elif (byte == 0x7D or byte == 0x5D) and depth:
                depth -= 1
                ends = depth == 0
        if ends and begun:
            out[size] = 0x0A
            size += 1
            begun = 0
    state[0], state[1], state[2], state[3], state[4] = depth, in_array, in_string, escaped, begun
    return size
