"""Which sequence comes at each place of a run. Any place is computed alone, with no table.

Sources take turns as evenly as their counts allow. Each source is read through a fresh permutation
of all its sequences every time round, so none repeats before all the others have come.
"""

from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from raycorpus.arrays import offsets_of

Integers = NDArray[np.int64]
Words = NDArray[np.uint64]
_ROUNDS = 8


class Order:
    """`counts[phase][source]` sequences make one epoch; `sizes[source]` is how many exist."""

    def __init__(self, counts: Sequence[Sequence[int]], sizes: Sequence[int], seed: int) -> None:
        self._counts, self._sizes = np.array(counts, np.int64), np.array(sizes, np.int64)
        self._phase_starts = offsets_of(self._counts.sum(axis=1))
        self._earlier = np.cumsum(self._counts, axis=0) - self._counts
        self._key = xxhash.xxh3_64_intdigest(str(seed).encode())
        self.size = int(self._phase_starts[-1])

    def at(self, epochs: Integers, places: Integers) -> tuple[Integers, Integers]:
        """The source, and the number of its sequence, at each place of the given epochs."""
        phases = np.searchsorted(self._phase_starts, places, "right") - 1
        sources, turns = np.empty_like(places), np.empty_like(places)
        for phase in set(phases.tolist()):
            own = phases == phase
            within = places[own] - self._phase_starts[phase]
            sources[own], turns[own] = interleave(self._counts[phase], within, self._key)
        turns += self._earlier[phases, sources] + epochs * self._counts.sum(axis=0)[sources]
        laps, turns = np.divmod(turns, self._sizes[sources])
        keys = _mix(_mix(sources.astype(np.uint64) + np.uint64(self._key)) + laps.astype(np.uint64))
        return sources, permute(turns, self._sizes[sources], keys)


def interleave(counts: Integers, places: Integers, key: int) -> tuple[Integers, Integers]:
    """The source at each place, and how many turns it has had before.

    The sources are halved again and again, and each half takes its places as a line takes pixels.
    So in any stretch, a source's count is off its share by less than one for each halving.
    """
    bounds = offsets_of(counts)
    wide = object if bounds[-1] >= 1 << 31 else np.int64  # the products would overflow
    low, high = np.zeros_like(places), np.full_like(places, len(counts))
    for _ in range((len(counts) - 1).bit_length()):
        middle = (low + high) // 2
        left, total = bounds[middle] - bounds[low], bounds[high] - bounds[low]
        reach = places.astype(wide) * left + (key >> 2) % total
        before = (reach // total).astype(np.int64)
        goes_left = (reach + left) // total > before
        places = np.where(goes_left, before, places - before)
        low, high = np.where(goes_left, low, middle), np.where(goes_left, middle, high)
    return low, places


def permute(numbers: Integers, sizes: Integers, keys: Words) -> Integers:
    """For one size and key, a bijection of `range(size)`: a Feistel network, applied until the
    result is in range."""
    halves = np.maximum((np.frexp(sizes - 1)[1] + 1) // 2, 2).astype(np.uint64)
    found, pending = numbers.astype(np.uint64), np.arange(len(numbers))
    while len(pending):
        half, key = halves[pending], keys[pending]
        mask = (np.uint64(1) << half) - np.uint64(1)
        left, right = found[pending] >> half, found[pending] & mask
        for number in range(_ROUNDS):
            left, right = right, left ^ (_mix(right + key + np.uint64(number << 32)) & mask)
        found[pending] = (left << half) | right
        pending = pending[found[pending].astype(np.int64) >= sizes[pending]]
    return found.astype(np.int64)


def _mix(words: Words) -> Words:
    """SplitMix64's finalizer. In NumPy, since loading numba would delay the first batch."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
