"""Megatron's `.idx` file, with one sequence for each document."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycorpus.arrays import offsets_of

_TYPE_CODES = {"uint16": 8, "int32": 4}


def index_bytes(lengths: NDArray[Any], dtype: str) -> bytes:
    count = len(lengths)
    header = struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, _TYPE_CODES[dtype], count, count + 1)
    byte_offsets = offsets_of(lengths)[:-1] * np.dtype(dtype).itemsize
    parts = (lengths.astype("<i4"), byte_offsets.astype("<i8"), np.arange(count + 1, dtype="<i8"))
    return header + b"".join(part.tobytes() for part in parts)
