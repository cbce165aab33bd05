"""The texts of a folder of `.jsonl.zst` files, for benchmarks that run without a build."""

from collections.abc import Iterator
from pathlib import Path

import orjson
import pyarrow as pa

from raycorpus.text.clean import clean


def read_blocks(folder: Path) -> Iterator[pa.Array]:
    """The cleaned texts of each file."""
    for file in sorted(folder.rglob("*.jsonl.zst")):
        lines = pa.input_stream(str(file)).read().splitlines()
        yield clean(pa.array([orjson.loads(line)["text"] for line in lines], pa.large_string()))[0]
