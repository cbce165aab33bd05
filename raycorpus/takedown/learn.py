"""Follows a denial through every release, and gathers the entries that make it last."""

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.engine.store import Store
from raycorpus.release.folder import ReleaseFolder
from raycorpus.stages.deny.lookup import positions_in
from raycorpus.takedown.affected import STRUCK, find_struck


def follow(
    releases: list[ReleaseFolder], store: Store, entries: pa.Table, *, read_inputs: bool = False
) -> tuple[list[pa.Table], pa.Table]:
    """What `entries` strike in each release, and the further entries learned from those records."""
    known, struck = entries, [STRUCK.empty_table()] * len(releases)
    while True:
        size = len(known)
        for i, release in enumerate(releases):
            found = find_struck(release, store, known, read_inputs=read_inputs)
            is_new = positions_in(found["id"], struck[i]["id"]).is_null()
            struck[i] = pa.concat_tables([struck[i], found.filter(is_new)])
        # Texts that were found come first, so that a lost one adds no poorer entry beside them.
        for is_lost in (False, True):
            for found in struck:
                own = found["entry"].filter(pc.equal(found["is_lost"], is_lost)).combine_chunks()
                learned = unlisted(pa.Table.from_struct_array(own), known, any_text=is_lost)
                known = pa.concat_tables([known, learned])
        # What one release reveals, such as a copy's id, may be all that another holds.
        if len(known) == size or len(releases) == 1:
            return struck, known.slice(len(entries))


def unlisted(entries: pa.Table, listed: pa.Table, *, any_text: bool = False) -> pa.Table:
    """The entries that say more than `listed`. With `any_text`, one text of an id is enough."""
    alike = listed.filter(positions_in(_names(listed), _names(entries)).is_valid())
    said = pa.chunked_array([c for claims in _claims(alike) for c in claims.chunks], pa.string())
    strongest = pc.coalesce(*_claims(entries)[2 if any_text else 0 :])
    return entries.filter(positions_in(strongest, said).is_null())


def _names(entries: pa.Table) -> pa.ChunkedArray:
    kinds = ("id", "url", "source")
    return pc.coalesce(*(pc.binary_join_element_wise(k, entries[k], " ") for k in kinds))


def _claims(entries: pa.Table) -> list[pa.ChunkedArray]:
    """What each entry may say, strongest first: a text's sketch, that text, some text, a name."""
    names = _names(entries)
    texts = pc.binary_join_element_wise(entries["fingerprint"], names, " ")
    return [
        pc.if_else(entries["sketch"].is_valid(), pc.binary_join_element_wise("~", texts, ""), None),
        texts,
        pc.if_else(texts.is_valid(), pc.binary_join_element_wise("*", names, ""), None),
        names,
    ]
