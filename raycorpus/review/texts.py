"""The text of any record: a kept one's from the release, another's from the workspace cache."""

import posixpath
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import offsets_of, values
from raycorpus.engine.store import Blob, DamagedBlobError, Store
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import RUN
from raycorpus.stages.deny.denylist import read_deny_list

Row = dict[str, Any]

DENIED = "the deny list covers this record"
UNREADABLE = "this record could not be read"
SEGMENTED = "this document was cut into segments, which hold its text"
CACHE_GONE = (
    "the text of dropped records is kept only in the workspace cache, which no longer has it. "
    "Build the release's config again, and use that release"
)


class TextFinder:
    def __init__(self, release: ReleaseFolder, workspace: str | None = None) -> None:
        self._release, self._run = release, files.read_json(release.url(RUN))
        # A workspace that was moved as a whole still has its cache beside its releases.
        beside = files.parent(files.parent(release.path))
        roots = [files.absolute(workspace)] if workspace else [beside, self._run["workspace"]]
        root = next((root for root in roots if files.exists(f"{root}/cache")), roots[0])
        self._store = Store(f"{root}/cache")
        self._denied = self._denied_since(root)

    def add_texts(self, rows: list[Row]) -> None:
        """Gives each ledger row its `text`, or else None and in `no_text` the cause."""
        for row in rows:
            row["no_text"] = UNREADABLE if row["status"] == "quarantined" else None
            if row["id"] in self._denied or any(r["rule"] == "denied" for r in row["reasons"]):
                row |= {"no_text": DENIED, "excerpt": None}
        wanted = [row for row in rows if not row["no_text"]]
        found = dict(_released(self._release, [row for row in wanted if row["status"] == "kept"]))
        if dropped := [row["id"] for row in wanted if row["status"] != "kept"]:
            found |= _cached(self._release, self._store, self._run["blocks"], dropped)
        for row in rows:
            row["text"] = found.get(row["id"])
            if row["text"] is None and not row["no_text"]:
                row["no_text"] = SEGMENTED if row["status"] == "segmented" else CACHE_GONE

    def _denied_since(self, workspace: str) -> set[str]:
        """The records that today's deny list reaches: where it was, or moved with the workspace."""
        recorded = self._run["deny_list"]
        moved = posixpath.relpath(recorded, self._run["workspace"])
        urls = {recorded}
        if not (files.is_remote(recorded) or files.is_remote(workspace)):
            urls.add(files.absolute(moved, workspace))
        entries = [entry for url in sorted(urls) for entry in read_deny_list(url)]
        if not entries:
            return set()
        from raycorpus.takedown.affected import find_struck

        return {struck.id for struck in find_struck(self._release, self._store, entries)}


def _released(release: ReleaseFolder, rows: list[Row]) -> Iterator[tuple[str, str]]:
    ids = pa.array([row["id"] for row in rows], pa.string())
    places = {(row["split"], row["source"]) for row in rows}
    for shard in (shard for shard in release.shards if (shard.split, shard.source) in places):
        with release.parquet(shard.text) as file:
            for group in range(file.num_row_groups):
                chosen = pc.is_in(file.read_row_group(group, ["id"])["id"], ids)
                if pc.any(chosen).as_py():
                    table = file.read_row_group(group, ["id", "text"]).filter(chosen)
                    yield from zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True)


def _cached(
    release: ReleaseFolder, store: Store, blocks: list[Row], ids: list[str]
) -> dict[str, str]:
    names, positions = _positions(release, ids)
    starts = offsets_of(np.array([block["rows"] for block in blocks]))
    owners = np.searchsorted(starts, positions, side="right") - 1
    found: dict[str, str] = {}
    for owner in np.unique(owners):
        try:
            texts = store.table(Blob(**blocks[owner]["texts"]))["text"]
        except DamagedBlobError:
            continue
        own = owners == owner
        found.update(
            zip(names[own], texts.take(positions[own] - starts[owner]).to_pylist(), strict=True)
        )
    return found


def _positions(release: ReleaseFolder, ids: list[str]) -> tuple[Any, Any]:
    """The ids in the ledger's order, and their rows in the whole ledger."""
    wanted, names, positions, before = pa.array(ids), [], [], 0
    for name in release.ledger_files:
        column = release.table(name, ["id"])["id"]
        rows = np.flatnonzero(values(pc.is_in(column, wanted)))
        names.append(values(column.take(rows)))
        positions.append(before + rows)
        before += len(column)
    return np.concatenate(names), np.concatenate(positions)
