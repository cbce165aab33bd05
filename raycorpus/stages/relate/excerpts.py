"""Links a text to those that hold most of its spans, such as an excerpt to its source.

Anchors meet in a shuffle. Those that several documents hold go back to their blocks as well, for
`split/overlap.py`.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raycorpus.arrays import offsets_of, run_starts, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, kernel
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.measure.matching import load_anchors
from raycorpus.stages.origins import origins_of
from raycorpus.stages.relate.edges import Kind, edges, span
from raycorpus.stages.relate.repeats import repeated
from raycorpus.text.anchors import FINE, WEIGHT, spans_of

SENT_PER_STORED_BYTE = 3
MOST_OVERLAP = 0.5  # of a text's spans
_MOST_FINE_OVERLAP = 0.85  # half of a very short text is only a stock phrase
# What more documents hold is boilerplate. It leads to the longest of them alone.
_MOST_HOLDERS = 16
_STEPS_PER_DOUBLING, _HASH_BITS = 12, 24


@dataclass(frozen=True)
class SendAnchors(Task[Scattered]):
    block: int
    anchors: Blob
    sketches: Blob
    records: Blob | None  # none for texts that only an earlier release has
    partitions: int

    def run(self, store: Store) -> Scattered:
        found = load_anchors(store, self.anchors)
        counts, hashes = found.lengths(), values(store.table(self.sketches, ["sketch_hash"])[0])
        # Copies and a document's pieces have the same number, and a longer text has a larger one.
        length = np.minimum(np.log2(spans_of(found) + 1) * _STEPS_PER_DOUBLING, 255)
        document = length.astype(np.uint32) << _HASH_BITS | hashes >> np.uint64(64 - _HASH_BITS)
        if self.records:
            document = document[origins_of(store.table(self.records, ["segments"]))]
        held = {
            "anchor": found.items,
            "node": np.repeat(nodes_of(self.block, np.arange(len(counts))), counts),
            "document": np.repeat(document.astype(np.uint32), counts),
        }
        to = spread(found.items & ~WEIGHT, self.partitions)
        return scatter(store, pa.table(held), to, self.partitions, "lz4")


@dataclass(frozen=True)
class Shared:
    """Both go to their records' blocks."""

    held: Scattered  # each `anchor` that another document holds too, and if it `is_boilerplate`
    pairs: Scattered  # how many `spans` of `node` are in `other`, and how many of those are `rare`


@dataclass(frozen=True)
class MatchAnchors(Task[Shared]):
    held: Inbox
    blocks: int

    def run(self, store: Store) -> Shared:
        anchors, nodes, documents = (c.to_numpy() for c in gather(store, self.held).columns)
        rows, heads = repeated(anchors & ~WEIGHT)
        anchors, nodes, documents = anchors[rows], nodes[rows], documents[rows]
        # Rows arrive in the order of their nodes, so each record's are together.
        starts = run_starts(nodes)
        holder, distinct = np.cumsum(starts) - 1, nodes[starts]
        # Each anchor lists one holder for each document, the longest first.
        keys = heads.astype(np.int64) << 32 | ~documents
        order = np.argsort(keys, kind="stable")
        anchor = np.empty(len(order), np.int64)
        anchor[order] = np.cumsum(run_starts(heads[order])) - 1
        listed = order[run_starts(keys[order])]
        bounds = offsets_of(np.bincount(anchor[listed]))
        weights = (anchors & WEIGHT).astype(np.int64)
        found = _count_pairs(holder, documents, anchor, weights, listed, bounds)
        pairs = {"node": distinct[found[:, 0]], "other": distinct[found[:, 1]]}
        pairs |= {"spans": found[:, 2], "rare": found[:, 3]}
        holders = np.diff(bounds)[anchor]
        held = {"anchor": anchors, "node": nodes, "is_boilerplate": holders > _MOST_HOLDERS}
        tables = pa.table(held).filter((holders > 1) & (anchors & FINE == 0)), pa.table(pairs)
        return Shared(
            *(scatter(store, t, block_of(values(t["node"])), self.blocks, "lz4") for t in tables)
        )


@kernel
def _count_pairs(
    holder: Array, documents: Array, anchor: Array, weights: Array, listed: Array, bounds: Array
) -> Array:
    """Rows of a holder, another, the first one's spans that both hold, and the rare ones."""
    found, met = [np.int32(0)][:0], [0][:0]
    sums = np.zeros((len(holder), 2), np.int64)
    for row in range(len(holder)):
        first, end = bounds[anchor[row]], bounds[anchor[row] + 1]
        is_rare = end - first <= _MOST_HOLDERS
        for place in range(first, end if is_rare else first + 1):
            other = holder[listed[place]]
            if weights[row] and documents[listed[place]] != documents[row]:
                if not sums[other, 0]:
                    met.append(other)
                sums[other, 0] += weights[row]
                sums[other, 1] += weights[row] * is_rare
        if row + 1 == len(holder) or holder[row + 1] != holder[row]:
            for other in met:
                for value in (holder[row], other, sums[other, 0], sums[other, 1]):
                    found.append(np.int32(value))
                sums[other, 0] = sums[other, 1] = 0
            met.clear()
    return np.array(found).reshape(-1, 4)


@dataclass(frozen=True)
class LinkExcerpts(Task[Blob]):
    pairs: Inbox
    anchors: Blob

    def run(self, store: Store) -> Blob:
        grouped = gather(store, self.pairs).group_by(["node", "other"], use_threads=False)
        pairs = grouped.aggregate([("spans", "sum"), ("rare", "sum")])
        nodes, others = values(pairs["node"]), values(pairs["other"])
        found = load_anchors(store, self.anchors)
        spans, fine = (spans_of(found, fine=kind)[row_of(nodes)] for kind in (False, True))
        needed = np.where(spans, MOST_OVERLAP * spans, _MOST_FINE_OVERLAP * fine)
        share = (values(pairs["spans_sum"]) / (spans + fine)).round(4)
        is_excerpt = values(pairs["rare_sum"]) > needed
        is_templated = (values(pairs["spans_sum"]) > needed) & ~is_excerpt
        tables = [
            edges(nodes[linked], others[linked], kind, share[linked])
            for linked, kind in ((is_excerpt, Kind.EXCERPT), (is_templated, Kind.BOILERPLATE))
        ]
        return store.put_table(span(pa.concat_tables(tables)).edges)
