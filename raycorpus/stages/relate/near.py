"""Finds near copies: bands meet in a shuffle, and each candidate pair is verified on its sketches.

Only a record that collides moves its sketch, once to each block that holds a candidate of it.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import run_starts, single, to_matrix, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, frozen
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.relate.edges import Kind, edges, span
from raycorpus.stages.relate.repeats import first_equal, repeated
from raycorpus.text.similarity import band_keys, bucket_pairs, similarities

BAND_ROW_BYTES = 24


@dataclass(frozen=True)
class SendBands(Task[Scattered]):
    block: int
    sketches: Blob
    edited: Blob | None  # if these are of texts as read: those that already speak for most rows
    width: int
    partitions: int

    def run(self, store: Store) -> Scattered:
        table = store.table(self.sketches, ["sketch", "sketch_hash"])
        hashes = values(table["sketch_hash"])
        if self.edited:
            hashes[hashes == values(store.table(self.edited, ["sketch_hash"])[0])] = 0
        rows = np.flatnonzero(hashes)
        keys = band_keys(to_matrix(table["sketch"], np.uint16), self.width)[rows]
        # Equal for equal sketches, and in another order in each bucket, so that a large bucket's
        # members meet new neighbours in every band wherever their records lie.
        rank = (keys ^ hashes[rows, None]) * np.uint64(0x9E3779B97F4A7C15)
        nodes = np.repeat(nodes_of(self.block, rows), keys.shape[1])
        bands = pa.table({"key": keys.ravel(), "rank": rank.ravel(), "node": nodes})
        return scatter(store, bands, spread(keys.ravel(), self.partitions), self.partitions)


@dataclass(frozen=True)
class Candidates:
    edges: Blob  # between equal sketches, which need no verifying
    pairs: Scattered


@dataclass(frozen=True)
class MatchBands(Task[Candidates]):
    bands: Inbox
    blocks: int

    def run(self, store: Store) -> Candidates:
        table = gather(store, self.bands)
        key, rank, nodes = (table[name].to_numpy() for name in ("key", "rank", "node"))
        colliding = repeated(key)[0]
        key, rank, nodes = key[colliding], rank[colliding], nodes[colliding]
        # Rows arrive in the order of their nodes, so the first of equal sketches is the smallest.
        first = first_equal(frozen(rank))
        distinct = first == np.arange(len(first))
        repeats = ~distinct & (key & np.uint64(1) == 1)  # the first band speaks for all
        same = edges(nodes[repeats], nodes[first[repeats]], Kind.NEAR, 1.0)
        rows = np.flatnonzero(distinct)[repeated(key[distinct])[0]]
        rows = rows[np.lexsort((rank[rows], key[rows]))]
        key, nodes = key[rows], nodes[rows]
        left, right = bucket_pairs(np.append(np.flatnonzero(run_starts(key)), len(key)))
        left, right = nodes[left], nodes[right]
        earlier, later = _distinct_pairs(np.minimum(left, right), np.maximum(left, right))
        pairs = pa.table({"earlier": earlier, "later": later})
        return Candidates(
            store.put_table(same), scatter(store, pairs, block_of(earlier), self.blocks)
        )


def _distinct_pairs(earlier: Array, later: Array) -> tuple[Array, Array]:
    order = np.lexsort((later, earlier))
    order = order[run_starts(earlier[order], later[order])]
    return earlier[order], later[order]


@dataclass(frozen=True)
class SendSketches(Task[Scattered]):
    pairs: Inbox
    sketches: Blob
    blocks: int

    def run(self, store: Store) -> Scattered:
        pairs = gather(store, self.pairs)
        earlier, later = _distinct_pairs(values(pairs["earlier"]), values(pairs["later"]))
        starts = np.flatnonzero(run_starts(earlier, block_of(later)))
        offsets = np.append(starts, len(later)).astype(np.int32)
        visitors = {
            "node": earlier[starts],
            "sketch": store.table(self.sketches)["sketch"].take(row_of(earlier[starts])),
            "candidates": pa.ListArray.from_arrays(offsets, later),
        }
        return scatter(store, pa.table(visitors), block_of(later[starts]), self.blocks)


@dataclass(frozen=True)
class Verify(Task[Blob]):
    visitors: Inbox
    sketches: Blob
    threshold: float

    def run(self, store: Store) -> Blob:
        visitors = gather(store, self.visitors)
        candidates = single(visitors["candidates"])
        visitor, nodes = values(pc.list_parent_indices(candidates)), values(candidates.flatten())
        own = to_matrix(store.table(self.sketches)["sketch"], np.uint16)
        scores = similarities(to_matrix(visitors["sketch"], np.uint16), visitor, own, row_of(nodes))
        close = scores >= self.threshold
        found = edges(
            nodes[close], values(visitors["node"])[visitor[close]], Kind.NEAR, scores[close]
        )
        return store.put_table(span(found).edges)
