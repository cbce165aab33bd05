"""Tells each record of a block whether it must be left out to keep the splits apart."""

from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.engine.shuffle import Inbox, gather
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import CROSSING, TRAIN_OVERLAP
from raycorpus.stages.blocks import row_of
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.measure.matching import load_anchors
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.stages.relate.excerpts import MOST_OVERLAP
from raycorpus.stages.split.overlap import REPEATERS, spans_in_train
from raycorpus.text.anchors import spans_of

# A user's column has no dot in its name, so none can take the place of these.
SPANS, SPANS_IN_TRAIN, SENIORITY = "split.spans", "split.spans_in_train", "split.seniority"
_WAS_HELD_OUT = "its group is in train, but an earlier release had it or a relative held out"
_REPEATS = "with other new records, it repeats most of a text that an earlier release held out"
_WAS_TRAINED = "its group is held out, but an earlier release had it or a relative in train"


@dataclass(frozen=True)
class JudgeSplits(Task[Blob]):
    anchors: Blob
    in_train: Inbox
    repeaters: Inbox
    splits: Blob
    past: Blob | None  # both are none if nothing is inherited
    standing: Blob | None

    def run(self, store: Store) -> Blob:
        spans = spans_of(load_anchors(store, self.anchors))
        in_train, _ = spans_in_train(store, self.in_train, spans, self.past)
        rows = np.flatnonzero(in_train > MOST_OVERLAP * spans)
        share = np.ceil(in_train[rows] / spans[rows] * 1e4) / 1e4  # up, to stay above the limit
        found = [reasons(rows, TRAIN_OVERLAP, share, MOST_OVERLAP)]
        seniority = np.zeros(len(spans), np.uint8)
        if self.standing:
            standing = store.table(self.standing)
            rows, seniority = np.flatnonzero(standing["crosses"]), values(standing["seniority"])
            is_train = pc.equal(store.table(self.splits, ["split"])[0].take(rows), "train")
            detail = pc.if_else(is_train, _WAS_HELD_OUT, _WAS_TRAINED)
            found.append(reasons(rows, CROSSING, detail=detail))
            repeaters = row_of(values(gather(store, self.repeaters, REPEATERS)["node"]))
            found.append(reasons(np.setdiff1d(repeaters, rows), CROSSING, detail=_REPEATS))
        columns = {SPANS: spans, SPANS_IN_TRAIN: in_train, SENIORITY: seniority}
        columns["split.reasons"] = rejection_column(pa.concat_tables(found), len(spans))
        return store.put_table(pa.table(columns))


@dataclass(frozen=True)
class Overlap:
    """What `train` still has of some kept held-out records, at most."""

    records: int
    spans: int
    spans_in_train: int
    records_with_any: int
    records_with_a_tenth: int


def overlap_of(verdicts: pa.Table) -> Overlap:
    spans, in_train = values(verdicts[SPANS]), values(verdicts[SPANS_IN_TRAIN])
    counts = (spans, in_train, in_train > 0, 10 * in_train > spans)
    return Overlap(len(verdicts), *(int(count.sum()) for count in counts))


def total_overlap(parts: list[Overlap]) -> dict[str, int]:
    """As `release.json` has it."""
    return {f.name: sum(getattr(part, f.name) for part in parts) for f in fields(Overlap)}
