"""Which records of an existing release a deny list reaches, and where their tokens are."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import offsets_of
from raycorpus.engine.store import Blob, DamagedBlobError, Store
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import DENIED, RUN
from raycorpus.release.sql import open_views
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.denylist import Entry
from raycorpus.stages.deny.matching import by_name, by_text, denial_view, entries_table
from raycorpus.text.fingerprint import BLANK, fingerprints
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts

_NAMES = ["id", "record_id", "source", "url", "unresolved_parents", "fingerprint", "group_id"]
_DETAILS = ["status", "locator", "parent_ids", "duplicate_of", "reasons"]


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
    table = entries_table(entries)
    relatives = _relatives(release, table)
    if not len(relatives):
        return []
    blocks = files.read_json(release.url(RUN))["blocks"]
    bounds = offsets_of(np.array([block["rows"] for block in blocks]))
    records = relatives.to_pylist()
    for record in records:
        record["block"] = int(np.searchsorted(bounds, record["position"], "right")) - 1
        record["row"] = record["position"] - int(bounds[record["block"]])
    views = _views(release, store, blocks, records)
    why = dict(zip(relatives["id"].to_pylist(), by_name(table, relatives).to_pylist(), strict=True))
    threshold, found = release.info["config"]["dedup"]["threshold"], -1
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
                _entry(r, reason, views, i),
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


def _relatives(release: ReleaseFolder, entries: pa.Table) -> pa.Table:
    """The ledger rows of every group that holds a listed record or a listed text."""

    def listed(part: pa.Table) -> pa.ChunkedArray:
        same_text = pc.is_in(part["fingerprint"], entries["fingerprint"].drop_null())
        return pc.or_(by_name(entries, part).is_valid(), same_text)

    parts = (release.table(name, _NAMES) for name in release.ledger_files)
    groups = pa.concat_tables(part.filter(listed(part)) for part in parts)["group_id"].drop_null()
    found, start = [], 0
    for name in release.ledger_files:
        part = release.table(name, _NAMES + _DETAILS)
        part = part.append_column("position", [np.arange(start, start + len(part))])
        found.append(part.filter(pc.or_(listed(part), pc.is_in(part["group_id"], groups))))
        start += len(part)
    return pa.concat_tables(found)


def _views(
    release: ReleaseFolder,
    store: Store,
    blocks: list[dict[str, Any]],
    records: list[dict[str, Any]],
) -> pa.Table:
    """Each record's fingerprint and sketch: from the cached text, or else from the released one."""
    by_block = defaultdict(list)
    for record in records:
        by_block[record["block"]].append(record)
    views = []
    for block, own in by_block.items():
        try:
            cached = store.table(Blob(**blocks[block]["texts_as_read"]))["text"]
            texts = cached.take([record["row"] for record in own])
        except DamagedBlobError:
            texts = _released_texts(release, [record["id"] for record in own])
        masked = Texts(denial_view(Texts(texts)))
        known = pa.array([record["fingerprint"] for record in own], pa.string())
        views.append(
            sketch(masked).append_column(
                "fingerprint", pc.if_else(texts.is_valid(), fingerprints(masked), known)
            )
        )
    return pa.concat_tables(views).combine_chunks()


def _released_texts(release: ReleaseFolder, ids: list[str]) -> pa.Array:
    with open_views(release) as db:
        db.register("wanted", pa.table({"id": ids}))
        found = dict(
            db.execute("SELECT id, text FROM texts SEMI JOIN wanted USING (id)").fetchall()
        )
    return pa.array([found.get(id) for id in ids], pa.large_string())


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


def _entry(record: dict[str, Any], why: str, views: pa.Table, row: int) -> Entry:
    view = views.slice(row, 1).to_pylist()[0]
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
