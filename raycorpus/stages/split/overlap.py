"""Counts the spans of each held-out record that `train` has too, in any number of its records.

Every readable record of `train` counts, kept or not, so that no limit changes the result. So does
every text that an earlier release trained on.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.blocks import block_of, row_of
from raycorpus.stages.split.recall import TRAINED
from raycorpus.text.anchors import WEIGHT

IN_TRAIN = pa.schema({"node": pa.int64(), "spans": pa.int64()})
_ANY_TRAINING_RECORD = -1


@dataclass(frozen=True)
class SendSides(Task[Scattered]):
    held: Inbox
    splits: Blob | None  # none for absent texts
    past: Blob | None  # none if nothing is inherited
    partitions: int

    def run(self, store: Store) -> Scattered:
        anchors, nodes = map(values, gather(store, self.held).columns)
        rows, is_train = row_of(nodes), np.zeros(len(nodes), bool)
        if self.past:
            is_train |= values(store.table(self.past, ["used_in"])[0])[rows] & TRAINED > 0
        if self.splits:
            split = store.table(self.splits, ["split"])[0]
            is_train |= values(pc.equal(split, "train").fill_null(False))[rows]
        trained = values(pc.unique(anchors[is_train] & ~WEIGHT))
        asks = ~is_train & (self.splits is not None)
        sides = {
            "anchor": np.append(trained, anchors[asks]),
            "node": np.append(np.full(len(trained), _ANY_TRAINING_RECORD), nodes[asks]),
        }
        to = spread(sides["anchor"] & ~WEIGHT, self.partitions)
        return scatter(store, pa.table(sides), to, self.partitions)


@dataclass(frozen=True)
class CountOverlap(Task[Scattered]):
    sides: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        anchors, nodes = map(values, gather(store, self.sides).columns)
        asks = nodes != _ANY_TRAINING_RECORD
        found = values(pc.is_in(anchors[asks] & ~WEIGHT, pa.array(anchors[~asks])))
        held, holder = np.unique(nodes[asks][found], return_inverse=True)
        spans = np.bincount(holder, anchors[asks][found] & WEIGHT, len(held)).astype(np.int64)
        return scatter(store, pa.table([held, spans], schema=IN_TRAIN), block_of(held), self.blocks)
