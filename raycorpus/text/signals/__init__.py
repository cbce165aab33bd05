"""Measurements of text. Each module here is a family with its own cache key.

A family declares `COLUMNS` (name to `Column`) and `measure(texts)`, which returns an array for
each. Its columns appear in the ledger and can take limits.
"""

from typing import TYPE_CHECKING

import pyarrow as pa

from raycorpus.plugins import modules_in

if TYPE_CHECKING:
    from raycorpus.text.texts import Texts


def measure_all(texts: "Texts") -> pa.Table:
    """Every family's columns, for trying limits without a build."""
    families = modules_in(__name__).values()
    return pa.table({name: c for family in families for name, c in family.measure(texts).items()})
