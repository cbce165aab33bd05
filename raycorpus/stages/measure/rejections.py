"""How a family of measurements rejects records by itself."""

import pyarrow as pa

from raycorpus.arrays import nest, values


def rejection_column(found: pa.Table, size: int) -> pa.Array:
    """A flat table of reasons as a list for each row of a block."""
    return nest(found.drop_columns("at").to_struct_array(), values(found["at"]), size)
