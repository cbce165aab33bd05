"""Removes the cache entries that no release needs, and every one that holds denied text.

It is safe beside a running build: what that build has written is spared unless it is known to hold
denied text, and a build recomputes whatever it finds missing.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.engine.lease import running_since
from raycorpus.engine.store import Store
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import releases_in
from raycorpus.release.origin import input_places
from raycorpus.stages.deny.denylist import ENTRIES, MOST_ENTRIES, DenyList, add_entries
from raycorpus.stages.deny.witness import deny_list_of
from raycorpus.stages.publish.cached_texts import block_texts
from raycorpus.stages.publish.naming import clear_unfinished
from raycorpus.takedown.learn import follow

_NAMED_FILE = re.compile(rb'"file":"([0-9a-f]{32})"')
_CLOCK_SLACK_SECONDS = 2


@dataclass
class Garbage:
    """Files to remove, with their sizes, and the places outside the cache with denied text."""

    config: Config
    listed: DenyList
    learned: pa.Table = field(default_factory=ENTRIES.empty_table)  # what the list still lacks
    unneeded: dict[str, int] = field(default_factory=dict)
    denied: dict[str, int] = field(default_factory=dict)
    releases: list[str] = field(default_factory=list)
    raw_files: list[str] = field(default_factory=list)
    unchecked_files: list[str] = field(default_factory=list)
    build_running: bool = False

    def summary(self) -> dict[str, Any]:
        return {
            "unneeded": {"files": len(self.unneeded), "bytes": sum(self.unneeded.values())},
            "denied": {"files": len(self.denied), "bytes": sum(self.denied.values())},
            "releases_with_denied_text": self.releases,
            "raw_files_with_denied_text": self.raw_files,
            "raw_files_changed_since": self.unchecked_files,
            "added_to_deny_list": len(self.learned),
            "build_running": self.build_running,
        }

    def remove(self) -> None:
        # The last chance to learn the texts of records that were denied before they were read.
        if len(self.learned):
            add_entries(self.config.deny_url, self.listed, self.learned)
        clear_unfinished(self.config.releases_url, self.config.cache_url)
        urls = [*self.unneeded, *self.denied]
        # Markers go first, so that an interrupted run leaves none that names a missing file.
        for markers in (True, False):
            part = [url for url in urls if (url.rsplit("/", 3)[1] == "tasks") == markers]
            files.overlapped(urls[0] if urls else "", files.remove, part)


def find_garbage(config: Config) -> Garbage:
    store, garbage = Store(config.cache_url), Garbage(config, deny_list_of(config))
    # Listed before anything else is read, so that whatever a build adds later is never seen.
    markers, blobs = (_listing(f"{store.root}/{folder}") for folder in ("tasks", "blobs"))
    since = running_since(store.root)
    garbage.build_running = since is not None
    releases = releases_in(config.releases_url)
    needed_tasks = {key for release in releases for key in release.run["tasks"]}
    quoting: set[str] = set()
    if len(garbage.listed.entries):
        struck, learned = follow(releases, store, garbage.listed.entries)
        # A list that is full must not stand in the way of erasing.
        garbage.learned = learned.slice(0, MOST_ENTRIES - len(garbage.listed.entries))
        _add_raw_files(garbage, releases, struck)
        for release, found in zip(releases, struck, strict=True):
            quoting |= _files_quoting(release, store, found)
            # It holds a kept record's text, and may quote any other that it did not yet deny.
            if not all(found["was_denied"].to_pylist()):
                garbage.releases.append(release.path)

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


def _files_quoting(release: ReleaseFolder, store: Store, struck: pa.Table) -> set[str]:
    blocks = map(block_texts(store, release.run, "texts").block_of, struck["position"].to_pylist())
    return {
        file
        for block, status in set(zip(blocks, struck["status"].to_pylist(), strict=True))
        for kind in (("quoted_in", "kept_in") if status == "kept" else ("quoted_in",))
        for file in release.run["blocks"][block][kind]
    }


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


def _add_raw_files(garbage: Garbage, releases: list[ReleaseFolder], struck: list[pa.Table]) -> None:
    """Input files that held a struck record. One that no release has read as it is now may too."""
    held: defaultdict[str, set[str]] = defaultdict(set)  # its checksums when it did
    for release, found in zip(releases, struck, strict=True):
        paths = pc.replace_substring_regex(found["locator"], r":\d+$", "")
        for source, path in set(zip(found["source"].to_pylist(), paths.to_pylist(), strict=True)):
            for url in input_places(release, source, path):
                held[url].add(release.inputs[source, path]["sha256"])
    seen = {file["sha256"] for release in releases for file in release.inputs.values()}
    for url, checksums in sorted(held.items()):
        if url.startswith("hf://"):  # a commit never changes, and erasing waits for no download
            garbage.raw_files.append(url)
        elif files.exists(url):
            if (now := files.sha256(url)) in checksums:
                garbage.raw_files.append(url)
            elif now not in seen:
                garbage.unchecked_files.append(url)
