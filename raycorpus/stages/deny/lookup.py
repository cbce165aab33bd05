"""Looks a block's values up in a list that may be far longer than the block."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, single, values
from raycorpus.kernels import Array

Column: TypeAlias = pa.Array | pa.ChunkedArray


def rows_in(wanted: Column, listed: Column) -> Array:
    """Where each value is first listed, or -1. `index_in` alone would hash the whole list."""
    present = pc.indices_nonzero(single(pc.is_in(listed, wanted, skip_nulls=True)))
    found = present.take(pc.index_in(wanted, listed.take(present)))
    return values(found.cast(pa.int64()).fill_null(-1))


def spans(first: Array, end: Array) -> tuple[Array, Array]:
    """Every position from each `first` up to its `end`: whose it is, and the position."""
    counts = end - first
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, (first - offsets_of(counts)[:-1])[owners] + np.arange(len(owners))
