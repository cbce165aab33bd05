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
        for row in rows:
            row["no_text"] = UNREADABLE if row["status"] == "quarantined" else None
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
