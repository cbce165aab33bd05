"""A release's files as arrays: memory-mapped if local, else through a bounded cache on disk."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import xxhash

from raycorpus import files
from raycorpus.release.folder import ReleaseFolder

# A shuffled sequence is a few kilobytes of any shard, so caching whole shards would thrash.
PAGE_BYTES = 128 << 10
_SEAL_BYTES = 16
_PAGES_IN_MEMORY = 256
_ITEM_BYTES = {"B": 1, "i": 4, "q": 8}

Array = Sequence[int]  # only a slice of an array of bytes is taken, and that is a buffer
Code = Literal["B", "i", "q"]


class LocalFiles:
    def __init__(self, release: ReleaseFolder) -> None:
        self._release = release

    def array(self, name: str, code: Code, part: slice) -> Array:
        # Unlike Python's, Arrow's mapping holds no descriptor, so thousands may stay open.
        try:
            with pa.memory_map(self._release.url(name)) as file:
                data = memoryview(file.read_buffer()).cast("B")
        except FileNotFoundError:
            raise self._release.damaged(name) from None
        if len(data) != self._release.info["files"][name]["size"]:
            raise self._release.damaged(name)
        return data[part].cast(code)


class CachedFiles:
    """Each page of the release has one place among a fixed number of files.

    So the cache cannot outgrow its bound, and processes share it without locks. Pages are numbered
    through the release: one that fits in the cache is fetched only once.
    """

    def __init__(self, release: ReleaseFolder, names: list[str], folder: Path, limit: int) -> None:
        self._release, self._folder = release, folder / "pages"
        self._places = limit // (PAGE_BYTES + _SEAL_BYTES)
        pages = (-(-release.info["files"][name]["size"] // PAGE_BYTES) for name in names)
        first = xxhash.xxh32_intdigest(release.info["identity"].encode())
        self._first_page = dict(zip(names, accumulate(pages, initial=first), strict=False))
        self.page = lru_cache(_PAGES_IN_MEMORY)(self._page)
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for file in self._folder.glob("*.page"):  # left by a run with a larger bound
            if file.stem.isdigit() and int(file.stem) >= self._places:
                file.unlink(missing_ok=True)

    def array(self, name: str, code: Code, part: slice) -> Array:
        start, end, _ = part.indices(self._release.info["files"][name]["size"])
        return _RemoteArray(self, name, range(start, end, _ITEM_BYTES[code]))

    def read(self, name: str, start: int, end: int) -> bytes:
        return b"".join(
            self.page(name, at // PAGE_BYTES)[max(start - at, 0) : end - at]
            for at in range(start - start % PAGE_BYTES, end, PAGE_BYTES)
        )

    def _page(self, name: str, number: int) -> bytes:
        listed = self._release.info["files"][name]
        label = f"{listed['sha256']}:{number}".encode()
        place = self._folder / f"{(self._first_page[name] + number) % max(self._places, 1)}.page"
        with suppress(FileNotFoundError):
            stored = place.read_bytes()
            if stored[:_SEAL_BYTES] == xxhash.xxh3_128_digest(label + stored[_SEAL_BYTES:]):
                return stored[_SEAL_BYTES:]
        start, end = number * PAGE_BYTES, min((number + 1) * PAGE_BYTES, listed["size"])
        data = self._release.part(name, start, end)
        if self._places:
            files.write(str(place), xxhash.xxh3_128_digest(label + data) + data, durable=False)
        return data


class _RemoteArray(Sequence[int]):
    def __init__(self, cache: CachedFiles, name: str, offsets: range) -> None:
        self._cache, self._name, self._offsets = cache, name, offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: Any) -> Any:
        at = self._offsets[index]
        if isinstance(at, range):
            return self._cache.read(self._name, at.start, at.stop)
        return int.from_bytes(self._cache.read(self._name, at, at + self._offsets.step), "little")
