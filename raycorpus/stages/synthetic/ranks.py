"""Ranks the children that pass the limits, and rejects those past their parent's cap."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, place, run_heads, run_starts, to_matrix, values
from raycorpus.config.dedup import Dedup
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, frozen
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.stages.origins import origins_of
from raycorpus.stages.relate.names import partition_of
from raycorpus.text.similarity import find_originals, variants_of

_RANKS = pa.schema({"node": pa.int64(), "rank": pa.int64()})


@dataclass(frozen=True)
class SendCandidates(Task[Scattered]):
    """Sends each child that nothing else rejects to its parents' partitions."""

    block: int
    records: Blob
    fingerprints: Blob
    sketches: Blob
    reasons: Blob
    partitions: int

    def run(self, store: Store) -> Scattered:
        records = store.table(self.records, ["segments", "parent_ids", "unreadable"])
        passed = values(pc.and_(records["segments"].is_null(), records["unreadable"].is_null()))
        passed = passed & ~np.isin(np.arange(len(records)), values(store.table(self.reasons)["at"]))
        documents = np.unique(origins_of(records)[passed])  # one passing piece is enough
        declared = records["parent_ids"].take(documents)
        rows, parents = (
            documents[values(pc.list_parent_indices(declared))],
            pc.list_flatten(declared),
        )
        candidates = (
            store.table(self.sketches)
            .take(rows)
            .append_column("fingerprint", store.table(self.fingerprints)["fingerprint"].take(rows))
            .append_column("parent", parents)
            .append_column("node", [nodes_of(self.block, rows)])
        )
        return scatter(store, candidates, partition_of(parents, self.partitions), self.partitions)


@dataclass(frozen=True)
class RankCandidates(Task[Scattered]):
    """Ranks by fingerprint, which favours neither long answers nor early ones.

    Exact copies share a rank, and near copies come last: deduplication is about to drop both.
    """

    candidates: Inbox
    dedup: Dedup
    blocks: int

    def run(self, store: Store) -> Scattered:
        table = gather(store, self.candidates)
        table = table.sort_by([("parent", "ascending"), ("fingerprint", "ascending")])
        parent = codes(table["parent"])
        is_first = run_starts(parent, codes(table["fingerprint"]))
        parent = parent[is_first]
        order = np.lexsort((self._near_copies(table.filter(is_first), parent), parent))
        rank = np.empty(len(order), np.int64)
        rank[order] = np.arange(len(order)) - run_heads(run_starts(parent[order])) + 1
        nodes = values(table["node"])
        ranks = pa.table([nodes, rank[np.cumsum(is_first) - 1]], schema=_RANKS)
        return scatter(store, ranks, block_of(nodes), self.blocks)

    def _near_copies(self, texts: pa.Table, parent: Array) -> Array:
        rows = np.flatnonzero(values(texts["sketch_hash"]))
        originals, _ = find_originals(
            frozen(to_matrix(texts["sketch"], np.uint16)[rows]),
            variants_of(texts, across_scripts=self.dedup.across_scripts).take(rows),
            np.append(np.flatnonzero(run_starts(parent[rows])), len(rows)),
            self.dedup.threshold,
        )
        return np.isin(np.arange(len(texts)), rows[originals >= 0])


@dataclass(frozen=True)
class ApplyCap(Task[Blob]):
    records: Blob
    ranks: Inbox
    max_children: int | None

    def run(self, store: Store) -> Blob:
        origins = origins_of(store.table(self.records, ["segments"]))
        # A record with several parents must be within each one's cap.
        ranks = gather(store, self.ranks, _RANKS).group_by("node", use_threads=False)
        worst = ranks.aggregate([("rank", "max")])
        rows, rank = row_of(values(worst["node"])), values(worst["rank_max"])
        over = rank > (self.max_children or np.inf)
        failed = reasons(rows[over], "too_many_children", 1.0 * rank[over], self.max_children)
        columns = {
            "child_rank": place(pa.array(rank), rows, len(origins)),
            "children.reasons": rejection_column(failed, len(origins)),
        }
        return store.put_table(pa.table(columns).take(origins))
