"""How a signal declares its columns."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array


class Column(NamedTuple):
    type: pa.DataType
    meaning: str


def count(meaning: str) -> Column:
    return Column(pa.int64(), meaning)


def number(meaning: str) -> Column:
    return Column(pa.float64(), meaning)


def label(meaning: str) -> Column:
    return Column(pa.string(), meaning)


def ratio(part: Array, whole: Array) -> pa.Array:
    """Null where there is no whole. Rounded, so that the value shown is the value compared."""
    return pa.array(np.round(part / np.maximum(whole, 1), 4), mask=whole == 0)
