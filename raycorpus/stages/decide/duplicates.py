"""Chooses which copies are dropped.

Grouping is transitive but deletion is not: a record is dropped only in favour of kept text that it
is itself similar to.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.stages.decide.members import Members

DUPLICATES = pa.schema(
    {
        "node": pa.int64(),
        "duplicate_of": pa.string(),
        "similarity": pa.float64(),
        "rule": pa.string(),
        "detail": pa.string(),
    }
)


def duplicates(members: Members, passed: Array, document: Array) -> pa.Table:
    """The dropped ones of the rows that `passed`. `document` is each row's uncut record."""
    rival, likeness = _rivals(members, passed, document)
    yields = passed & (rival[document] >= 0)
    original, similarity = members.originals(np.flatnonzero(passed & ~yields))
    direct = _copies(members, original, similarity)
    if not yields.any():
        return direct

    kept = passed & ~yields & (original < 0)
    twin, closeness = members.originals(np.flatnonzero(kept | yields), kept)
    # Pieces that were cut at other places have no twin. Their rival's first piece stands for them.
    first = np.full(len(passed), np.iinfo(np.int64).max)
    np.minimum.at(first, document[passed], members.nodes[passed])
    rows = np.flatnonzero(yields & (twin < 0))
    rivals = rival[document[rows]]
    stand_in = members.positions(pa.array(first[rivals]))
    as_wholes = [
        members.nodes[rows],
        members.ids.take(np.where(kept[stand_in], stand_in, original[stand_in])),
        likeness[document[rows]],
        pa.repeat("duplicate_document", len(rows)),
        pc.binary_join_element_wise("the whole document copies ", members.ids.take(rivals), ""),
    ]
    return pa.concat_tables(
        [direct, _copies(members, twin, closeness), pa.table(as_wholes, schema=DUPLICATES)]
    )


def _rivals(members: Members, passed: Array, document: Array) -> tuple[Array, Array]:
    """For each document, the one that it copies (or -1) where either was cut, and how similar.

    Cutting would otherwise hide copies, since one more paragraph moves every later cut. A cut
    document takes part if its pieces that passed hold enough of it to be similar to it.
    """
    chars, is_piece = values(members.table["chars"]), document != np.arange(len(document))
    held = np.bincount(document, chars * (passed & is_piece), len(document))
    cut = (held > 0) & (held >= members.threshold * chars)
    if not cut.any():
        return np.full(len(cut), -1), np.ones(len(cut))
    rival, likeness = members.originals(np.flatnonzero(cut | (passed & ~is_piece)))
    return np.where(cut | cut[rival], rival, -1), likeness


def _copies(members: Members, original: Array, similarity: Array) -> pa.Table:
    rows = np.flatnonzero(original >= 0)
    exact = members.text[rows] == members.text[original[rows]]
    columns = [
        members.nodes[rows],
        members.ids.take(original[rows]),
        similarity[rows],
        pc.if_else(exact, "exact_duplicate", "near_duplicate"),
        pa.nulls(len(rows), pa.string()),
    ]
    return pa.table(columns, schema=DUPLICATES)
