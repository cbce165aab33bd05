"""Which records a deny list strikes by themselves. Lineage is followed elsewhere."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, to_matrix, values
from raycorpus.config.privacy import Clean
from raycorpus.kernels import frozen
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.denylist import Entry, url_pattern
from raycorpus.stages.relate.names import text_names
from raycorpus.text.minhash import PERMUTATIONS
from raycorpus.text.similarity import find_originals
from raycorpus.text.texts import Texts

# Raising `dedup.threshold` must not let a forgotten text's near copies back in.
STRICTEST_THRESHOLD = 0.8
ENTRIES = pa.schema(
    dict.fromkeys([name for name in Entry.model_fields if name != "format_version"], pa.string())
)


def entries_table(entries: list[Entry]) -> pa.Table:
    return pa.Table.from_pylist([entry.model_dump() for entry in entries], schema=ENTRIES)


def denial_view(texts: Texts) -> pa.Array:
    """Texts as the deny list knows them: masked, whatever a build's own cleaning does."""
    return clean_texts(texts.strings, Clean())[0]


def by_name(entries: pa.Table, records: pa.Table) -> pa.ChunkedArray:
    """Why each record is denied by its `id`, `record_id`, `source`, `url` or missing parents."""
    listed = entries.filter(entries["id"].is_valid())
    why_listed = pc.fill_null(_worded(COPY_OF, listed["copy_of"]), "id")
    plain_ids = pc.binary_join_element_wise(records["source"], records["record_id"], ":")
    found = [why_listed.take(pc.index_in(ids, listed["id"])) for ids in (records["id"], plain_ids)]
    found.insert(
        0, pc.if_else(pc.is_in(records["source"], entries["source"].drop_null()), "source", None)
    )
    for glob in entries["url"].drop_null().to_pylist():
        matches = pc.match_substring_regex(records["url"], url_pattern(glob))
        found.insert(0, pc.if_else(matches, "url", None))
    # A child stays denied after its parent has been erased from the inputs.
    missing = pc.list_flatten(records["unresolved_parents"])
    bare = pc.replace_substring_regex(listed["id"], "^[^:]*:", "", max_replacements=1)
    parent = pc.coalesce(pc.index_in(missing, listed["id"]), pc.index_in(missing, bare))
    rows = values(pc.list_parent_indices(records["unresolved_parents"]).filter(parent.is_valid()))
    parents = _worded(DESCENDANT_OF, listed["id"].take(parent.drop_null()))
    return pc.coalesce(*found, place(parents, rows, len(records)))


def by_text(
    entries: pa.Table, fingerprints: pa.ChunkedArray, sketches: pa.Table, threshold: float
) -> pa.ChunkedArray:
    """For each record, "copy of" the entry whose text it repeats exactly or nearly, or null."""
    same = pc.index_in(text_names(fingerprints), entries["fingerprint"], skip_nulls=True)
    known = entries.filter(entries["sketch"].is_valid())
    denied = np.frombuffer(bytes.fromhex("".join(known["sketch"].to_pylist())), "<u2")
    numbers = [int(digits or "0", 16) for digits in known["numbers"].to_pylist()]
    rows, count = np.flatnonzero(values(sketches["sketch_hash"])), len(known)
    original, _ = find_originals(
        frozen(
            np.vstack(
                [denied.reshape(-1, PERMUTATIONS), to_matrix(sketches["sketch"], np.uint16)[rows]]
            )
        ),
        np.concatenate([np.array(numbers, np.uint64), values(sketches["numbers"])[rows]]),
        np.concatenate([np.zeros(count, bool), values(sketches["short"])[rows]]),
        np.array([0, count + len(rows)]),
        min(threshold, STRICTEST_THRESHOLD),
        np.arange(count + len(rows)) < count,
    )
    original = original[count:]
    near = place(known["id"].take(original[original >= 0]), rows[original >= 0], len(sketches))
    return _worded(COPY_OF, pc.coalesce(entries["id"].take(same), near))


def _worded(relation: str, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(relation, ids, "")
