"""Gives each group the split that its texts had before, and settles those that had both sides.

A text is *used* once a release has kept it. A family that holds a trained text is never evaluated
on. A family that holds a held-out text adds nothing to `train`. Where one group has both kinds, it
takes the side that leaves out fewer records.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.release.layout import SPLITS
from raycorpus.stages.blocks import block_of, nodes_of, row_of
from raycorpus.stages.relate.groups import MEMBERSHIPS
from raycorpus.stages.split.recall import HELD_OUT, PAST, TRAINED
from raycorpus.text.fingerprint import BLANK

_SETTLED = pa.schema(
    {
        "node": pa.int64(),
        "rank": pa.int8(),  # in `SPLITS`, or -1 for a group with no past
        "merged": pa.bool_(),
        "by_minimum": pa.bool_(),
        "crosses": pa.bool_(),
    }
)
_MOST_PROTECTED = np.array([-1, 0, 1, 1, 2, 2, 2, 2], np.int8)  # the rank, for each set of splits


def settle(members: pa.Table, is_record: Array) -> pa.Table:
    """`members` has whole groups, as `MEMBERSHIPS` and `PAST`. Absent texts are not records."""
    groups, families = (
        np.unique(values(pc.coalesce(members[name], members["node"])), return_inverse=True)[1]
        for name in ("group", "family")
    )

    def pooled(name: str, sets: Array) -> Array:
        found = np.zeros(len(members), np.uint8)
        np.bitwise_or.at(found, sets, values(members[name]).astype(np.uint8))
        own: Array = found[sets]
        return own

    used, kin = pooled("used_in", groups), pooled("used_in", families)
    out_if_held = kin & TRAINED > 0
    out_if_trained = (kin & HELD_OUT > 0) & (values(members["used_in"]) & TRAINED == 0)
    held_cost, train_cost = (
        np.bincount(groups, out & is_record)[groups] for out in (out_if_held, out_if_trained)
    )
    # Each kind of evidence counts only where there is no better.
    drawn = pooled("drawn", groups)
    rank = _MOST_PROTECTED[np.where(used, used, np.where(drawn, drawn, pooled("by_id", groups)))]
    rank[(used & TRAINED > 0) & (train_cost < held_cost)] = 0
    columns = [
        members["node"],
        rank,
        np.bitwise_count(used) > 1,
        pooled("by_minimum", groups) > 0,
        np.where(rank > 0, out_if_held, out_if_trained),
    ]
    return pa.table(columns, schema=_SETTLED).filter(is_record)


def _with_past(members: pa.Table, past: pa.Table) -> pa.Table:
    """What an absent text's table lacks of `PAST` is zero."""
    rows = row_of(values(members["node"]))
    for field in PAST:
        own = values(past[field.name])[rows] if field.name in past.column_names else rows * 0
        members = members.append_column(field, pa.array(own).cast(field.type))
    return members


@dataclass(frozen=True)
class SendMembers(Task[Scattered]):
    memberships: Inbox
    past: Blob
    partitions: int

    def run(self, store: Store) -> Scattered:
        members = _with_past(gather(store, self.memberships), store.table(self.past))
        return scatter(
            store, members, spread(values(members["group"]), self.partitions), self.partitions
        )


@dataclass(frozen=True)
class SettleGroups(Task[Scattered]):
    members: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        members = gather(store, self.members)
        settled = settle(members, block_of(values(members["node"])) < self.blocks)
        return scatter(store, settled, block_of(values(settled["node"])), self.blocks)


@dataclass(frozen=True)
class Inherited:
    splits: Blob
    standing: Blob  # for each row: whether it `crosses` and `has_past`, and its `seniority`


@dataclass(frozen=True)
class Inherit(Task[Inherited]):
    splits: Blob
    past: Blob
    settled: Inbox  # of its linked records; each of the others is a group by itself
    keeps_basis: bool  # where the split is what it would be anyway

    def run(self, store: Store) -> Inherited:
        drawn, past = store.table(self.splits), store.table(self.past)
        linked, size = gather(store, self.settled, _SETTLED), len(drawn)
        alone = nodes_of(0, np.delete(np.arange(size), row_of(values(linked["node"]))))
        unlinked = pa.table([alone, *[pa.nulls(len(alone))] * 2], schema=MEMBERSHIPS)
        settled = pa.concat_tables(
            [linked, settle(_with_past(unlinked, past), np.ones(len(alone), bool))]
        )
        settled = settled.take(np.argsort(row_of(values(settled["node"]))))
        # Blank texts share their group's id without being linked, so they must share its draw.
        has_past = values(pc.not_equal(drawn["group_id"], BLANK).fill_null(False))
        has_past &= values(settled["rank"]) >= 0
        rows = np.flatnonzero(has_past)
        inherited = pa.array(SPLITS).take(values(settled["rank"])[rows])
        split = pc.coalesce(place(inherited, rows, size), drawn["split"])
        basis = pc.if_else(has_past, "inherited", drawn["split_basis"])
        if self.keeps_basis:
            basis = pc.if_else(pc.equal(split, drawn["split"]), "hash", basis)
            basis = pc.if_else(has_past & values(settled["by_minimum"]), "minimum", basis)
        basis = pc.if_else(has_past & values(settled["merged"]), "merged", basis)
        splits = {"group_id": drawn["group_id"], "split": split, "split_basis": basis}
        standing = {
            "crosses": has_past & values(settled["crosses"]),
            "seniority": past["seniority"],
            "has_past": has_past,
        }
        return Inherited(store.put_table(pa.table(splits)), store.put_table(pa.table(standing)))
