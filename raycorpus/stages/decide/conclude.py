"""Brings together all that was decided about a block's records."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import nest, place, values
from raycorpus.engine.shuffle import Inbox, gather
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.release.layout import DENIED
from raycorpus.stages.blocks import row_of
from raycorpus.stages.decide.duplicates import DUPLICATES
from raycorpus.stages.decide.families import LINKS
from raycorpus.stages.decide.reasons import REASONS, SPREADING, reasons
from raycorpus.stages.split.verdict import Overlap, overlap_of


@dataclass(frozen=True)
class Decided:
    decisions: Blob  # the ledger's columns that hold decisions, for each row
    kept: Blob  # row, id, group_id and split of each kept record
    kept_rows: Blob  # the rows alone, which is all that tokenizing depends on
    train_bytes: int
    overlap: Overlap
    own_reasons: Blob  # as given, for `gc`: their details may quote a record


@dataclass(frozen=True)
class Conclude(Task[Decided]):
    records: Blob
    composition: Blob
    relations: Blob
    splits: Blob
    split_verdicts: Blob
    own_reasons: Blob
    spread_reasons: Inbox
    duplicates: Inbox
    links: Inbox
    threshold: float

    def run(self, store: Store) -> Decided:
        relations, splits = store.table(self.relations), store.table(self.splits)
        size = len(relations)
        records = store.table(
            self.records, ["unreadable", "unreadable_detail", "excerpt", "segments"]
        )
        was_cut = values(records["segments"].is_valid())
        unreadable = values(records["unreadable"].is_valid())
        faults = records.filter(unreadable)
        failed = [store.table(self.own_reasons), gather(store, self.spread_reasons, REASONS)]
        rejections = pa.concat_tables(failed)
        at, denies = row_of(values(rejections["at"])), values(pc.equal(rejections["rule"], DENIED))
        denied = np.isin(np.arange(size), at[denies])
        rejections = rejections.filter(denies | ~unreadable[at])
        duplicates = gather(store, self.duplicates, DUPLICATES)
        copies = row_of(values(duplicates["node"]))

        status = np.full(size, "kept", object)
        status[copies] = "duplicate"
        status[row_of(values(rejections["at"]))] = "rejected"
        status[was_cut] = "segmented"
        status[unreadable] = "quarantined"
        every_reason = [
            reasons(
                np.flatnonzero(unreadable), faults["unreadable"], detail=faults["unreadable_detail"]
            ),
            rejections,
            reasons(
                copies,
                duplicates["rule"],
                duplicates["similarity"],
                self.threshold,
                duplicates["detail"],
            ),
        ]
        all_reasons = _withhold_details(pa.concat_tables(every_reason), denied)
        links = gather(store, self.links, LINKS)
        decisions = {
            "id": relations["id"],
            "record_id": relations["record_id"],
            "status": pa.array(status, pa.string()),
            "reasons": _per_row(all_reasons, size),
            "duplicate_of": place(duplicates["duplicate_of"], copies, size),
            "similarity": place(duplicates["similarity"], copies, size),
            "parent_ids": _parent_ids(links, relations["unresolved_parents"]),
            "unresolved_parents": relations["unresolved_parents"],
            "links": _per_row(links, size),
            "group_id": splits["group_id"],
            "split": splits["split"],
            "split_basis": splits["split_basis"],
            "excerpt": pc.if_else(denied, None, records["excerpt"]),
        }
        rows = np.flatnonzero(status == "kept")
        kept = (
            splits.drop_columns("split_basis")
            .append_column("id", relations["id"])
            .take(rows)
            .append_column("row", [rows])
        )
        training = rows[values(pc.equal(kept["split"], "train"))]
        return Decided(
            store.put_table(pa.table(decisions)),
            store.put_table(kept),
            store.put_table(pa.table({"row": rows})),
            int(values(store.table(self.composition, ["bytes"])["bytes"])[training].sum()),
            overlap_of(store.table(self.split_verdicts).take(np.setdiff1d(rows, training))),
            self.own_reasons,
        )


def _withhold_details(found: pa.Table, denied: Array) -> pa.Table:
    """A detail may quote its record. Those of a few rules are known only to name other things."""
    quotes = ~values(pc.is_in(found["rule"], pa.array([*SPREADING, "language", "license"])))
    detail = pc.if_else(quotes & denied[row_of(values(found["at"]))], None, found["detail"])
    return found.set_column(REASONS.get_field_index("detail"), "detail", detail)


def _per_row(table: pa.Table, size: int) -> pa.Array:
    """A list of structs for each row of the block. The table's first column says which row."""
    rows: Array = row_of(values(table[0]))
    return nest(table.remove_column(0).to_struct_array(), rows, size)


def _parent_ids(links: pa.Table, unresolved: pa.ChunkedArray) -> pa.Array:
    """The ids of a record's parents, then any that match no record, as they were declared."""
    parents = links.filter(pc.equal(links["kind"], "parent"))
    ids = pa.chunked_array(parents["id"].chunks + pc.list_flatten(unresolved).chunks, pa.string())
    rows = [row_of(values(parents["node"])), values(pc.list_parent_indices(unresolved))]
    return nest(ids, np.concatenate(rows), len(unresolved))
