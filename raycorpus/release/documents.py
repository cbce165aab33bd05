"""Finds kept records in the shards: their tokens and their text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import ShardInfo
from raycorpus.release.sql import Database, add_view

EXCERPT_CHARS = 160


@dataclass(frozen=True)
class Document:
    shard: ShardInfo
    number: int  # its row in the shard's text, and its sequence in the `.idx`
    start: int
    length: int


def find_documents(
    db: Database, release: ReleaseFolder, records: Iterable[dict[str, Any]]
) -> dict[str, Document]:
    """By id, for kept records given with their `id`, `source` and `split`."""
    wanted = {record["id"]: (record["source"], record["split"]) for record in records}
    places = set(wanted.values())
    shards = [shard for shard in release.shards if (shard.source, shard.split) in places]
    if not shards:
        return {}
    add_view(db, "indexes", release, [shard.sources for shard in shards], numbered=True)
    query = f"""SELECT id, filename, file_row_number, start, length FROM indexes
        WHERE id IN ({", ".join("?" * len(wanted))})"""
    by_name = {shard.sources: shard for shard in shards}
    return {
        name: Document(by_name["/".join(file.split("/")[-4:])], *place)
        for name, file, *place in db.execute(query, list(wanted)).fetchall()
    }


def excerpts(release: ReleaseFolder, documents: dict[str, Document]) -> dict[str, str]:
    """How each document begins, by id."""
    found = {}
    ordered = sorted(documents.values(), key=lambda document: document.shard.text)
    for file, own in groupby(ordered, lambda document: document.shard.text):
        for row in release.rows(file, [document.number for document in own]):
            found[row["id"]] = shortened(row["text"])
    return found


def shortened(text: str) -> str:
    return text if len(text) <= EXCERPT_CHARS else text[:EXCERPT_CHARS] + "…"
