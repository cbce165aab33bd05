"""The records of `.jsonl.zst` files, for benchmarks that run without a build."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from raycorpus.text.clean import clean


def files_in(path: Path) -> list[Path]:
    return sorted(path.rglob("*.jsonl.zst")) if path.is_dir() else [path]


def records_in(path: Path) -> Iterator[dict[str, Any]]:
    """Those of a file, or of every file under a folder."""
    for file in files_in(path):
        yield from map(orjson.loads, pa.input_stream(str(file)).read().splitlines())


def texts_in(path: Path) -> Iterator[str]:
    return (record["text"] for record in records_in(path))


def read_blocks(path: Path) -> Iterator[pa.Array]:
    """The cleaned texts of each file."""
    for file in files_in(path):
        yield clean(pa.array(texts_in(file), pa.large_string()))[0]
