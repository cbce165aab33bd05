"""Lays documents out in sequences without moving a token.

The sequences of one split and source are a row of *slots*, each holding a token or padding. A
*piece* is a stretch of one document that fills consecutive slots. Sequence `i` reads `length + 1`
slots from `i * stride`: its inputs, and one more for its last label.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycorpus.arrays import offsets_of
from raycorpus.config.training import Packing
from raycorpus.release.layout import ShardInfo

FORMAT_VERSION = 1
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Cutting:
    """The rules of a packing that decide where its pieces lie."""

    method: str
    length: int
    long_documents: str

    @classmethod
    def of(cls, packing: Packing) -> "Cutting":
        return cls(packing.method, packing.length, packing.long_documents)

    @property
    def needs_index(self) -> bool:
        """Otherwise the slots are the stored tokens, and the pieces are the documents."""
        return (self.method, self.long_documents) != ("concat", "split")

    @property
    def stride(self) -> int:
        return self.length + (self.method == "best_fit")


@dataclass(frozen=True)
class Extent:
    """What one shard adds to its source's sequences."""

    slots: int
    kept: int  # tokens that are inputs
    tail: int = 0  # of those, the ones in its last `best_fit` sequence


@dataclass(frozen=True)
class Tally:
    """`tokens - dropped + padded == sequences * length`."""

    tokens: int
    dropped: int
    padded: int
    sequences: int


def index_path(shard: ShardInfo) -> str:
    return f"packing/{shard.split}/{shard.source}/{shard.number:05d}.pieces"


def pack(lengths: Integers, cutting: Cutting) -> tuple[bytes, Extent]:
    """A shard's index: as int64, each piece's first slot, then its first token, then its size."""
    starts = offsets_of(lengths)[:-1]
    if cutting.long_documents == "truncate":
        lengths = np.minimum(lengths, cutting.length)
    elif cutting.long_documents == "drop":
        starts, lengths = starts[lengths <= cutting.length], lengths[lengths <= cutting.length]
    kept = int(lengths.sum())
    if cutting.method == "concat" or not kept:
        pieces, extent = np.stack([offsets_of(lengths)[:-1], starts, lengths]), Extent(kept, kept)
    else:
        pieces, extent = _fit(starts, lengths, cutting)
    return pieces.astype("<i8").tobytes(), extent


def _fit(starts: Integers, lengths: Integers, cutting: Cutting) -> tuple[Integers, Extent]:
    length = cutting.length
    counts = -(-lengths // length)
    document = np.repeat(np.arange(len(lengths)), counts)
    skipped = (np.arange(len(document)) - offsets_of(counts)[document]) * length
    remaining = lengths[document] - skipped
    sizes = np.minimum(remaining, length)
    order = np.argsort(-sizes, kind="stable")
    bins, columns = _best_fit(sizes[order].tolist(), length)
    # The emptiest sequence goes last, where `last_block` applies.
    filled = np.bincount(bins, sizes[order]).astype(np.int64)
    place = np.argsort(np.argsort(-filled, kind="stable"))
    slots = place[bins] * cutting.stride + columns
    # A piece that its document outlasts also holds the next token, which is its last label.
    pieces = np.stack(
        [slots, (starts[document] + skipped)[order], (sizes + (remaining > length))[order]]
    )
    extent = Extent(len(filled) * cutting.stride, int(filled.sum()), int(filled.min()))
    return pieces[:, np.argsort(slots)], extent


def _best_fit(sizes: list[int], capacity: int) -> tuple[Integers, Integers]:
    """Puts each size in the fullest bin that has room. Returns its bin and its offset there."""
    rooms: list[int] = []  # the distinct amounts of room, in order
    waiting: defaultdict[int, list[int]] = defaultdict(list)
    bins, columns, opened = [], [], 0
    for size in sizes:
        if (found := bisect_left(rooms, size)) == len(rooms):
            chosen, room, opened = opened, capacity, opened + 1
        else:
            room = rooms[found]
            chosen = waiting[room].pop()
            if not waiting[room]:
                del rooms[found]
        bins.append(chosen)
        columns.append(capacity - room)
        if left := room - size:
            if not waiting[left]:
                insort(rooms, left)
            waiting[left].append(chosen)
    return np.array(bins, np.int64), np.array(columns, np.int64)


def tally(tokens: int, extents: Sequence[Extent], packing: Packing) -> Tally:
    """The account of one split and source, from its count of tokens and its shards in order."""
    kept, slots = sum(e.kept for e in extents), sum(e.slots for e in extents)
    sequences = -(-slots // Cutting.of(packing).stride)
    tail = (
        kept if packing.method == "concat" else next((e.tail for e in extents[::-1] if e.kept), 0)
    )
    if packing.last_block == "drop" and (partial := tail % packing.length):
        sequences, kept = sequences - 1, kept - partial
    return Tally(tokens, tokens - kept, sequences * packing.length - kept, sequences)
