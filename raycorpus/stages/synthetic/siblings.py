"""Brings the children of each parent together, to count them, and writes the columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, place, values
from raycorpus.config.curation import carried
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.blocks import block_of, nodes_of, row_of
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
    "child_rank": count("the text's place, from 1, among its parent's children that pass"),
}
_STANDINGS = pa.schema(dict.fromkeys(("node", "children", "checked", "passed"), pa.int64()))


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
        children = {
            "node": nodes_of(self.block, rows),
            "parent": parents,
            "verified": verdicts.take(rows),
        }
        to = partition_of(parents, self.partitions)
        return scatter(store, pa.table(children), to, self.partitions)


@dataclass(frozen=True)
class CountChildren(Task[Scattered]):
    children: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        table = gather(store, self.children)
        parent, verified = codes(table["parent"]), values(table["verified"].fill_null(-1))
        nodes = values(table["node"])
        weights = (None, verified >= 0, verified == 1)
        totals = (np.bincount(parent, weight).astype(np.int64)[parent] for weight in weights)
        standings = pa.table([nodes, *totals], schema=_STANDINGS)
        return scatter(store, standings, block_of(nodes), self.blocks)


@dataclass(frozen=True)
class DescribeRecords(Task[Blob]):
    records: Blob
    upstream: Blob
    verified: Verified
    standings: Inbox
    labels: dict[str, tuple[list[str], str | None]]  # the paths of each, and its default

    def quoting(self) -> list[Blob]:
        return [self.verified.reasons]

    def run(self, store: Store) -> Blob:
        verdicts, upstream = store.table(self.verified.verdicts)[0], store.table(self.upstream)
        size, standings = len(verdicts), gather(store, self.standings, _STANDINGS)
        columns = {
            name: pc.coalesce(*(upstream[carried(path)] for path in paths), pa.scalar(own, "str"))
            for name, (paths, own) in self.labels.items()
        }
        # A record with several parents pools their pass rates.
        wanted = [("children", "max"), ("checked", "sum"), ("passed", "sum")]
        pooled = standings.group_by("node", use_threads=False).aggregate(wanted)
        rows = row_of(values(pooled["node"]))
        rate = ratio(values(pooled["passed_sum"]), values(pooled["checked_sum"]))
        figures = {
            "verified": verdicts,
            "parent_children": place(pooled["children_max"], rows, size),
            "parent_pass_rate": place(rate, rows, size),
            "synthetic.reasons": rejection_column(store.table(self.verified.reasons), size),
        }
        origins = origins_of(store.table(self.records, ["segments"]))
        return store.put_table(pa.table(columns | {k: v.take(origins) for k, v in figures.items()}))
