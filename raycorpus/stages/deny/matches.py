"""Why each row of a block is denied, and how far its denial reaches."""

from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.kernels import Array
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF

RELATIONS = ("url", "source", "id", COPY_OF, DESCENDANT_OF)


class Reach(IntEnum):
    """What follows from a denial. Each level includes those before it."""

    NONE = 0
    RECORD = 1  # only its id is listed, which may have meant another record: nothing is learned
    DESCENDANTS = 2  # it holds a forgotten segment, beside text that may stay
    EXACT_COPIES = 3  # it is a copy itself
    NEAR_COPIES = 4


class Matches:
    def __init__(self, rows: int) -> None:
        self.reach, self.relation = np.zeros(rows, np.int8), np.zeros(rows, np.int8)
        self.via, self.request = np.full(rows, None, object), np.full(rows, None, object)

    def add(self, rows: Array, reach: Any, relation: str, via: Any, request: Any) -> None:
        """The first reason stands unless a later one reaches further.

        `reach`, `via` and `request` are each one value, or a column with one for each row.
        """
        further = self.reach[rows] < reach
        for column, given in (
            (self.reach, reach),
            (self.relation, RELATIONS.index(relation)),
            (self.via, via),
            (self.request, request),
        ):
            if isinstance(given, pa.Array | pa.ChunkedArray):
                coded = single(given).dictionary_encode(null_encoding="encode")
                given = values(coded.dictionary)[values(coded.indices)]  # each string is held once
            column[rows[further]] = given[further] if isinstance(given, np.ndarray) else given

    @property
    def rows(self) -> Array:
        return np.flatnonzero(self.reach)

    def has_relation(self, rows: Array, relation: str) -> Array:
        found: Array = self.relation[rows] == RELATIONS.index(relation)
        return found

    def details(self, rows: Array) -> pa.Array:
        """As a ledger words them."""
        via = pa.array(self.via[rows], pa.string()).fill_null("")
        return pc.binary_join_element_wise(pa.array(RELATIONS).take(self.relation[rows]), via, "")
