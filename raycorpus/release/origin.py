"""Where a record came from: its input file, as the manifest pinned it."""

import json
import os
from typing import Any

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder


def origin_of(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    pinned = release.manifest["sources"][record["source"]]
    path, _, line = record["locator"].rpartition(":")
    file: dict[str, Any] = next((file for file in pinned["files"] if file["path"] == path), {})
    return {
        "root": pinned["root"],
        "file": path,
        "line": int(line),
        "size": file.get("size"),
        "sha256": file.get("sha256"),
        "revision": pinned.get("commit") or release.sources[record["source"]]["revision"],
        "domain": record["domain"],
        "provenance": record["provenance"],
    }


def fetch_original(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    """The record as its input file holds it, uncleaned and unmasked, if that file is as pinned."""
    from raycorpus.config.sources import Source
    from raycorpus.sources.reader import Unreadable
    from raycorpus.sources.records import as_label, text_of
    from raycorpus.sources.scan import fetch_record

    origin = origin_of(release, record)
    url = _pinned_file(release, record["source"], origin)
    source = Source.model_validate(release.sources[record["source"]])
    original = fetch_record(source, url, origin["line"])
    text = original if isinstance(original, Unreadable) else text_of(original, source.fields)
    if isinstance(text, Unreadable):
        raise UserError(
            f"{url}:{origin['line']} cannot be read now ({text.cause}: {text.detail}). "
            "Install the library versions that the release's release.json lists."
        )
    return {
        "file": url,
        "line": origin["line"],
        "sha256": origin["sha256"],
        "matches_manifest": True,
        "text": text,
        # Parquet can hold dates, bytes and NaN, which JSON cannot.
        "record": json.loads(json.dumps(original, default=as_label), parse_constant=lambda _: None),
    }


def _pinned_file(release: ReleaseFolder, source: str, origin: dict[str, Any]) -> str:
    """Where the build read the file, or where it is now if it moved along with the workspace."""
    root, workspace = release.run["roots"][source], release.run["workspace"]
    urls = [f"{root}/{origin['file']}"]
    if not any(map(files.is_remote, (root, workspace, release.path))):
        beside = os.path.relpath(urls[0], workspace)
        urls.append(files.absolute(beside, files.parent(files.parent(release.path))))
    present = [url for url in dict.fromkeys(urls) if files.exists(url)]
    for url in present:
        if files.sha256(url) == origin["sha256"]:
            return url
    problem = f"{present[0]} has changed" if present else f"{urls[0]} is gone"
    raise UserError(
        f"{problem} since the release was built, so it does not match the manifest. Restore the "
        f"file with SHA-256 {origin['sha256']}, or trace without --source."
    )
