"""Reasons as flat tables, one row for each reason that applies to a record."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.release.layout import CONTAMINATED, DENIED, REASON

# `at` is a row of the block, or a node while the reason travels between tasks.
REASONS = pa.schema([("at", pa.int64()), *REASON])

SPREADING = (CONTAMINATED, DENIED)
COPY_OF, DESCENDANT_OF = "copy of ", "descendant of "  # how the details of those begin


def reasons(
    at: Array, rule: Any, value: Any = None, limit: Any = None, detail: Any = None
) -> pa.Table:
    """Each part is one value for all the rows, or a column."""
    parts = [
        pa.repeat(pa.scalar(part, field.type), len(at))
        if part is None or isinstance(part, str | float | int)
        else part
        for part, field in zip((rule, value, limit, detail), REASON, strict=True)
    ]
    return pa.table([at, *parts], schema=REASONS)


def has_reason(ledger: pa.Table, rule: str) -> Array:
    """Marks the ledger rows whose `reasons` include `rule`."""
    given = pc.equal(pc.struct_field(pc.list_flatten(ledger["reasons"]), "rule"), rule)
    found = np.zeros(len(ledger), bool)
    found[values(pc.list_parent_indices(ledger["reasons"]).filter(given))] = True
    return found
