"""Reads the files of one release."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release.layout import FORMAT_VERSION, INFO, ShardInfo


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

    @contextmanager
    def parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        with files.open_file(self.url(name)) as stream:
            yield pq.ParquetFile(stream)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(name) as file:
            return file.read(columns, use_threads=False)

    def row(self, name: str, number: int) -> dict[str, Any]:
        """One row of a Parquet file, at the cost of its row group."""
        with self.parquet(name) as file:
            group = 0
            while number >= (size := file.metadata.row_group(group).num_rows):
                group, number = group + 1, number - size
            found: dict[str, Any] = file.read_row_group(group).slice(number, 1).to_pylist()[0]
            return found


def _read_info(path: str) -> dict[str, Any]:
    try:
        info = files.read_json(f"{path}/{INFO}")
    except (FileNotFoundError, NotADirectoryError):
        beside = files.parent(path)
        others = [n for n in files.names_in(beside) if files.exists(f"{beside}/{n}/{INFO}")]
        hint = "Give a folder such as WORKSPACE/releases/v1."
        hint = nearest(path.rpartition("/")[2], others).capitalize() if others else hint
        raise UserError(f"{path} is not a release: it has no {INFO}. {hint}") from None
    version = info.get("format_version") if isinstance(info, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path}/{INFO} was not written by raycorpus.")
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}. Upgrade raycorpus to read it.")
    return dict(info)
