"""The packed sequences of one split: which tokens each one holds."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raycorpus import files
from raycorpus.config.training import Packing
from raycorpus.errors import refuse_newer
from raycorpus.release import megatron
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import ShardInfo
from raycorpus.training.packing import FORMAT_VERSION, Cutting, Extent, index_path, pack, tally
from raycorpus.training.storage import Array, CachedFiles, LocalFiles

_OPEN_SHARDS = 8192  # each takes up to four of the 65,530 mappings that Linux gives a process


class OpenShard(NamedTuple):
    info: ShardInfo
    data: Array  # the bytes of the `.bin`
    slots: Array
    starts: Array
    sizes: Array
    unit: int  # `slots` and `starts` count in this many to a token


Piece = tuple[OpenShard, int, int]  # its first token in the shard, and its size


class Sequences:
    """Sources go by their position in the release's config."""

    def __init__(
        self, release: ReleaseFolder, split: str, packing: Packing, cache: tuple[Path, int]
    ) -> None:
        self.release, self._cache, self._cutting = release, cache, Cutting.of(packing)
        self.dtype = np.dtype(release.info["tokenizer"]["dtype"])
        self._stride, self._span = self._cutting.stride, packing.length + 1
        self._indexes: dict[ShardInfo, bytes] = {}  # of a packing that the release does not hold
        by_source: dict[str, list[ShardInfo]] = {
            source["name"]: [] for source in release.info["config"]["sources"]
        }
        for shard in release.shards:
            if shard.split == split:
                by_source[shard.source].append(shard)
        self._shards = list(by_source.values())
        self._first_slots, self.tallies = [], {}
        for source, shards in by_source.items():
            extents = files.overlapped(release.path, self._extent, shards)
            self._first_slots.append(list(accumulate((e.slots for e in extents), initial=0)))
            self.tallies[source] = tally(sum(s.tokens for s in shards), extents, packing)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "_opened"}

    def pieces(self, source: int, number: int) -> list[Piece]:
        """What fills the sequence's `length + 1` slots, in order. Any slots left are padding."""
        firsts, found = self._first_slots[source], []
        begin = number * self._stride
        end = min(begin + self._span, firsts[-1])
        while begin < end:
            which = bisect_right(firsts, begin) - 1
            shard = self._opened(source, which)
            _, _, slots, starts, sizes, unit = shard
            low, high = begin - firsts[which], end - firsts[which]
            for i in range(bisect_right(slots, low * unit) - 1, len(slots)):
                if (slot := slots[i] // unit) >= high:
                    break
                skipped = low - slot if slot < low else 0
                size = min(sizes[i], high - slot) - skipped
                found.append((shard, starts[i] // unit + skipped, size))
            begin = firsts[which + 1]
        return found

    def _extent(self, shard: ShardInfo) -> Extent:
        if not self._cutting.needs_index:
            return Extent(shard.tokens, shard.tokens)
        if self._is_stored:
            return Extent(**self.release.info["packing"]["indexes"][index_path(shard)])
        lengths = megatron.document_lengths(self.release.read(shard.idx))
        self._indexes[shard], extent = pack(lengths, self._cutting)
        return extent

    @cached_property
    def _is_stored(self) -> bool:
        stored = self.release.info.get("packing", {})
        refuse_newer(stored, FORMAT_VERSION, f"The packing index of {self.release.path}")
        return all(stored.get(key) == value for key, value in vars(self._cutting).items())

    @cached_property
    def _opened(self) -> Callable[[int, int], OpenShard]:
        release, everything = self.release, slice(None)
        storage: LocalFiles | CachedFiles = LocalFiles(release)
        if files.is_remote(release.path):
            names = (n for s in release.shards for n in (s.bin, s.idx, index_path(s)))
            listed = [name for name in names if name in release.info["files"]]
            storage = CachedFiles(release, listed, *self._cache)
        # The function holds no reference to `self`, so that dropping a loader unmaps its files.
        shards, indexes, width = self._shards, self._indexes, self.dtype.itemsize
        needs_index = self._cutting.needs_index

        @lru_cache(_OPEN_SHARDS)
        def opened(source: int, which: int) -> OpenShard:
            shard = shards[source][which]
            data = storage.array(shard.bin, "B", everything)
            if not needs_index:
                lengths, offsets = megatron.index_arrays(shard.documents)
                starts = storage.array(shard.idx, "q", offsets)
                sizes = storage.array(shard.idx, "i", lengths)
                return OpenShard(shard, data, starts, starts, sizes, width)
            name, own = index_path(shard), indexes.get(shard)
            third = (len(own) if own else release.info["files"][name]["size"]) // 3
            slots, starts, sizes = (
                memoryview(own)[part].cast("q") if own else storage.array(name, "q", part)
                for part in (slice(i * third, (i + 1) * third) for i in range(3))
            )
            return OpenShard(shard, data, slots, starts, sizes, 1)

        return opened
