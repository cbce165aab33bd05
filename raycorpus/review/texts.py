"""The text of any record: a kept one's from the release, another's from the workspace cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.release.documents import find_documents, texts_of
from raycorpus.release.folder import ReleaseFolder
from raycorpus.stages.decide.reasons import has_reason
from raycorpus.stages.publish.cached_texts import block_texts
from raycorpus.takedown.since import denied_since, workspace_of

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
        root = workspace_of(release)
        if workspace and not files.exists(f"{(root := files.absolute(workspace))}/cache"):
            raise UserError(f"--workspace: {root} has no folder `cache`. Name the one that has.")
        self._release, self._store = release, Store(f"{root}/cache")
        self._denied = set(denied_since(release, root).to_pylist())

    def add_texts(self, rows: list[Row], cut: Callable[[str], str] = str) -> None:
        """Gives each ledger row its `text`, after `cut`, or in `no_text` why it has none."""
        in_part = self._denied_in_part([row["id"] for row in rows if row["status"] == "segmented"])
        for row in rows:
            row["no_text"] = UNREADABLE if row["status"] == "quarantined" else None
            row["no_text"] = SEGMENTED if row["id"] in in_part else row["no_text"]
            if row["id"] in self._denied or any(r["rule"] == "denied" for r in row["reasons"]):
                row |= {"no_text": DENIED, "excerpt": None}
        wanted = [row for row in rows if not row["no_text"]]
        documents = find_documents(self._release, (r for r in wanted if r["status"] == "kept"))
        found = {id: cut(text) for id, text in texts_of(self._release, documents)}
        if dropped := [row["id"] for row in wanted if row["status"] != "kept"]:
            ids = _ids_by_position(self._release, dropped)
            cached = block_texts(self._store, self._release.run, "texts", may_be_gone=True)
            found |= {ids[at]: cut(text) for at, text in cached.texts(ids) if text is not None}
        for row in rows:
            row["text"] = found.get(row["id"])
            if row["text"] is None and not row["no_text"]:
                row["no_text"] = SEGMENTED if row["status"] == "segmented" else CACHE_GONE

    def _denied_in_part(self, documents: list[str]) -> set[str]:
        """Those that have a denied segment, which their own text would quote."""
        found: set[str] = set()
        denied = pa.array(self._denied, pa.string())
        for source in {id.partition(":")[0] for id in documents}:
            for name in self._release.ledger_files_of(source):
                table = self._release.table(name, ["id", "parent_ids", "segment_start", "reasons"])
                is_denied = pc.or_(has_reason(table, "denied"), pc.is_in(table["id"], denied))
                segments = table.filter(pc.and_(is_denied, table["segment_start"].is_valid()))
                found.update(pc.list_flatten(segments["parent_ids"]).to_pylist())
        return found.intersection(documents)


def _ids_by_position(release: ReleaseFolder, ids: list[str]) -> dict[int, str]:
    """By their rows in the whole ledger."""
    found: dict[int, str] = {}
    wanted, before = pa.array(ids), 0
    for name in release.ledger_files:
        column = release.table(name, ["id"])["id"]
        rows = np.flatnonzero(values(pc.is_in(column, wanted)))
        found.update(zip((before + rows).tolist(), column.take(rows).to_pylist(), strict=True))
        before += len(column)
    return found
