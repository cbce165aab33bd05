"""Megatron's `.idx` file, with one sequence for each document."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycorpus.arrays import offsets_of

_TYPE_CODES = {"uint16": 8, "int32": 4}
_HEADER = struct.Struct("<9sQBQQ")


def index_bytes(lengths: NDArray[Any], dtype: str) -> bytes:
    count = len(lengths)
    header = _HEADER.pack(b"MMIDIDX\0\0", 1, _TYPE_CODES[dtype], count, count + 1)
    byte_offsets = offsets_of(lengths)[:-1] * np.dtype(dtype).itemsize
    parts = (lengths.astype("<i4"), byte_offsets.astype("<i8"), np.arange(count + 1, dtype="<i8"))
    return header + b"".join(part.tobytes() for part in parts)


def index_arrays(count: int) -> tuple[slice, slice]:
    """The bytes of the file that hold the int32 lengths, and those that hold the int64 offsets."""
    middle = _HEADER.size + 4 * count
    return slice(_HEADER.size, middle), slice(middle, middle + 8 * count)


def document_lengths(index: bytes) -> NDArray[np.int64]:
    lengths, _ = index_arrays(_HEADER.unpack_from(index)[3])
    return np.frombuffer(index[lengths], "<i4").astype(np.int64)
