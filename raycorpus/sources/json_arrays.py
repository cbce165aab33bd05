"""Rewrites a JSON array, or indented objects, as JSON lines while they stream by."""

import re
from collections.abc import Iterator

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.sources.compression import DamagedFileError

_ARRAY = rb"\[(?![^\r\n]*+(?<=\])[\r\n]+\{)"  # unless it is one odd line among records
_INDENTED = rb'\{[^\r\n]*+(?<=[,\[{])\r?\n[ \t]+["{]|\{[ \t]*\r?\n"'
_NOT_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:%s|%s)" % (_ARRAY, _INDENTED))


def is_in_lines(start: bytes) -> bool:
    return not _NOT_LINES.match(start)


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
