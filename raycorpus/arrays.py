"""Small moves between Arrow and NumPy that many stages need."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def single(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one contiguous array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def values(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A writable NumPy copy of a column. Null numbers become NaN."""
    return np.array(single(column).to_numpy(zero_copy_only=False))


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of several consecutive stretches starts, then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_starts(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Marks the first element of each run of equal keys."""
    starts = np.ones(len(keys[0]), bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


def run_heads(starts: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each element, the position of the first element of its run."""
    return np.flatnonzero(starts).take(np.cumsum(starts) - 1)


def codes(column: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """Small integers that are equal exactly where the values are."""
    return values(single(column).dictionary_encode(null_encoding="encode").indices).astype(np.int64)


def place(items: pa.Array | pa.ChunkedArray, rows: NDArray[Any], size: int) -> pa.Array:
    """A column of `size` rows that holds `items` at `rows` and null elsewhere."""
    position = np.full(size, -1, np.int64)
    position[rows] = np.arange(len(rows))
    return single(items).take(pa.array(position, mask=position < 0))


def nest(items: pa.Array | pa.ChunkedArray, rows: NDArray[Any], size: int) -> pa.Array:
    """A list column of `size` rows: each row holds, in order, the items that name it."""
    offsets = offsets_of(np.bincount(rows, minlength=size)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, single(items).take(np.argsort(rows, kind="stable")))


def to_matrix(column: pa.Array | pa.ChunkedArray, dtype: type[np.generic]) -> NDArray[Any]:
    """A fixed-size binary column as a matrix, one row for each value."""
    array = single(column)
    width = array.type.byte_width // np.dtype(dtype).itemsize
    flat = np.frombuffer(array.buffers()[1] or b"", dtype, (array.offset + len(array)) * width)
    matrix = flat.reshape(-1, width)[array.offset :]
    matrix.flags.writeable = False
    return matrix


def from_matrix(matrix: NDArray[Any]) -> pa.Array:
    kind = pa.binary(matrix.shape[1] * matrix.itemsize)
    data = pa.py_buffer(np.ascontiguousarray(matrix).reshape(-1))
    return pa.Array.from_buffers(kind, len(matrix), [None, data])
