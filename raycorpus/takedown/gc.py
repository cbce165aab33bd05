"""Removes the cache entries that no release needs, and every one that holds denied text.

It is safe beside a running build: what that build has written is spared unless it is known to hold
denied text, and a build recomputes whatever it finds missing.
"""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.engine.lease import running_since
from raycorpus.engine.store import Store
from raycorpus.release.layout import DENIED
from raycorpus.release.origin import input_places
from raycorpus.stages.decide.reasons import has_reason
from raycorpus.stages.deny.denylist import MOST_ENTRIES, DenyList
from raycorpus.stages.deny.entries import ENTRIES
from raycorpus.stages.deny.format_1 import SWOLLEN, is_format_1_text, is_swollen
from raycorpus.stages.deny.witness import deny_list_of
from raycorpus.stages.publish.naming import clear_unfinished
from raycorpus.stages.publish.run_record import RUNS
from raycorpus.takedown.blocks import blocks_of
from raycorpus.takedown.choices import choices_for
from raycorpus.takedown.follow import Followed, tables_of
from raycorpus.takedown.learned import MOST_LINES
from raycorpus.takedown.stored import History, StoredRelease

_NAMED_FILE = re.compile(rb'"file":"([0-9a-f]{32})"')
_TASK_KEY = re.compile(rb"[0-9a-f]{32}")
_CLOCK_SLACK_SECONDS = 2


@dataclass
class Garbage:
    """Files to remove, with their sizes, and the places outside the cache with denied text."""

    config: Config
    listed: DenyList
    unneeded: dict[str, int] = field(default_factory=dict)
    denied: dict[str, int] = field(default_factory=dict)
    releases: list[str] = field(default_factory=list)
    raw_files: list[str] = field(default_factory=list)
    unchecked_files: list[str] = field(default_factory=list)
    missing_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    build_running: bool = False
    # What the list still lacks: the texts of its unbound ids, and all that follows from it.
    bindings: pa.Table = field(default_factory=ENTRIES.empty_table)
    followed: Followed | None = None
    doubted: set[str] = field(default_factory=set)  # requests from which nothing may be learned
    added: int = 0

    def summary(self) -> dict[str, Any]:
        return {
            "unneeded": {"files": len(self.unneeded), "bytes": sum(self.unneeded.values())},
            "denied": {"files": len(self.denied), "bytes": sum(self.denied.values())},
            "releases_with_denied_text": self.releases,
            "raw_files_with_denied_text": self.raw_files,
            "raw_files_changed_since": self.unchecked_files,
            "missing_files": self.missing_files,
            "added_to_deny_list": self.added,
            "warnings": self.warnings,
            "build_running": self.build_running,
        }

    def remove(self) -> None:
        # The last chance to learn the texts of records that were denied before they were read.
        if self.followed and self.added:
            self.followed.save(self.config, self.listed, self.bindings, self.doubted)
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
    later_runs = files.names_in(f"{store.root}/{RUNS}")
    since = running_since(store.root)
    garbage.build_running = since is not None
    history = History(config.releases_url, store)
    needed = {key for release in history.releases for run in release.runs for key in run["tasks"]}
    quoting = _find_denied(garbage, history.releases) if len(garbage.listed.entries) else set()
    garbage.missing_files = history.missing

    def is_young(entry: _Listed) -> bool:
        return since is not None and entry.modified >= since - _CLOCK_SLACK_SECONDS

    needed_files: set[str] = set()
    results = files.overlapped(store.root, store.committed, list(markers))
    for (key, marker), result in zip(markers.items(), results, strict=True):
        named = {name.decode() for name in _NAMED_FILE.findall(result or b"")}
        is_live = key in needed or is_young(marker)
        if is_live and named & quoting:
            garbage.denied[marker.url] = marker.size
        elif not (is_live or _is_note(result)):
            garbage.unneeded[marker.url] = marker.size
        needed_files |= named if is_live else set()
    for name, blob in blobs.items():
        if name in quoting:
            garbage.denied[blob.url] = blob.size
        elif name not in needed_files and not is_young(blob):
            garbage.unneeded[blob.url] = blob.size
    for name in set(later_runs) - {f"{release.name}.json" for release in history.releases}:
        if not name.startswith("."):
            url = f"{store.root}/{RUNS}/{name}"
            garbage.unneeded[url] = files.filesystem(url).size(url)
    return garbage


