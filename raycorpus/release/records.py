"""Finds a ledger row by its id, URL or locator, or else the name that was probably meant."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import pyarrow as pa

from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.rules import REASONS_IN_WORDS
from raycorpus.release.sql import Database, add_view, database, rows

WHY = "reasons in words"  # no carried column can have this name
_MOST_MATCHES = 20
_CANDIDATES = 200  # chosen by a fast measure, for a better one to choose among
_COMPARED_CHARS = 300


def record_by_id(db: Database, release: ReleaseFolder, name: str) -> dict[str, Any] | None:
    """A ledger row, with its reasons in words under `WHY`. Only its own source's files are read."""
    if not (own := release.ledger_files_of(name.partition(":")[0])):
        return None
    add_view(db, "own", release, own)
    query = f'SELECT *, {REASONS_IN_WORDS} AS "{WHY}" FROM own WHERE id = ? LIMIT 1'
    return next(iter(rows(db, query, name)), None)


def find_record(
    db: Database, release: ReleaseFolder, asked: str
) -> tuple[dict[str, Any], list[str]]:
    """The record that `asked` names, a kept one if it names several, and the ids of the others."""
    asked = asked.encode(errors="replace").decode()  # an argument need not be valid UTF-8
    if record := record_by_id(db, release, asked):
        return record, []
    asked = asked.strip()
    for name in _as_released(asked):
        if found := _find_exactly(db, release, name):
            return found
    raise UserError(
        f"{release.path} has no record with the id, URL or locator '{asked}'. "
        + nearest_record(release, asked)
    )


def _as_released(asked: str) -> Iterator[str]:
    """The name as it was given, then as a ledger holds it with each setting of `clean.pii`."""
    yield asked
    from raycorpus.text.pii.urls import mask_credentials, mask_urls  # slow to load

    masked = (mask(pa.array([asked]))[0].as_py() for mask in (mask_credentials, mask_urls))
    yield from (name for name in dict.fromkeys(masked) if name != asked)


def _find_exactly(
    db: Database, release: ReleaseFolder, asked: str
) -> tuple[dict[str, Any], list[str]] | None:
    if record := record_by_id(db, release, asked):
        return record, []
    source, _, rest = asked.partition(":")
    add_view(db, "ledger", release, release.ledger_files)
    searches = [("url = ?", [asked]), ("record_id = ?", [asked])]
    searches.append(("locator IN (?, ?)", [asked, f"{asked}:1"]))
    if source in release.sources:  # an upstream id that several records repeat
        searches.insert(0, ("source = ? AND record_id = ?", [source, rest]))
    for condition, values in searches:
        query = f"SELECT id FROM ledger WHERE {condition} ORDER BY status <> 'kept', id LIMIT ?"
        ids = [row["id"] for row in rows(db, query, *values, _MOST_MATCHES + 1)]
        if ids and (record := record_by_id(db, release, ids[0])):
            return record, ids[1:]
    return None


def nearest_record(release: ReleaseFolder, asked: str) -> str:
    """A sentence that names the id of the record whose id or URL is most like `asked`."""
    asked = asked[:_COMPARED_CHARS]
    own = release.ledger_files_of(asked.partition(":")[0])
    columns = ["id"] if own else ["url"] if "://" in asked else ["id", "record_id", "url"]
    query = f"""SELECT id, name FROM (SELECT id, unnest([{", ".join(columns)}]) AS name FROM ledger)
        WHERE name IS NOT NULL ORDER BY jaro_similarity(name, ?) DESC, id LIMIT {_CANDIDATES}"""
    with database() as db:
        add_view(db, "ledger", release, own or release.ledger_files)
        ids = {row["name"]: row["id"] for row in reversed(rows(db, query, asked))}
    for name in get_close_matches(asked, ids, n=1):
        url = f", whose URL is {name}" if not ids[name].endswith(name) else ""
        return f"The nearest is '{ids[name]}'{url}."
    return f"An id is SOURCE:RECORD_ID, and the sources are {', '.join(release.sources)}."
