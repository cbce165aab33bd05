"""A workspace's releases as a takedown reads them: any of their files may be missing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from raycorpus import files
from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import generation_of
from raycorpus.release.layout import INFO, MANIFEST, RUN, ShardInfo
from raycorpus.stages.publish.run_record import RUNS


class StoredRelease(ReleaseFolder):
    def __init__(self, path: str, store: Store, info: dict[str, Any] | None = None) -> None:
        super().__init__(path, info)
        self.store = store
        self.missing: set[str] = set()  # the files that a takedown needed and could not read
        self.blocks: list[Any] | None = None  # see `blocks_of`

    @contextmanager
    def tolerating(self, name: str) -> Iterator[None]:
        try:
            yield
        except (UserError, FileNotFoundError):
            self.missing.add(self.url(name))

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        """The record of its own build, and of a later one that made the same release again."""
        found = []
        with self.tolerating(RUN):
            found.append(self.run)
        with suppress(UserError, FileNotFoundError):
            later = files.read_json(f"{self.store.root}/{RUNS}/{self.name}.json")
            if later["identity"] == self.info["identity"]:
                found.append(later)
        return found

    @cached_property
    def knows_inputs(self) -> bool:
        with self.tolerating(MANIFEST):
            return bool(self.inputs and self.runs) and self.url(RUN) not in self.missing
        return False

    @cached_property
    def shards(self) -> list[ShardInfo]:
        """Those whose source index is still there."""
        listed = [ShardInfo(**shard) for shard in self.info["shards"]]
        urls = [self.url(shard.sources) for shard in listed]
        present = files.overlapped(self.path, files.exists, urls)
        self.missing.update(url for url, found in zip(urls, present, strict=True) if not found)
        return [shard for shard, found in zip(listed, present, strict=True) if found]

    @cached_property
    def cleaning(self) -> Clean:
        return Clean(**self.info["config"]["clean"])

    @property
    def edition(self) -> int:
        """Of the masking that its text has had."""
        return int(self.info.get("masking_edition", 1))


class History:
    """`releases` are in order of age, the oldest first."""

    def __init__(self, folder: str, store: Store) -> None:
        self.releases: list[StoredRelease] = []
        self._unreadable: list[str] = []
        for name in sorted(files.names_in(folder), key=lambda name: (len(name), name)):
            url = f"{folder}/{name}"
            if name.startswith("."):
                continue
            if files.exists(f"{url}/{INFO}") and _is_json(f"{url}/{INFO}"):
                self.releases.append(StoredRelease(url, store))
            elif files.names_in(url) not in ([], [name]):  # a store lists a file as itself
                self._unreadable.append(f"{url}/{INFO}")
        self.releases.sort(key=lambda r: (generation_of(r), r.runs[0]["started"] if r.runs else ""))

    @property
    def missing(self) -> list[str]:
        return sorted({*self._unreadable}.union(*(release.missing for release in self.releases)))


def _is_json(url: str) -> bool:
    with suppress(UserError):
        return files.read_json(url) is not None
    return False