def _is_note(result: bytes | None) -> bool:
    """A marker that names no file or task, such as pin's hashes, is small and may be in use."""
    return result is not None and not (_NAMED_FILE.search(result) or _TASK_KEY.fullmatch(result))


def _find_denied(garbage: Garbage, releases: list[StoredRelease]) -> set[str]:
    """Notes where denied text lies, and returns the cached files that may quote it."""
    followed = _follow(garbage, releases)
    quoting: set[str] = set()
    held: defaultdict[str, set[str]] = defaultdict(set)  # each input's checksums when it held some
    for release in releases:
        for block, found in followed.denied_in(release):
            table = block.ledger(["status", "locator", "reasons"]).take(found.rows)
            quoting |= block.files_quoting(pc.any(pc.equal(table["status"], "kept")).as_py())
            # It holds a kept record's text, and may quote any other that it did not yet deny.
            if not has_reason(table, DENIED).all() and release.path not in garbage.releases:
                garbage.releases.append(release.path)
            paths = pc.unique(pc.replace_substring_regex(table["locator"], r":\d+$", ""))
            for path in paths.to_pylist() if release.knows_inputs else ():
                for url in input_places(release, block.source, path):
                    held[url].add(release.inputs[block.source, path]["sha256"])
    _add_raw_files(garbage, releases, held)
    # A block whose ledger is missing cannot be checked, so its own files go too.
    checked = {f for r in releases for block in blocks_of(r) for f in block.files_quoting(True)}
    places = (place for release in releases for run in release.runs for place in run["blocks"])
    listed = {file for place in places for file in (*place["quoted_in"], *place.get("kept_in", ()))}
    return quoting | (listed - checked)


def _follow(garbage: Garbage, releases: list[StoredRelease]) -> Followed:
    listed = garbage.listed
    choices = choices_for(garbage.config, releases, listed.unbound_ids)
    unsure = [choice.id for choice in choices if len(choice.texts) > 1]
    for id in unsure:
        garbage.warnings.append(
            f"The deny list's id '{id}' has named several texts, and denies whichever has it. "
            f"To choose, run `raycorpus forget CONFIG --id {shlex.quote(id)}`."
        )
    settled = (choice.entries() for choice in choices if len(choice.texts) == 1)
    named = pa.concat_tables([ENTRIES.empty_table(), *settled])
    # An excerpt leaves its id unbound, so it is met again each time.
    is_listed = pc.and_(
        named["unreadable"].is_valid(),
        pc.is_in(named["fingerprint"], listed.entries["fingerprint"]),
    )
    garbage.bindings = named.filter(pc.invert(is_listed))
    if is_swollen(listed.entries):
        garbage.warnings.append(SWOLLEN.format(listed.url))
        garbage.doubted = set(
            listed.entries["request"].filter(is_format_1_text(listed.entries)).to_pylist()
        )
    bound = pa.concat_tables([listed.bound_by_builds, named])
    in_force = replace(listed, bound_by_builds=bound).in_force
    garbage.followed = followed = Followed(releases, tables_of(listed, in_force), unsure)
    learned = chain([listed.bound_by_builds, garbage.bindings], followed.entries(garbage.doubted))
    garbage.added = sum(map(len, learned))
    # A list that is full must not stand in the way of erasing.
    if len(listed.entries) + min(garbage.added, MOST_LINES) > MOST_ENTRIES:
        garbage.added = 0
    return followed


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


def _add_raw_files(
    garbage: Garbage, releases: list[StoredRelease], held: dict[str, set[str]]
) -> None:
    """Input files that held a denied record. One that no release has read as it is now may too."""
    seen = {file["sha256"] for r in releases if r.knows_inputs for file in r.inputs.values()}
    for url, checksums in sorted(held.items()):
        if url.startswith("hf://"):  # a commit never changes, and erasing waits for no download
            garbage.raw_files.append(url)
        elif files.exists(url):
            if (now := files.sha256(url)) in checksums:
                garbage.raw_files.append(url)
            elif now not in seen:
                garbage.unchecked_files.append(url)
