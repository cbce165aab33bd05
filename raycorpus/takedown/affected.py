"""Which records of an existing release a deny list reaches, and where their tokens are."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, values
from raycorpus.engine.store import Blob, DamagedBlobError, Store
from raycorpus.kernels import Array
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import DENIED
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.denylist import Entry
from raycorpus.stages.deny.matching import by_name, by_text, denial_view, entries_table
from raycorpus.text.fingerprint import BLANK, fingerprints
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts

_NAMES = [
    *("id", "record_id", "source", "url", "unresolved_parents"),
    *("fingerprint", "group_id", "reasons"),
]
_DETAILS = ["status", "locator", "parent_ids", "duplicate_of"]


@dataclass(frozen=True)
class Struck:
    id: str
    why: str
    status: str
    source: str
    locator: str
    block: int
    was_denied: bool  # when the release was built
    entry: Entry  # what keeps it out, also when it returns under another name


def find_struck(release: ReleaseFolder, store: Store, entries: list[Entry]) -> list[Struck]:
    """The listed records, their direct copies and their descendants."""
    table, blocks = entries_table(entries), release.run["blocks"]
    threshold = release.info["config"]["dedup"]["threshold"]
    bounds = offsets_of(np.array([block["rows"] for block in blocks]))
    relatives = _relatives(release, table, _near_copies(store, blocks, table, threshold))
    if not len(relatives):
        return []
    records = relatives.to_pylist()
    for record in records:
        record["block"] = int(np.searchsorted(bounds, record["position"], "right")) - 1
        record["row"] = record["position"] - int(bounds[record["block"]])
    views = _views(release, store, blocks, records)
    why = dict(zip(relatives["id"].to_pylist(), by_name(table, relatives).to_pylist(), strict=True))
    found, seen = -1, views.to_pylist()
    while True:  # descendants bring their own copies, and those their descendants
        _add_descendants(records, why)
        struck = [
            Struck(
                r["id"],
                reason,
                r["status"],
                r["source"],
                r["locator"],
                r["block"],
                any(x["rule"] == DENIED for x in r["reasons"]),
                _entry(r, reason, seen[i]),
            )
            for i, r in enumerate(records)
            if (reason := why[r["id"]])
        ]
        if len(struck) == found:
            return struck
        found, known = len(struck), entries_table(entries + [one.entry for one in struck])
        copies = by_text(known, views["fingerprint"], views, threshold).to_pylist()
        for record, copy in zip(records, copies, strict=True):
            why[record["id"]] = why[record["id"]] or copy
        for record in records:  # the ledger still knows this when the cache has lost the texts
            for one, other in (
                (record["id"], record["duplicate_of"]),
                (record["duplicate_of"], record["id"]),
            ):
                if one and not why[one] and why.get(other) and not why[other].startswith(COPY_OF):
                    why[one] = COPY_OF + other


def _near_copies(
    store: Store, blocks: list[dict[str, Any]], entries: pa.Table, threshold: float
) -> Array:
    """The ledger positions of records near a listed text, which the release itself may not hold."""
    found, start = [np.zeros(0, np.int64)], 0
    for block in blocks if entries["sketch"].null_count < len(entries) else ():
        with suppress(DamagedBlobError):
            sketches = store.table(Blob(**block["sketches"]))
            unknown = pa.chunked_array([pa.nulls(len(sketches), pa.string())])
            copies = by_text(entries, unknown, sketches, threshold)
            found.append(start + np.flatnonzero(values(copies.is_valid())))
        start += block["rows"]
    return np.concatenate(found)


def _relatives(release: ReleaseFolder, entries: pa.Table, near: Array) -> pa.Table:
    """The ledger rows of every group that holds a listed record, or what may be a listed text."""
    texts = entries["fingerprint"].drop_null()

    def parts(columns: list[str]) -> Iterator[tuple[pa.Table, Array]]:
        start = 0
        for name in release.ledger_files:
            part = release.table(name, columns)
            positions = np.arange(start, start + len(part))
            listed = values(by_name(entries, part).is_valid()) | np.isin(positions, near)
            listed |= values(pc.is_in(part["fingerprint"], texts))
            if len(texts):  # its own build matched masked text, which the ledger may not show
                rules = pc.struct_field(pc.list_flatten(part["reasons"]), "rule")
                rows = pc.list_parent_indices(part["reasons"]).filter(pc.equal(rules, DENIED))
                listed[values(rows)] = True
            yield part.append_column("position", [positions]), listed
            start += len(part)

    groups = pa.concat_tables(part.filter(listed) for part, listed in parts(_NAMES))["group_id"]
    return pa.concat_tables(
        part.filter(listed | values(pc.is_in(part["group_id"], groups.drop_null())))
        for part, listed in parts(_NAMES + _DETAILS)
    )


def _views(
    release: ReleaseFolder,
    store: Store,
    blocks: list[dict[str, Any]],
    records: list[dict[str, Any]],
) -> pa.Table:
    """Each record's fingerprint and sketch. One whose text is lost has only the ledger's hash."""
    places, views = [], []
    for own, texts in _texts(release, store, blocks, records):
        masked = Texts(denial_view(Texts(texts)))
        known = pa.array([records[i]["fingerprint"] for i in own], pa.string())
        fingerprint = pc.if_else(texts.is_valid(), fingerprints(masked), known)
        views.append(sketch(masked).append_column("fingerprint", fingerprint))
        places += own
    return pa.concat_tables(views).take(np.argsort(places)).combine_chunks()


def _texts(
    release: ReleaseFolder,
    store: Store,
    blocks: list[dict[str, Any]],
    records: list[dict[str, Any]],
) -> Iterator[tuple[list[int], pa.Array]]:
    """Places in `records` with their texts: cached ones, else released ones, else null."""
    by_block, lost = defaultdict(list), defaultdict(list)
    for i, record in enumerate(records):
        by_block[record["block"]].append(i)
    for block, own in by_block.items():
        try:
            cached = store.table(Blob(**blocks[block]["texts_as_read"]))["text"]
        except DamagedBlobError:
            for i in own:
                is_copy = any(r["rule"] == "exact_duplicate" for r in records[i]["reasons"])
                lost[records[i]["duplicate_of" if is_copy else "id"]].append(i)
        else:
            yield own, cached.take([records[i]["row"] for i in own])
    for shard in release.shards if lost else ():
        ids = release.table(shard.sources, ["id"])["id"].to_pylist()
        if held := {i: row for row, id in enumerate(ids) for i in lost.pop(id, ())}:
            released = release.table(shard.text, ["text"])["text"].cast(pa.large_string())
            yield list(held), released.take(list(held.values()))
    if rest := [i for own in lost.values() for i in own]:
        yield rest, pa.nulls(len(rest), pa.large_string())


def _add_descendants(records: list[dict[str, Any]], why: dict[str, Any]) -> None:
    children = defaultdict(list)
    for record in records:
        for parent in record["parent_ids"] or ():
            children[parent].append(record["id"])
    pending = [id for id, reason in why.items() if reason]
    for parent in pending:
        for child in children[parent]:
            if not why[child]:
                why[child] = DESCENDANT_OF + parent
                pending.append(child)


def _entry(record: dict[str, Any], why: str, view: dict[str, Any]) -> Entry:
    fingerprint = view["fingerprint"] if view["fingerprint"] != BLANK else None
    if why.startswith(COPY_OF):
        return Entry(id=record["id"], fingerprint=fingerprint, copy_of=why.removeprefix(COPY_OF))
    if not view["sketch_hash"]:
        return Entry(id=record["id"], fingerprint=fingerprint)
    numbers = f"{view['numbers']:016x}"
    return Entry(
        id=record["id"], fingerprint=fingerprint, sketch=view["sketch"].hex(), numbers=numbers
    )


def token_ranges(release: ReleaseFolder, struck: list[Struck]) -> list[dict[str, Any]]:
    """Where the struck records' tokens lie: `shard`, and the half-open range `start` to `end`."""
    ids = pa.array([one.id for one in struck if one.status == "kept"], pa.string())
    sources, found = {one.source for one in struck}, []
    for shard in release.shards:
        if shard.source in sources:
            index = release.table(shard.sources)
            found += [
                {
                    "id": d["id"],
                    "shard": shard.bin,
                    "start": d["start"],
                    "end": d["start"] + d["length"],
                }
                for d in index.filter(pc.is_in(index["id"], ids)).to_pylist()
            ]
    return found
