"""Brings the children of each parent together, to count and rank them, and writes the columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from raycorpus.arrays import codes, place, run_heads, run_starts, values
from raycorpus.config.curation import carried
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.stages.origins import origins_of
from raycorpus.stages.relate.names import partition_of
from raycorpus.stages.synthetic.verify import Verified
from raycorpus.text.columns import count, label, number, ratio

COLUMNS = {
    "generator": label("the model that generated the record"),
    "prompt_version": label("the version of the prompt that it was given"),
    "verified": count("1 if the record passed every check, 0 if it failed one"),
    "parent_children": count("readable records of this source that have the same parent"),
    "parent_pass_rate": number("children of the record's parent that passed, of those checked"),
    "child_rank": count("the text's place, from 1, among its parent's distinct passing children"),
}
_STANDINGS = pa.schema(dict.fromkeys(("node", "children", "checked", "passed", "rank"), pa.int64()))


@dataclass(frozen=True)
class SendChildren(Task[Scattered]):
    block: int
    texts: Blob
    records: Blob
    verified: Verified
    partitions: int

    def run(self, store: Store) -> Scattered:
        verdicts = store.table(self.verified.verdicts)[0]
        texts = store.table(self.texts)[0][: len(verdicts)]
        declared = store.table(self.records, ["parent_ids"])[0][: len(verdicts)]
        declared = pc.if_else(texts.is_valid(), declared, None)
        rows, parents = values(pc.list_parent_indices(declared)), pc.list_flatten(declared)
        digests = [xxhash.xxh3_64_intdigest(text.as_buffer() or b"") for text in texts]
        children = {
            "node": nodes_of(self.block, rows),
            "parent": parents,
            "text": np.array(digests, np.uint64)[rows],
            "verified": verdicts.take(rows),
            "failed": np.isin(rows, values(store.table(self.verified.reasons)["at"])),
        }
        to = partition_of(parents, self.partitions)
        return scatter(store, pa.table(children), to, self.partitions)


@dataclass(frozen=True)
class RankChildren(Task[Scattered]):
    """Ranks by a hash of the text, which favours neither long answers nor early ones."""

    children: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        table = gather(store, self.children)
        parent, verified = codes(table["parent"]), values(table["verified"].fill_null(-1))
        nodes, text = values(table["node"]), values(table["text"])
        order = np.flatnonzero(~values(table["failed"]))
        order = order[np.lexsort((text[order], parent[order]))]
        distinct = np.cumsum(run_starts(parent[order], text[order]))
        rank = np.zeros(len(table), np.int64)
        rank[order] = distinct - distinct[run_heads(run_starts(parent[order]))] + 1
        weights = (None, verified >= 0, verified == 1)
        totals = (np.bincount(parent, weight).astype(np.int64)[parent] for weight in weights)
        standings = pa.table([nodes, *totals, rank], schema=_STANDINGS)
        return scatter(store, standings, block_of(nodes), self.blocks)


@dataclass(frozen=True)
class DescribeRecords(Task[Blob]):
    records: Blob
    upstream: Blob
    verified: Verified
    standings: Inbox
    labels: dict[str, tuple[list[str], str | None]]  # the paths of each, and its default
    max_children: int | None

    def quoting(self) -> list[Blob]:
        return [self.verified.reasons]

    def run(self, store: Store) -> Blob:
        verdicts, upstream = store.table(self.verified.verdicts)[0], store.table(self.upstream)
        size, standings = len(verdicts), gather(store, self.standings, _STANDINGS)
        columns = {
            name: pc.coalesce(*(upstream[carried(path)] for path in paths), pa.scalar(own, "str"))
            for name, (paths, own) in self.labels.items()
        }
        # A record with several parents pools their pass rates, and must be within each one's cap.
        wanted = [("children", "max"), ("checked", "sum"), ("passed", "sum"), ("rank", "max")]
        pooled = standings.group_by("node", use_threads=False).aggregate(wanted)
        rows, rank = row_of(values(pooled["node"])), values(pooled["rank_max"])
        rate = ratio(values(pooled["passed_sum"]), values(pooled["checked_sum"]))
        failed = [store.table(self.verified.reasons)]
        if self.max_children:
            over = rank > self.max_children
            value = rank[over].astype(float)
            failed.append(reasons(rows[over], "too_many_children", value, self.max_children))
        figures = {
            "verified": verdicts,
            "parent_children": place(pooled["children_max"], rows, size),
            "parent_pass_rate": place(rate, rows, size),
            "child_rank": place(pa.array(rank, mask=rank == 0), rows, size),
            "synthetic.reasons": rejection_column(pa.concat_tables(failed), size),
        }
        origins = origins_of(store.table(self.records, ["segments"]))
        return store.put_table(pa.table(columns | {k: v.take(origins) for k, v in figures.items()}))
