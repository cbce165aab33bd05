"""Finds kept records in the shards: their tokens and their text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import ShardInfo
from raycorpus.release.sql import add_view, database

EXCERPT_CHARS = 160


class Document(NamedTuple):
    id: str
    shard: ShardInfo
    number: int  # its row in the shard's text, and its sequence in the `.idx`
    start: int
    end: int


def find_documents(release: ReleaseFolder, records: Iterable[dict[str, Any]]) -> list[Document]:
    """Shard by shard, for kept records given with their `id`, `source` and `split`."""
    wanted = {record["id"]: (record["source"], record["split"]) for record in records}
    places = set(wanted.values())
    shards = {s.sources: s for s in release.shards if (s.source, s.split) in places}
    if not shards:
        return []
    query = """SELECT id, filename, file_row_number, start, start + length FROM indexes
        WHERE id IN (SELECT unnest(?::TEXT[])) ORDER BY filename, file_row_number"""
    with database() as db:
        add_view(db, "indexes", release, list(shards), numbered=True)
        found = db.execute(query, [list(wanted)]).fetchall()
    return [Document(id, shards["/".join(file.split("/")[-4:])], *at) for id, file, *at in found]


def texts_of(release: ReleaseFolder, documents: list[Document]) -> Iterator[tuple[str, str]]:
    """Each document's id and text."""
    for shard, own in groupby(documents, lambda document: document.shard):
        for row in release.rows(shard.text, [document.number for document in own]):
            yield row["id"], row["text"]


def excerpts(release: ReleaseFolder, documents: list[Document]) -> dict[str, str]:
    """How each document begins, by id."""
    return {id: shortened(text) for id, text in texts_of(release, documents)}


def shortened(text: str) -> str:
    return text if len(text) <= EXCERPT_CHARS else text[:EXCERPT_CHARS] + "…"
