"""Extends denials along what one release's ledger records: parents, and dropped copies."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.kernels import Array
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF, has_reason
from raycorpus.stages.deny.lookup import rows_in
from raycorpus.stages.deny.matches import Matches, Reach
from raycorpus.stages.origins import origins_of
from raycorpus.takedown.blocks import LedgerBlock


def follow_lineage(blocks: list[LedgerBlock], found: dict[LedgerBlock, Matches]) -> None:
    """Each round reads a few columns of the ledger, and goes one generation further."""
    followed: dict[LedgerBlock, Array] = {}
    while fresh := [t for b in blocks if b in found and len(t := _fresh(b, found[b], followed))]:
        denied = pa.concat_tables(fresh)
        originals = denied.filter(denied["is_original"])
        for block in blocks:
            own = found.get(block) or Matches(block.rows)
            if (own.reach < Reach.NEAR_COPIES).any():
                _extend(block, own, denied, originals)
            if own.reach.any():
                found[block] = own


def _fresh(block: LedgerBlock, found: Matches, followed: dict[LedgerBlock, Array]) -> pa.Table:
    rows = np.flatnonzero(found.reach > followed.get(block, 0))
    followed[block] = found.reach.copy()
    if not len(rows):
        return pa.table({})
    table, reach = block.ledger(["id", "duplicate_of", "reasons"]), found.reach[rows]
    is_named = (reach == Reach.EXACT_COPIES) & ~found.has_relation(rows, COPY_OF)
    columns = {
        "id": table["id"].take(rows),
        "copies": _kept_copies(table).take(rows),
        "reach": reach,
        "is_original": is_named | (reach == Reach.NEAR_COPIES),
        "request": pa.array(found.request[rows], pa.string()),
    }
    return pa.table(columns)


def _kept_copies(table: pa.Table) -> pa.ChunkedArray:
    is_copy = has_reason(table, "exact_duplicate") | has_reason(table, "near_duplicate")
    return pc.if_else(is_copy, table["duplicate_of"], None)


def _extend(block: LedgerBlock, found: Matches, denied: pa.Table, originals: pa.Table) -> None:
    table = block.ledger(["id", "parent_ids", "segments", "duplicate_of", "reasons"])
    children, named = _parents(table)
    at = rows_in(named, denied["id"])
    parents = denied.take(at[at >= 0])
    is_unsure = values(parents["reach"]) == Reach.RECORD
    reach = np.where(is_unsure, Reach.RECORD, Reach.NEAR_COPIES)
    found.add(children[at >= 0], reach, DESCENDANT_OF, parents["id"], parents["request"])
    # The ledger still knows a duplicate and its kept copy when their texts are lost.
    for wanted, listed in ((_kept_copies(table), "id"), (table["id"], "copies")):
        at = rows_in(wanted, originals[listed])
        own = originals.take(at[at >= 0])
        found.add(np.flatnonzero(at >= 0), Reach.EXACT_COPIES, COPY_OF, own["id"], own["request"])


def _parents(table: pa.Table) -> tuple[Array, pa.Array]:
    """Rows, each with the id of a parent. Raycorpus 0.1.0 tied a segment to every document with
    its document's upstream id, so a segment's parent is taken from the order of the rows."""
    documents = origins_of(table)
    is_segment = documents != np.arange(len(table))
    rows = values(pc.list_parent_indices(table["parent_ids"]))
    declared = pc.list_flatten(table["parent_ids"]).filter(~is_segment[rows])
    ids = [single(declared), single(table["id"].take(documents[is_segment]))]
    return np.append(rows[~is_segment[rows]], np.flatnonzero(is_segment)), pa.concat_arrays(ids)
