"""Counts the spans of each held-out text that `train` has too, in any number of its records.

Every readable record of `train` counts, kept or not, so that no limit changes the result. So does
every text that an earlier release trained on. A text that was evaluated on earlier is *defended*:
where new records would take its count over the limit, it is they that are left out.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.stages.blocks import block_of, row_of
from raycorpus.stages.measure.matching import load_anchors
from raycorpus.stages.relate.excerpts import MOST_OVERLAP
from raycorpus.stages.split.recall import HELD_OUT, TRAINED
from raycorpus.text.anchors import WEIGHT, spans_of

# Of the `spans` in train, the `avoidable` ones are only in new records, and are no boilerplate.
_IN_TRAIN = pa.schema({"node": pa.int64(), "spans": pa.int64(), "avoidable": pa.int64()})
REPEATERS = pa.schema({"node": pa.int64()})
_HELD_OUT, _NEW_IN_TRAIN, _IN_TRAIN_FOR_GOOD = range(3)


@dataclass(frozen=True)
class SendSides(Task[Scattered]):
    held: Inbox
    splits: Blob | None  # none for absent texts
    past: Blob | None  # none if nothing is inherited
    partitions: int

    def run(self, store: Store) -> Scattered:
        anchors, nodes, is_boilerplate = map(values, gather(store, self.held).columns)
        rows, side = row_of(nodes), np.full(len(nodes), _HELD_OUT, np.int8)
        if self.splits:
            is_train = values(pc.equal(store.table(self.splits)["split"], "train").fill_null(False))
            can_go = ~is_boilerplate & (self.past is not None)
            side[is_train[rows]] = np.where(can_go, _NEW_IN_TRAIN, _IN_TRAIN_FOR_GOOD)[
                is_train[rows]
            ]
        if self.past:
            used_in = values(store.table(self.past, ["used_in"])[0])[rows]
            side[used_in & HELD_OUT > 0] = _HELD_OUT
            side[used_in & TRAINED > 0] = _IN_TRAIN_FOR_GOOD
        # Which records hold those does not matter, and a footer would swamp its partition.
        named = side != _IN_TRAIN_FOR_GOOD
        trained = values(pc.unique(anchors[~named] & ~WEIGHT))
        sides = {
            "anchor": np.append(anchors[named], trained),
            "node": np.append(nodes[named], np.full(len(trained), -1)),
            "side": np.append(side[named], np.full(len(trained), _IN_TRAIN_FOR_GOOD, np.int8)),
        }
        to = spread(sides["anchor"] & ~WEIGHT, self.partitions)
        return scatter(store, pa.table(sides), to, self.partitions)


def _among(anchors: Array, others: Array) -> Array:
    return values(pc.is_in(anchors & ~WEIGHT, pa.array(others & ~WEIGHT)))


@dataclass(frozen=True)
class CountOverlap(Task[Scattered]):
    sides: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        anchors, nodes, side = map(values, gather(store, self.sides).columns)
        asked, nodes = anchors[side == _HELD_OUT], nodes[side == _HELD_OUT]
        found = _among(asked, anchors[side != _HELD_OUT])
        asked, (held, holder) = asked[found], np.unique(nodes[found], return_inverse=True)
        avoidable = ~_among(asked, anchors[side == _IN_TRAIN_FOR_GOOD])
        weights = asked & WEIGHT
        sums = (
            np.bincount(holder, w, len(held)).astype(np.int64)
            for w in (weights, weights * avoidable)
        )
        return scatter(
            store, pa.table([held, *sums], schema=_IN_TRAIN), block_of(held), self.blocks
        )


def spans_in_train(
    store: Store, counted: Inbox, spans: Array, past: Blob | None
) -> tuple[Array, Array]:
    """For each row: its count once the repeaters are left out, and whether it is defended."""
    nodes, *counts = map(values, gather(store, counted, _IN_TRAIN).columns)
    total, avoidable = (np.bincount(row_of(nodes), c, len(spans)).astype(np.int64) for c in counts)
    is_defended = (total > MOST_OVERLAP * spans) & (total - avoidable <= MOST_OVERLAP * spans)
    is_defended &= values(store.table(past, ["used_in"])[0]) & HELD_OUT > 0 if past else False
    return total - avoidable * is_defended, is_defended


@dataclass(frozen=True)
class SendDefended(Task[Scattered]):
    held: Inbox
    counted: Inbox
    anchors: Blob
    past: Blob
    partitions: int

    def run(self, store: Store) -> Scattered:
        spans = spans_of(load_anchors(store, self.anchors))
        _, is_defended = spans_in_train(store, self.counted, spans, self.past)
        held = gather(store, self.held)
        held = held.filter(is_defended[row_of(values(held["node"]))]).select(["anchor"])
        to = spread(values(held["anchor"]) & ~WEIGHT, self.partitions)
        return scatter(store, held, to, self.partitions)


@dataclass(frozen=True)
class FindRepeaters(Task[Scattered]):
    """The new training records that hold an avoidable span of a defended text."""

    sides: Inbox
    defended: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        anchors, nodes, side = map(values, gather(store, self.sides).columns)
        defended = values(gather(store, self.defended)["anchor"])
        defended = defended[~_among(defended, anchors[side == _IN_TRAIN_FOR_GOOD])]
        found = np.unique(nodes[(side == _NEW_IN_TRAIN) & _among(anchors, defended)])
        return scatter(store, pa.table([found], schema=REPEATERS), block_of(found), self.blocks)
