"""Reads the files of one release."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from raycorpus import files
from raycorpus.errors import UserError, nearest, refuse_newer
from raycorpus.release.layout import FORMAT_VERSION, INFO, MANIFEST, RUN, ShardInfo


class ReleaseFolder:
    """`info` is the content of `release.json`. A release not yet committed passes its draft."""

    def __init__(self, path: str | os.PathLike[str], info: dict[str, Any] | None = None) -> None:
        self.path = files.absolute(path)
        self.info: dict[str, Any] = info or _read_info(self.path)

    def url(self, name: str) -> str:
        return f"{self.path}/{name}"

    @cached_property
    def shards(self) -> list[ShardInfo]:
        return [ShardInfo(**shard) for shard in self.info["shards"]]

    @property
    def ledger_files(self) -> list[str]:
        return [name for name in self.info["files"] if name.startswith("ledger/")]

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
    def run(self) -> dict[str, Any]:
        """What the build computed and reused, and what that cost."""
        return dict(files.read_json(self.url(RUN)))

    @contextmanager
    def parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        with files.open_file(self.url(name)) as stream:
            yield pq.ParquetFile(stream)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(name) as file:
            return file.read(columns, use_threads=False)

    def row(self, name: str, number: int) -> dict[str, Any]:
        return self.rows(name, [number])[0]

    def rows(self, name: str, numbers: Sequence[int]) -> list[dict[str, Any]]:
        """Some rows of a Parquet file, in the file's order, at the cost of their row groups."""
        found, first = [], 0
        with self.parquet(name) as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                if own := sorted(n - first for n in numbers if 0 <= n - first < size):
                    table = file.read_row_group(group, use_threads=False)
                    found += [table.slice(row, 1).to_pylist()[0] for row in own]
                first += size
        return found


def _read_info(path: str) -> dict[str, Any]:
    try:
        info = files.read_json(f"{path}/{INFO}")
    except (FileNotFoundError, NotADirectoryError):
        beside = files.parent(path)
        others = [n for n in files.names_in(beside) if files.exists(f"{beside}/{n}/{INFO}")]
        hint = "Give a folder such as WORKSPACE/releases/v1."
        hint = nearest(path.rpartition("/")[2], others).capitalize() if others else hint
        if files.exists(f"{path}/releases"):
            hint = f"It is a workspace: give one of the folders in {path}/releases."
        raise UserError(f"{path} is not a release: it has no {INFO}. {hint}") from None
    refuse_newer(info, FORMAT_VERSION, path)
    if not isinstance(info, dict) or not isinstance(info.get("format_version"), int):
        raise UserError(f"{path}/{INFO} was not written by raycorpus.")
    return dict(info)
