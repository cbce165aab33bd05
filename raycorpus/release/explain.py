"""Everything that a release knows about one record."""

from typing import Any

from raycorpus.errors import UserError, nearest
from raycorpus.release.documents import excerpts, find_documents
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import DENIED
from raycorpus.release.origin import origin_of
from raycorpus.release.relatives import describe_group
from raycorpus.release.rules import REASONS_IN_WORDS, limits_for, measured_columns
from raycorpus.release.sql import Database, add_view, database, rows

_MOST_MATCHES = 20
_FIELDS = (
    *("id", "source", "record_id", "locator", "url", "date", "license", "status", "why", "reasons"),
    *("duplicate_of", "similarity", "parent_ids", "unresolved_parents", "group_id", "split"),
    *("language", "fingerprint", "tokens", "segments", "segment_start", "segment_end"),
)


def explain(release: ReleaseFolder, id_or_url: str) -> dict[str, Any]:
    with database() as db:
        record, others = _find(db, release, id_or_url)
        family: dict[str, Any] = {"group": None, "relatives": []}
        if record["group_id"] is not None:
            family = describe_group(db, release, record)
        documents = find_documents(db, release, [record] * (record["status"] == "kept"))
    positions = [
        {"shard": d.shard.bin, "document": d.number, "start": d.start, "end": d.start + d.length}
        for d in documents.values()
    ]
    denied = any(reason["rule"] == DENIED for reason in record["reasons"])
    excerpt = excerpts(release, documents).get(record["id"], record["excerpt"])
    return {name: record.get(name) for name in _FIELDS} | {
        "origin": origin_of(release, record),
        "excerpt": None if denied else excerpt,
        **_measurements(release, record),
        **family,
        "positions": positions,
        "other_matches": others,
    }


def record_by_id(db: Database, release: ReleaseFolder, name: str) -> dict[str, Any] | None:
    """A ledger row, with its reasons in words as `why`. Only its own source's files are read."""
    if not (own := release.ledger_files_of(name.partition(":")[0])):
        return None
    add_view(db, "own", release, own)
    query = f"SELECT *, {REASONS_IN_WORDS} AS why FROM own WHERE id = ? LIMIT 1"
    return next(iter(rows(db, query, name)), None)


def _find(db: Database, release: ReleaseFolder, asked: str) -> tuple[dict[str, Any], list[str]]:
    """The record that `asked` names, a kept one if it names several, and the ids of the others."""
    if not asked.isprintable():  # such as the line end of a pasted id
        asked = asked.encode(errors="replace").decode()
    if record := record_by_id(db, release, asked) or record_by_id(db, release, asked.strip()):
        return record, []
    asked = asked.strip()
    source, colon, rest = asked.partition(":")
    add_view(db, "ledger", release, release.ledger_files)
    searches = [("url = ?", [asked]), ("record_id = ?", [asked])]
    if source in release.sources:  # an upstream id that several records repeat
        searches.insert(0, ("source = ? AND record_id = ?", [source, rest]))
    for condition, values in searches:
        query = f"SELECT id FROM ledger WHERE {condition} ORDER BY status <> 'kept', id LIMIT ?"
        ids = [row["id"] for row in rows(db, query, *values, _MOST_MATCHES + 1)]
        if ids and (record := record_by_id(db, release, ids[0])):
            return record, ids[1:]
    hint = "An id is SOURCE:RECORD_ID, and a URL must match in full."
    if colon and source not in release.sources and not rest.startswith("//"):
        hint = f"It has no source '{source}'; {nearest(source, release.sources)}"
    raise UserError(f"{release.path} has no record with the id or URL '{asked}'. {hint}")


def _measurements(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    """Each measured column beside its limits, and apart from those the `edits` that were made."""
    limits = limits_for(release, record["source"], record["language"])
    languages = release.info["rules"][record["source"]]["languages"]
    failed = {reason["rule"] for reason in record["reasons"]}
    meanings, edit_columns = release.info["columns"], release.info["edit_columns"]
    judged = record["status"] not in ("quarantined", "segmented")
    measurements, edits = {}, {}
    for name in measured_columns([name for name in record if name != "why"]):
        limit = {"allowed": languages} if name == "language" and languages else limits.get(name)
        entry = {"value": record[name], "meaning": meanings.get(name)}
        if name in edit_columns and record[name] not in (None, 0, "[]"):
            edits[name] = entry
        if limit or name not in edit_columns:
            passes = name not in failed if limit and judged else None
            measurements[name] = entry | {"limit": limit, "passes": passes}
    return {"measurements": measurements, "edits": edits}
