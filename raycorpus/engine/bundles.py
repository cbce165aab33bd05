"""Cuts a sequence into bounded bundles whose boundaries survive edits elsewhere in it."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import xxhash

from raycorpus.arrays import offsets_of

T = TypeVar("T")


def stable_bundles(
    items: Sequence[T], names: Sequence[str], sizes: Sequence[int], limit: int
) -> list[list[T]]:
    """Consecutive bundles of at most `limit` in size, or of one item.

    A stretch that is too large is cut before the item whose name hashes lowest, so adding or
    removing an item changes only the bundles beside it.
    """
    ranks = np.array([xxhash.xxh3_64_intdigest(name.encode()) for name in names], np.uint64)
    offsets = offsets_of(np.array(sizes, np.int64))
    bundles, pending = [], [(0, len(items))] if items else []
    while pending:
        start, end = pending.pop()
        if end - start == 1 or offsets[end] - offsets[start] <= limit:
            bundles.append(list(items[start:end]))
        else:
            cut = start + 1 + int(ranks[start + 1 : end].argmin())
            pending += [(cut, end), (start, cut)]
    return bundles
