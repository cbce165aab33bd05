"""Measures `forget` and `gc` on one large source, all of whose records are in one group.

    python -m benchmarks.takedown SCRATCH [--records 1200000]

A second source has a near copy of every thousandth record. After the large one has been forgotten
and removed, a build must still deny them all.
"""

from pathlib import Path

import numpy as np
import orjson
import yaml

from benchmarks.arguments import Folder, run
from benchmarks.commands import timed
from raycorpus import Release

_CHARS = 60
_COPIED_ONE_IN = 1000
_DENIED = "SELECT count(*) AS n FROM ledger WHERE reasons[1].rule = 'denied'"


def write_sources(folder: Path, records: int) -> None:
    generator = np.random.default_rng(0)
    with open(folder / "large.jsonl", "wb") as large, open(folder / "copies.jsonl", "wb") as copies:
        for id in range(records):
            text = (
                generator.integers(0x5000, 0x6000, _CHARS, np.uint16).tobytes().decode("utf-16le")
            )
            large.write(orjson.dumps({"id": id, "text": text, "group_id": "one"}) + b"\n")
            if id % _COPIED_ONE_IN == 0:
                copies.write(orjson.dumps({"id": id, "text": text + "完"}) + b"\n")


def main(scratch: Folder, records: int = 1_200_000) -> None:
    scratch.mkdir(parents=True)
    write_sources(scratch, records)

    def config(*names: str) -> Path:
        settings = {
            "name": "takedown",
            "sources": [{"name": name, "path": f"{name}.jsonl"} for name in names],
            "filters": {"preset": "none"},
            "split": {"train": 1000, "validation": 0, "test": 0, "inherit": None},
            "tokenizer": {"train": {"vocab_size": 300, "sample_bytes": 1 << 20}},
        }
        (scratch / "corpus.yaml").write_text(yaml.safe_dump(settings))
        return scratch / "corpus.yaml"

    both = config("large", "copies")
    timed("build", "build", both)
    timed("forget --id", "forget", both, "--id", "large:7")
    timed("forget --source", "forget", both, "--source", "large")
    timed("gc --dry-run", "gc", both, "--dry-run")
    size = sum(file.stat().st_size for file in scratch.glob("*.deny.jsonl.d/*"))
    print(f"side files: {size / 1e6:,.0f} MB")
    rest = config("copies")
    timed("pin", "pin", rest)
    timed("build without the source", "build", rest, "--set", "tokenizer.release=v1")
    [row] = Release(scratch / "work/releases/v2").sql(_DENIED)
    print(f"copies denied: {row['n']:,} of {-(-records // _COPIED_ONE_IN):,}")


if __name__ == "__main__":
    run(main)
