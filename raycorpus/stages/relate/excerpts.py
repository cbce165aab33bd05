"""Links a text to each one that holds over half of its spans, such as an excerpt to its source.

Anchors meet in a shuffle. Those that several records hold go back to their blocks as well, for
`split/overlap.py`.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raycorpus.arrays import offsets_of, run_starts, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, frozen, kernel
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.measure.matching import load_anchors
from raycorpus.stages.relate.edges import Kind, edges, span
from raycorpus.stages.relate.repeats import repeated
from raycorpus.text.anchors import WEIGHT, spans_of

SENT_PER_STORED_BYTE = 2
MOST_OVERLAP = 0.5  # of a text's spans
HELD = pa.schema({"anchor": pa.uint64(), "node": pa.int64()})
# What more records hold is boilerplate. It says nothing of where any one of them came from.
_MOST_HOLDERS = 16


@dataclass(frozen=True)
class SendAnchors(Task[Scattered]):
    block: int
    anchors: Blob
    records: Blob | None  # none for texts that only an earlier release has
    partitions: int

    def run(self, store: Store) -> Scattered:
        found = load_anchors(store, self.anchors)
        counts, sent = found.lengths(), found.items
        if self.records:  # a cut document is released as its pieces, and they speak for it
            is_whole = values(store.table(self.records, ["segments"])[0].is_null())
            if not is_whole.all():
                counts, sent = counts * is_whole, sent[np.repeat(is_whole, counts)]
        nodes = np.repeat(nodes_of(self.block, np.arange(len(counts))), counts)
        to = spread(sent & ~WEIGHT, self.partitions)
        return scatter(store, pa.table([sent, nodes], schema=HELD), to, self.partitions)


@dataclass(frozen=True)
class Shared:
    """Both go to their records' blocks."""

    held: Scattered  # each anchor that another record holds too
    pairs: Scattered  # how many spans of `node` are in `other`


@dataclass(frozen=True)
class MatchAnchors(Task[Shared]):
    held: Inbox
    blocks: int

    def run(self, store: Store) -> Shared:
        table = gather(store, self.held)
        anchors, nodes = (column.to_numpy() for column in table.columns)
        rows, heads = repeated(anchors & ~WEIGHT)
        anchors, nodes = anchors[rows], nodes[rows]
        # Rows arrive in the order of their nodes, so each record's are together.
        starts = run_starts(nodes)
        holder, distinct = np.cumsum(starts) - 1, nodes[starts]
        order = np.argsort(heads, kind="stable")
        is_new = run_starts(heads[order])
        anchor = np.empty(len(order), np.int64)
        anchor[order] = np.cumsum(is_new) - 1
        listed = order[run_starts(heads[order], holder[order])]
        bounds = offsets_of(np.bincount(anchor[listed]))
        weights = (anchors & WEIGHT).astype(np.int64)
        one, other, spans = _count_pairs(holder, anchor, weights, holder[listed], frozen(bounds)).T
        pairs = pa.table({"node": distinct[one], "other": distinct[other], "spans": spans})
        held = pa.table([anchors, nodes], schema=HELD).filter(np.diff(bounds)[anchor] > 1)
        return Shared(
            *(scatter(store, t, block_of(values(t["node"])), self.blocks) for t in (held, pairs))
        )


@kernel
def _count_pairs(
    holder: Array, anchor: Array, weights: Array, holders: Array, bounds: Array
) -> Array:
    """Rows of a holder, another, and the weight of the first one's anchors that both hold."""
    found, met = [0][:0], [0][:0]
    sums = np.zeros(len(holder), np.int64)
    for row in range(len(holder)):
        others = holders[bounds[anchor[row]] : bounds[anchor[row] + 1]]
        for other in others[: len(others) * (len(others) <= _MOST_HOLDERS)]:
            if other != holder[row]:
                if not sums[other]:
                    met.append(other)
                sums[other] += weights[row]
        if row + 1 == len(holder) or holder[row + 1] != holder[row]:
            for other in met:
                found.extend([holder[row], other, sums[other]])
                sums[other] = 0
            met.clear()
    return np.array(found).reshape(-1, 3)


@dataclass(frozen=True)
class LinkExcerpts(Task[Blob]):
    pairs: Inbox
    anchors: Blob

    def run(self, store: Store) -> Blob:
        grouped = gather(store, self.pairs).group_by(["node", "other"], use_threads=False)
        pairs = grouped.aggregate([("spans", "sum")]).sort_by("other").sort_by("node")
        nodes, others = values(pairs["node"]), values(pairs["other"])
        spans = spans_of(load_anchors(store, self.anchors))
        share = values(pairs["spans_sum"]) / spans[row_of(nodes)]
        most = share > MOST_OVERLAP
        found = edges(nodes[most], others[most], Kind.EXCERPT, share[most].round(4))
        return store.put_table(span(found).edges)
