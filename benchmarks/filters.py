"""What the default preset keeps of good text and of junk, and what measuring costs.

    python -m benchmarks.filters DATA

DATA holds corpus/SOURCE/*.jsonl.zst and misc/page-furniture.jsonl.zst. It runs the build's own
cleaning, signals and limits in one process, and exits non-zero if a target is missed.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from raycorpus.arrays import values
from raycorpus.cli.output import say, say_table
from raycorpus.config.load import load_config
from raycorpus.plugins import modules_in
from raycorpus.sources.scan import read_records
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.limits import failures, rules_for
from raycorpus.text.signals import measure_all
from raycorpus.text.texts import Texts

ONLY_REPORTED = ("reuters-en", "reviews-zh")
JUNK_TARGETS = {"page-furniture": 0.90, "other-langs": 0.97}
BATCH_CHARS = 4_000_000
CONFIG = load_config({"name": "defaults", "sources": [{"name": "any", "path": "."}]})


@dataclass
class Tally:
    records: int = 0
    size: int = 0
    records_passed: int = 0
    size_passed: int = 0
    rules: Counter[str] = field(default_factory=Counter)


def batches(paths: list[Path]) -> Iterator[list[str]]:
    batch, chars = [], 0
    for path in paths:
        for _, record in read_records(str(path)):
            batch.append(record["text"])
            chars += len(record["text"])
            if chars >= BATCH_CHARS:
                yield batch
                batch, chars = [], 0
    if batch:
        yield batch


def judge(paths: list[Path], seconds: dict[str, float]) -> Tally:
    tally = Tally()
    for batch in batches(paths):
        texts = Texts(clean_texts(pa.array(batch, pa.large_string()), CONFIG.clean)[0])
        _ = texts.units  # deduplication needs them under any preset
        columns: dict[str, pa.Array] = {}
        for name, family in modules_in("raycorpus.text.signals").items():
            started = time.process_time()
            columns |= family.measure(texts)
            seconds[name] = seconds.get(name, 0) + time.process_time() - started
        failed = failures(pa.table(columns), rules_for(CONFIG, CONFIG.sources[0]))
        passed, sizes = ~np.isin(np.arange(len(texts)), values(failed["at"])), texts.utf8.lengths()
        tally.records += len(texts)
        tally.size += int(sizes.sum())
        tally.records_passed += int(passed.sum())
        tally.size_passed += int(sizes[passed].sum())
        tally.rules.update(failed["rule"].to_pylist())
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sources = {path.name: sorted(path.glob("*.zst")) for path in sorted(data.glob("corpus/*"))}
    sources["page-furniture"] = [data / "misc/page-furniture.jsonl.zst"]
    measure_all(Texts(["Compiles the kernels: é" * 3]))
    seconds: dict[str, float] = {}
    tallies = {name: judge(paths, seconds) for name, paths in sources.items()}
    say_table(
        ["source", "records", "% records pass", "% bytes pass", "commonest rules"],
        [
            (
                name,
                t.records,
                round(100 * t.records_passed / t.records, 2),
                round(100 * t.size_passed / t.size, 2),
                ", ".join(f"{rule} {count}" for rule, count in t.rules.most_common(3)),
            )
            for name, t in tallies.items()
        ],
    )
    good = [t for name, t in tallies.items() if name not in (*ONLY_REPORTED, *JUNK_TARGETS)]
    overall = sum(t.size_passed for t in good) / sum(t.size for t in good)
    results = [
        ("bytes of good sources that pass", overall, 0.97),
        ("the same, in the worst source", min(t.size_passed / t.size for t in good), 0.90),
    ]
    for name, target in JUNK_TARGETS.items():
        junk = tallies[name]
        results.append(
            (f"{name}: records rejected", 1 - junk.records_passed / junk.records, target)
        )
    say()
    say_table(["", "%", "target"], [(n, round(100 * v, 2), 100 * t) for n, v, t in results])
    costs = ", ".join(f"{name} {cost:.2f}" for name, cost in seconds.items())
    megabytes = sum(t.size for t in tallies.values()) / 1e6
    say(f"\n{sum(seconds.values()):.2f} CPU-seconds for {megabytes:.0f} MB: {costs}")
    sys.exit(any(value < target for _, value, target in results))


if __name__ == "__main__":
    main()
