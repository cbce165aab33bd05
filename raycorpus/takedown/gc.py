"""Removes the cache entries that no release needs, and every one that holds denied text.

It is safe beside a running build: what that build has written is spared unless it is known to hold
denied text, and a build recomputes whatever it finds missing.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.engine.lease import running_since
from raycorpus.engine.store import Store
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import releases_in
from raycorpus.stages.deny.witness import deny_list_of
from raycorpus.stages.publish.naming import clear_unfinished
from raycorpus.takedown.affected import Struck, find_struck

_NAMED_FILE = re.compile(rb'"file":"([0-9a-f]{32})"')
_CLOCK_SLACK_SECONDS = 2


@dataclass
class Garbage:
    """Files to remove, with their sizes, and the places outside the cache with denied text."""

    releases_url: str
    unneeded: dict[str, int] = field(default_factory=dict)
    denied: dict[str, int] = field(default_factory=dict)
    releases: list[str] = field(default_factory=list)
    raw_files: list[str] = field(default_factory=list)
    build_running: bool = False

    def summary(self) -> dict[str, Any]:
        return {
            "unneeded": {"files": len(self.unneeded), "bytes": sum(self.unneeded.values())},
            "denied": {"files": len(self.denied), "bytes": sum(self.denied.values())},
            "releases_with_denied_text": self.releases,
            "raw_files_with_denied_text": self.raw_files,
            "build_running": self.build_running,
        }

    def remove(self) -> None:
        clear_unfinished(self.releases_url)
        urls = [*self.unneeded, *self.denied]
        # Markers go first, so that an interrupted run leaves none that names a missing file.
        for markers in (True, False):
            part = [url for url in urls if (url.rsplit("/", 3)[1] == "tasks") == markers]
            files.overlapped(urls[0] if urls else "", files.remove, part)


def find_garbage(config: Config) -> Garbage:
    store, garbage = Store(config.cache_url), Garbage(config.releases_url)
    # Listed before anything else is read, so that whatever a build adds later is never seen.
    markers, blobs = (_listing(f"{store.root}/{folder}") for folder in ("tasks", "blobs"))
    since = running_since(store.root)
    garbage.build_running = since is not None
    needed_tasks: set[str] = set()
    quoting: set[str] = set()
    entries = deny_list_of(config)
    for release in releases_in(config.releases_url):
        needed_tasks.update(release.run["tasks"])
        struck = find_struck(release, store, entries) if entries else []
        for one in struck:
            block = release.run["blocks"][one.block]
            quoting.update(block["quoted_in"], block["kept_in"] if one.status == "kept" else ())
        # A release holds a kept record's text, and may quote any other that it did not yet deny.
        if not all(one.was_denied for one in struck):
            garbage.releases.append(release.path)
        garbage.raw_files += _raw_files(release, struck)
    garbage.raw_files = sorted(set(garbage.raw_files))

    def is_young(entry: _Listed) -> bool:
        return since is not None and entry.modified >= since - _CLOCK_SLACK_SECONDS

    wanted = [key for key, entry in markers.items() if key in needed_tasks or is_young(entry)]
    needed_files: set[str] = set()
    results = dict(zip(wanted, files.overlapped(store.root, store.committed, wanted), strict=True))
    for key, marker in markers.items():
        named = {name.decode() for name in _NAMED_FILE.findall(results.get(key) or b"")}
        if named & quoting:
            garbage.denied[marker.url] = marker.size
        elif key not in results:
            garbage.unneeded[marker.url] = marker.size
        needed_files |= named
    for name, blob in blobs.items():
        if name in quoting:
            garbage.denied[blob.url] = blob.size
        elif name not in needed_files and not is_young(blob):
            garbage.unneeded[blob.url] = blob.size
    return garbage


@dataclass(frozen=True, slots=True)
class _Listed:
    url: str
    size: int
    modified: float


def _listing(folder: str) -> dict[str, _Listed]:
    found = {}
    for path, info in files.filesystem(folder).find(folder, detail=True).items():
        _, prefix, name = path.rsplit("/", 2)
        modified = info["mtime"] if "mtime" in info else info["LastModified"].timestamp()
        found[name] = _Listed(f"{folder}/{prefix}/{name}", info["size"], modified)
    return found


def _raw_files(release: ReleaseFolder, struck: list[Struck]) -> list[str]:
    """The input files that are still as they were when they held a struck record."""
    paths = {(one.source, one.locator.rpartition(":")[0]) for one in struck}
    pinned = [
        (f"{release.run['roots'][name]}/{file['path']}", file["sha256"])
        for name, source in release.manifest["sources"].items()
        for file in source["files"]
        if (name, file["path"]) in paths
    ]
    # A hub commit never changes, and erasing must not wait for a download.
    return [
        url
        for url, sha256 in pinned
        if url.startswith("hf://") or (files.exists(url) and files.sha256(url) == sha256)
    ]
