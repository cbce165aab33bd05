"""Everything that a release knows about one record."""

from typing import Any

from raycorpus.release.documents import excerpts, find_documents
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import DENIED
from raycorpus.release.origin import origin_of
from raycorpus.release.records import WHY, find_record
from raycorpus.release.relatives import describe_group
from raycorpus.release.rules import limits_for, measured_columns
from raycorpus.release.sql import database

_FIELDS = (
    *("id", "source", "record_id", "locator", "url", "date", "license", "status", "why", "reasons"),
    *("duplicate_of", "similarity", "parent_ids", "unresolved_parents", "group_id", "split"),
    *("language", "fingerprint", "tokens", "segments", "segment_start", "segment_end"),
)


def explain(release: ReleaseFolder, id_or_url: str) -> dict[str, Any]:
    with database() as db:
        record, others = find_record(db, release, id_or_url)
        family: dict[str, Any] = {"group": None, "relatives": []}
        if record["group_id"] is not None:
            family = describe_group(db, release, record)
    documents = find_documents(release, [record] * (record["status"] == "kept"))
    positions = [
        {"shard": d.shard.bin, "document": d.number, "start": d.start, "end": d.end}
        for d in documents
    ]
    denied = any(reason["rule"] == DENIED for reason in record["reasons"])
    excerpt = excerpts(release, documents).get(record["id"], record["excerpt"])
    return {name: record.get(name) for name in _FIELDS} | {
        "why": record[WHY],
        "origin": origin_of(release, record),
        "excerpt": None if denied else excerpt,
        **_measurements(release, record),
        **family,
        "positions": positions,
        "other_matches": others,
    }


def _measurements(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    """Each measured column beside its limits, and apart from those the `edits` that were made."""
    limits = limits_for(release, record["source"], record["language"])
    languages = release.info["rules"][record["source"]]["languages"]
    failed = {reason["rule"] for reason in record["reasons"]}
    meanings, edit_columns = release.info["columns"], release.info["edit_columns"]
    judged = record["status"] not in ("quarantined", "segmented")
    measurements, edits = {}, {}
    for name in measured_columns([name for name in record if name != WHY]):
        limit = {"allowed": languages} if name == "language" and languages else limits.get(name)
        entry = {"value": record[name], "meaning": meanings.get(name)}
        if name in edit_columns and record[name] not in (None, 0, "[]"):
            edits[name] = entry
        if limit or name not in edit_columns:
            passes = name not in failed if limit and judged else None
            measurements[name] = entry | {"limit": limit, "passes": passes}
    return {"measurements": measurements, "edits": edits}
