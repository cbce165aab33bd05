"""Ties the pieces of a long document to it, for steps that must treat them as one."""

import numpy as np
import pyarrow as pa

from raycorpus.arrays import values
from raycorpus.kernels import Array


def origins_of(records: pa.Table) -> Array:
    """For each row of a block, its input record's row. Pieces follow all inputs, in their order."""
    counts = values(records["segments"].fill_null(0))
    return np.append(
        np.arange(len(counts) - counts.sum()), np.repeat(np.arange(len(counts)), counts)
    )
