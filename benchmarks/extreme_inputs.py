"""Builds from one huge file, from very many small files and from one very long document.

python -m benchmarks.extreme_inputs DATA SCRATCH huge [--gigabytes 3]
python -m benchmarks.extreme_inputs DATA SCRATCH many [--files 100000]
python -m benchmarks.extreme_inputs DATA SCRATCH book [--megabytes 50]

It prints each stage's use of the cores and the largest processes. The text is that of DATA/corpus,
with its letters permuted in each further round so that no round is a copy of another.
"""

import argparse
import json
import random
import string
import sys
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import orjson

from benchmarks.processes import measure
from raycorpus.sources.compression import zstd  # type: ignore[attr-defined]
from raycorpus.sources.scan import read_records

_SWAPS = 4  # Han characters trade places within groups of this many


def texts(data: Path) -> Iterator[str]:
    for round in count():
        table, generator = np.arange(0x110000, dtype="<u4"), random.Random(round)
        if round:
            han = table[0x4E00:0xA000].reshape(-1, _SWAPS)
            han[:] = np.random.default_rng(round).permuted(han, axis=1)
            for letters in (b"aeiou", b"bcdfglmnprst", string.digits.encode()):
                table[list(letters)] = generator.sample(letters, len(letters))
        for shard in sorted(data.glob("corpus/*/*.jsonl.zst")):
            for _, record in read_records(str(shard)):
                points = np.frombuffer(record["text"].encode("utf-32-le"), "<u4")
                yield table[points].tobytes().decode("utf-32-le")


def write_huge(data: Path, folder: Path, size: float) -> None:
    with (folder / "huge.jsonl.zst").open("wb") as raw, zstd.open(raw, "wb", level=1) as packed:
        for number, text in enumerate(texts(data)):
            packed.write(orjson.dumps({"id": number, "text": text}) + b"\n")
            if raw.tell() >= size:
                return


def write_many(data: Path, folder: Path, files: int) -> None:
    for number, text in enumerate(islice(texts(data), files)):
        (folder / f"{number // 1000:03d}").mkdir(exist_ok=True)
        (folder / f"{number // 1000:03d}/{number:06d}.txt").write_bytes(text.encode())


def write_book(data: Path, folder: Path, size: float) -> None:
    with (folder / "book.txt").open("wb") as book:
        for text in texts(data):
            book.write(text.encode() + b"\n\n")
            if book.tell() >= size:
                return


def build(config: Path, title: str) -> None:
    command = [sys.executable, "-m", "raycorpus"]
    pinning = measure([*command, "pin", config])
    usage = measure([*command, "build", config, "--json"])
    print(f"{title}: pin {pinning.seconds:.1f} s, build {usage.seconds:.1f} s", end=", ")
    print(f"{usage.cpu_seconds / usage.seconds:.2f} cores busy", end=", ")
    print(f"peak {usage.peak_rss / 1e6:.0f} MB, driver {usage.driver_peak_rss / 1e6:.0f} MB")
    for stage, cost in json.loads(usage.stdout)["stages"].items():
        cores = cost["cpu_seconds"] / max(cost["seconds"], 1e-9)
        print(f"  {stage:8} {cost['seconds']:7.1f} s  {cores:.2f} cores in tasks", end="  ")
        print(f"{cost['computed']} computed, {cost['reused']} reused")
    for process in sorted(usage.processes, key=lambda one: -one.peak_rss)[:4]:
        print(f"  {process.peak_rss / 1e6:6.0f} MB  {process.name[:70]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("case", choices=["huge", "many", "book"])
    parser.add_argument("--gigabytes", type=float, default=3, help="compressed")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--megabytes", type=float, default=50)
    given = parser.parse_args()
    data, folder = given.data.resolve(), given.scratch / given.case / "input"
    folder.mkdir(parents=True)
    settings = {
        "name": given.case,
        "sources": [{"name": "input", "path": "input"}],
        "tokenizer": {"file": str(data / "tokenizer.json")},
    }
    if given.case == "huge":
        write_huge(data, folder, given.gigabytes * 1e9)
    elif given.case == "many":
        write_many(data, folder, given.files)
    else:
        write_book(data, folder, given.megabytes * 1e6)
    config = folder.with_name("corpus.yaml")
    config.write_text(json.dumps(settings))
    build(config, given.case)
    if given.case == "many":
        (folder / "000/000500a.txt").write_bytes("后来又添了一个小文件。".encode())
        build(config, "with one more file")


if __name__ == "__main__":
    main()
