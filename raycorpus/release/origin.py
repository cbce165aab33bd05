"""Where a record came from: its input file, as the manifest pinned it."""

import json
from collections.abc import Iterator
from typing import Any

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder


def origin_of(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    pinned = release.manifest["sources"][record["source"]]
    path, _, line = record["locator"].rpartition(":")
    file = release.inputs[record["source"], path]
    return {
        "root": pinned["root"],
        "file": path,
        "line": int(line),
        "size": file["size"],
        "sha256": file["sha256"],
        "revision": pinned.get("commit") or release.sources[record["source"]]["revision"],
        "domain": record["domain"],
        "provenance": record["provenance"],
    }


def fetch_original(release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    """The record as its input file holds it, uncleaned and unmasked, if that file is as pinned."""
    from raycorpus.sources.records import as_label

    origin = origin_of(release, record)
    url = pinned_file(release, record["source"], origin["file"])
    [(_, original, text)] = originals(release, record["source"], url, [origin["line"]])
    return {
        "file": url,
        "line": origin["line"],
        "sha256": origin["sha256"],
        "matches_manifest": True,
        "text": text,
        # Parquet can hold dates, bytes and NaN, which JSON cannot.
        "record": json.loads(json.dumps(original, default=as_label), parse_constant=lambda _: None),
    }


def originals(
    release: ReleaseFolder, source_name: str, url: str, lines: list[int]
) -> Iterator[tuple[int, Any, str]]:
    """Each of these lines of an input file, with its record and that record's raw text."""
    from raycorpus.config.sources import Source
    from raycorpus.sources.reader import Unreadable
    from raycorpus.sources.records import text_of
    from raycorpus.sources.scan import fetch_records

    source = Source.model_validate(release.sources[source_name])
    for line, original in fetch_records(source, url, lines):
        text = original if isinstance(original, Unreadable) else text_of(original, source.fields)
        if isinstance(text, Unreadable):
            raise UserError(
                f"{url}:{line} cannot be read now ({text.cause}: {text.detail}). "
                "Install the library versions that the release's release.json lists."
            )
        yield line, original, text


def pinned_file(release: ReleaseFolder, source: str, path: str) -> str:
    """The URL of an input file that is still what the release pinned."""
    urls = input_places(release, source, path)
    present = list(filter(files.exists, urls))
    sha256 = release.inputs[source, path]["sha256"]
    for url in present:
        if files.sha256(url) == sha256:
            return url
    problem = f"{present[0]} has changed" if present else f"{urls[0]} is gone"
    raise UserError(
        f"{problem} since the release was built, so it does not match the manifest. Restore the "
        f"file with SHA-256 {sha256}, or trace without --source."
    )


def input_places(release: ReleaseFolder, source: str, path: str) -> list[str]:
    return release.places_of(f"{release.run['roots'][source]}/{path}")
