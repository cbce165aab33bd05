"""Which records of an existing release a deny list reaches."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.engine.store import Blob, DamagedBlobError, Store
from raycorpus.kernels import Array
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import DENIED
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF, has_reason
from raycorpus.stages.deny.denylist import ENTRIES
from raycorpus.stages.deny.lookup import positions_in
from raycorpus.stages.deny.matching import Matcher
from raycorpus.stages.relate.names import text_names
from raycorpus.takedown.recall import views_of

_NAMES = ["id", "record_id", "source", "url", "unresolved_parents", "fingerprint", "group_id"]
_DETAILS = [
    *("id", "source", "status", "split", "locator", "fingerprint", "parent_ids", "duplicate_of"),
    *("record_id", "url", "segment_start", "segment_end", "group_id", "reasons"),
]
STRUCK = pa.schema(
    {
        **dict.fromkeys(("id", "record_id", "source", "url", "locator"), pa.string()),
        **dict.fromkeys(("why", "status", "split"), pa.string()),
        "position": pa.int64(),  # its row in the whole ledger
        "was_denied": pa.bool_(),  # when the release was built
        "is_lost": pa.bool_(),  # its text is nowhere to be found
        "entry": pa.struct(ENTRIES),  # what keeps it out, also when it returns under another name
    }
)


def find_struck(
    release: ReleaseFolder, store: Store, entries: pa.Table, *, read_inputs: bool = False
) -> pa.Table:
    """The listed records, their direct copies and their descendants, as `STRUCK`."""
    threshold = release.info["config"]["dedup"]["threshold"]
    listed = Matcher(entries, threshold)
    records = _relatives(release, listed, _near_copies(release, store, listed))
    if not len(records):
        return STRUCK.empty_table()
    views = views_of(release, store, records, read_inputs)
    ids = records["id"].to_pylist()
    why = dict(zip(ids, records["why"].to_pylist(), strict=True))
    children, twins = _children(records), _twins(records)
    matcher = listed
    while True:  # descendants bring their own copies, and those their descendants
        before = dict(why)
        for id, copy in zip(
            ids, matcher.by_text(views["fingerprint"], views).to_pylist(), strict=True
        ):
            why[id] = why[id] or copy
        for one, other in twins:  # the ledger still knows these when their texts are lost
            if not why[one] and why[other] and not why[other].startswith(COPY_OF):
                why[one] = COPY_OF + other
        _add_descendants(children, why)
        reasons = pa.array(why.values(), pa.string())
        own = _entries(records["id"], reasons, views)
        if why == before and matcher is not listed:
            break
        matcher = Matcher(own.filter(reasons.is_valid()), threshold)
    if release.info["config"]["clean"]["pii"] != "mask":
        # The ledger's hash is then of unmasked text, and could give a phone number away.
        masked = pc.if_else(views["is_lost"], None, own["fingerprint"])
        own = own.set_column(ENTRIES.get_field_index("fingerprint"), "fingerprint", masked)
    found = {"why": reasons, "is_lost": views["is_lost"], "entry": own.to_struct_array()}
    columns = [found[name] if name in found else records[name] for name in STRUCK.names]
    return pa.table(columns, schema=STRUCK).filter(reasons.is_valid())


def _near_copies(release: ReleaseFolder, store: Store, listed: Matcher) -> Array:
    """The ledger positions of records near a listed text, which the release itself may not hold."""
    found, start = [np.zeros(0, np.int64)], 0
    has_sketches = listed.entries["sketch"].null_count < len(listed.entries)
    for block in release.run["blocks"] if has_sketches else ():
        with suppress(DamagedBlobError):
            near = listed.near(store.table(Blob(**block["sketches"])))
            found.append(start + np.flatnonzero(values(near.is_valid())))
        start += block["rows"]
    return np.concatenate(found)


def _relatives(release: ReleaseFolder, listed: Matcher, near: Array) -> pa.Table:
    """The ledger rows of every group that holds a listed record, or what may be a listed text."""

    def parts(columns: list[str]) -> Iterator[pa.Table]:
        start = 0
        for name in release.ledger_files:
            part = release.table(name, columns)
            part = part.append_column("position", [np.arange(start, start + len(part))])
            yield part.append_column("was_denied", [has_reason(part, DENIED)])
            start += len(part)

    texts, suspects = listed.entries["fingerprint"], []
    for part in parts([*_NAMES, "reasons"]):
        why = listed.by_name(part)
        suspect = values(why.is_valid()) | np.isin(values(part["position"]), near)
        suspect |= values(positions_in(text_names(part["fingerprint"]), texts).is_valid())
        if texts.null_count < len(texts):  # its build matched masked text, unlike its ledger's
            suspect |= values(part["was_denied"])
        suspects.append(
            part.select(["position", "group_id"]).append_column("why", why).filter(suspect)
        )
    seeds, found = pa.concat_tables(suspects), []
    for part in parts(_DETAILS) if len(seeds) else ():
        seed = positions_in(part["position"], seeds["position"])
        related = pc.or_(
            seed.is_valid(), positions_in(part["group_id"], seeds["group_id"]).is_valid()
        )
        part = part.append_column("why", seeds["why"].take(seed)).filter(related)
        for rule in ("exact_duplicate", "near_duplicate"):
            part = part.append_column(f"is_{rule}", [has_reason(part, rule)])
        found.append(part.drop_columns(["reasons", "group_id"]))
    return pa.concat_tables(found) if found else seeds


def _children(records: pa.Table) -> dict[str, list[str]]:
    parents = pc.list_flatten(records["parent_ids"]).to_pylist()
    ids = records["id"].take(pc.list_parent_indices(records["parent_ids"])).to_pylist()
    children = defaultdict(list)
    for parent, child in zip(parents, ids, strict=True):
        children[parent].append(child)
    return children


def _twins(records: pa.Table) -> list[tuple[str, str]]:
    """Each duplicate with its kept record, both ways round."""
    is_copy = pc.or_(records["is_exact_duplicate"], records["is_near_duplicate"])
    dropped = records.select(["id", "duplicate_of"]).filter(is_copy).to_pydict()
    pairs = list(zip(*dropped.values(), strict=True))
    return pairs + [(kept, copy) for copy, kept in pairs]


def _add_descendants(children: dict[str, list[str]], why: dict[str, str | None]) -> None:
    pending = [parent for parent in children if why.get(parent)]
    for parent in pending:
        for child in children.get(parent, ()):
            # A descendant's near copies are denied and a copy's are not, so descent counts first.
            if (why[child] or COPY_OF).startswith(COPY_OF):
                why[child] = DESCENDANT_OF + parent
                pending.append(child)


def _entries(ids: pa.ChunkedArray, why: pa.Array, views: pa.Table) -> pa.Table:
    is_copy = pc.starts_with(why, COPY_OF).fill_null(False)
    sketched = ~values(is_copy) & (values(views["sketch_hash"]) != 0)
    known = {
        "id": ids,
        "fingerprint": text_names(views["fingerprint"]),
        "sketch": pc.if_else(sketched, views["sketch"], None),
        "numbers": views["numbers"],
        "copy_of": pc.if_else(is_copy, pc.utf8_slice_codeunits(why, len(COPY_OF)), None),
    }
    return pa.table([known.get(name, pa.nulls(len(ids))) for name in ENTRIES.names], schema=ENTRIES)
