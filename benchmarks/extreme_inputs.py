"""Builds from one huge file, from very many small files and from one very long document.

python -m benchmarks.extreme_inputs DATA SCRATCH huge [--gigabytes 3, compressed]
python -m benchmarks.extreme_inputs DATA SCRATCH many [--files 100000]
python -m benchmarks.extreme_inputs DATA SCRATCH book [--megabytes 50]

It prints each stage's use of the cores and the largest processes. The text is that of DATA/corpus,
with its letters permuted in each further round so that no round is a copy of another.
"""

import random
import string
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Literal

import numpy as np
import orjson
import pyarrow as pa

from benchmarks.arguments import Folder, run
from benchmarks.builds import build, command, write_config
from benchmarks.corpus_texts import texts_in

_SWAPS = 4  # Han characters trade places within groups of this many


def texts(data: Path) -> Iterator[str]:
    for round in count():
        table, generator = np.arange(0x110000, dtype="<u4"), random.Random(round)
        if round:
            han = table[0x4E00:0xA000].reshape(-1, _SWAPS)
            han[:] = np.random.default_rng(round).permuted(han, axis=1)
            for letters in (b"aeiou", b"bcdfglmnprst", string.digits.encode()):
                table[list(letters)] = generator.sample(letters, len(letters))
        for text in texts_in(data / "corpus"):
            points = np.frombuffer(text.encode("utf-32-le"), "<u4")
            yield table[points].tobytes().decode("utf-32-le")


def write_huge(data: Path, folder: Path, size: float) -> None:
    with pa.output_stream(str(path := folder / "huge.jsonl.zst")) as packed:
        for number, text in enumerate(texts(data)):
            packed.write(orjson.dumps({"id": number, "text": text}) + b"\n")
            if number % 1000 == 0 and path.stat().st_size >= size:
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


def report(config: Path, title: str) -> None:
    pinning = command("pin", config)
    usage, result = build(config)
    print(f"{title}: pin {pinning.seconds:.1f} s, build {usage.seconds:.1f} s", end=", ")
    print(f"{usage.cpu_seconds / usage.seconds:.2f} cores busy", end=", ")
    print(f"peak {usage.peak_rss / 1e6:.0f} MB, driver {usage.driver_peak_rss / 1e6:.0f} MB")
    for stage, cost in result["stages"].items():
        cores = cost["cpu_seconds"] / max(cost["seconds"], 1e-9)
        print(f"  {stage:8} {cost['seconds']:7.1f} s  {cores:.2f} cores in tasks", end="  ")
        print(f"{cost['computed']} computed, {cost['reused']} reused")
    for process in sorted(usage.processes, key=lambda one: -one.peak_rss)[:4]:
        print(f"  {process.peak_rss / 1e6:6.0f} MB  {process.name[:70]}")


def main(
    data: Folder,
    scratch: Folder,
    case: Literal["huge", "many", "book"],
    gigabytes: float = 3,
    files: int = 100_000,
    megabytes: float = 50,
) -> None:
    config = write_config(scratch / case, data, [{"name": "input", "path": "input"}])
    (folder := config.with_name("input")).mkdir()
    if case == "huge":
        write_huge(data, folder, gigabytes * 1e9)
    elif case == "many":
        write_many(data, folder, files)
    else:
        write_book(data, folder, megabytes * 1e6)
    report(config, case)
    if case == "many":
        (folder / "000/000500a.txt").write_bytes("后来又添了一个小文件。".encode())
        report(config, "with one more file")


if __name__ == "__main__":
    run(main)
