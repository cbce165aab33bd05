"""Looks a block's values up in a list that may be far longer than the block."""

from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single

Column: TypeAlias = pa.Array | pa.ChunkedArray


def positions_in(wanted: Column, listed: Column) -> pa.Array:
    """Where each value is first listed, or null. `index_in` alone would hash the whole list."""
    present = pc.indices_nonzero(single(pc.is_in(listed, wanted, skip_nulls=True)))
    return single(present.take(pc.index_in(wanted, listed.take(present))))
