"""Reads the files of one release."""

import errno
import hashlib
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from raycorpus import files
from raycorpus.errors import UserError, refuse_newer
from raycorpus.release.layout import FORMAT_VERSION, INFO, MANIFEST, RUN, ShardInfo
from raycorpus.release.paths import release_hint

REPAIR = "Run `raycorpus verify`, and restore the release from a copy."


class ReleaseFolder:
    """`info` is the content of `release.json`. A release not yet committed passes its draft."""

    def __init__(self, path: str | os.PathLike[str], info: dict[str, Any] | None = None) -> None:
        self.path = files.absolute(path)
        self.info: dict[str, Any] = info or _read_info(self.path)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def url(self, name: str) -> str:
        return f"{self.path}/{name}"

    @cached_property
    def shards(self) -> list[ShardInfo]:
        return [ShardInfo(**shard) for shard in self.info["shards"]]

    @property
    def ledger_files(self) -> list[str]:
        return [name for name in self.info["files"] if name.startswith("ledger/")]

    @property
    def history_files(self) -> list[str]:
        return [name for name in self.info["files"] if name.startswith("history/")]

    def ledger_files_of(self, source: str) -> list[str]:
        return [name for name in self.ledger_files if name.rpartition("-")[0] == f"ledger/{source}"]

    @cached_property
    def sources(self) -> dict[str, dict[str, Any]]:
        """Each source's settings, by name, in order of priority."""
        return {source["name"]: source for source in self.info["config"]["sources"]}

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return dict(files.read_json(self.url(MANIFEST)))

    @cached_property
    def inputs(self) -> dict[tuple[str, str], dict[str, Any]]:
        """Each pinned input file, by its source and its path."""
        sources = self.manifest["sources"].items()
        return {(name, file["path"]): file for name, own in sources for file in own["files"]}

    @cached_property
    def run(self) -> dict[str, Any]:
        """What the build computed and reused, and what that cost."""
        return dict(files.read_json(self.url(RUN)))

    def places_of(self, url: str) -> list[str]:
        """Where the build found a file, and where it is if it has moved with the workspace."""
        workspace = self.run["workspace"]
        if any(map(files.is_remote, (url, workspace, self.path))):
            return [url]
        now = files.parent(files.parent(self.path))
        return list(dict.fromkeys([url, files.absolute(os.path.relpath(url, workspace), now)]))

    def damaged(self, name: str) -> UserError:
        return UserError(
            f"{self.url(name)} is missing or is not the file that the release lists. {REPAIR}"
        )

    def read(self, name: str) -> bytes:
        """A whole file, checked against its checksum."""
        data = self.part(name, 0, None)
        if hashlib.sha256(data).hexdigest() != self.info["files"][name]["sha256"]:
            raise self.damaged(name)
        return data

    def part(self, name: str, start: int, end: int | None) -> bytes:
        """A range of bytes that the file must hold."""
        try:
            data = files.read(self.url(name), start, end)
        except FileNotFoundError:
            raise self.damaged(name) from None
        if end is not None and len(data) != end - start:
            raise self.damaged(name)
        return data

    def tokens(self, shard: ShardInfo, start: int, end: int) -> NDArray[Any]:
        dtype = np.dtype(self.info["tokenizer"]["dtype"])
        return np.frombuffer(
            self.part(shard.bin, start * dtype.itemsize, end * dtype.itemsize), dtype
        )

    @contextmanager
    def parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        try:
            with files.open_file(self.url(name)) as stream:
                yield pq.ParquetFile(stream)
        except (pa.ArrowInvalid, OSError) as error:
            # Arrow reports a corrupt page as an OSError without a number.
            if getattr(error, "errno", None) not in (None, errno.ENOENT):
                raise
            raise self.damaged(name) from error

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(name) as file:
            return file.read(columns, use_threads=False)

    def rows(self, name: str, numbers: Sequence[int]) -> Iterator[dict[str, Any]]:
        """Rows of a Parquet file by ascending number, at the cost of their row groups."""
        first = 0
        with self.parquet(name) as file:
            for group in range(file.num_row_groups):
                end = first + file.metadata.row_group(group).num_rows
                if own := numbers[bisect_left(numbers, first) : bisect_left(numbers, end)]:
                    table = file.read_row_group(group, use_threads=False)
                    # Not `take`: making its indices imports pandas, which is a third of `explain`.
                    columns = dict(zip(table.column_names, table.columns, strict=True))
                    for number in own:
                        yield {
                            key: column[number - first].as_py() for key, column in columns.items()
                        }
                first = end


def _read_info(path: str) -> dict[str, Any]:
    try:
        info = files.read_json(f"{path}/{INFO}")
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(
            f"{path} is not a release: it has no {INFO}. {release_hint(path)}"
        ) from None
    refuse_newer(info, FORMAT_VERSION, path)
    if not isinstance(info, dict) or not {"format_version", "identity", "files"} <= info.keys():
        raise UserError(f"{path}/{INFO} was not written by raycorpus. Restore it from a copy.")
    return dict(info)
