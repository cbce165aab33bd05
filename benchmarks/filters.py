"""What the default preset keeps of good text and of junk, and what measuring costs.

    python -m benchmarks.filters DATA

DATA holds corpus/, misc/, html/gold.jsonl and evals/. It runs the build's own
cleaning, signals and limits in one process, and exits non-zero if a target is missed.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import orjson
import pyarrow as pa

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import texts_in
from benchmarks.decontamination import read_items
from raycorpus.arrays import values
from raycorpus.cli.output import say, say_table
from raycorpus.config.load import load_config
from raycorpus.plugins import modules_in
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.limits import failures, rules_for
from raycorpus.text.signals import measure_all
from raycorpus.text.texts import Texts

ONLY_REPORTED = ("reuters-en", "reviews-zh")
WEB_SAMPLES = ("c4-en", "web-en-line-quality", "web-zh-registers")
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


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, chars = [], 0
    for text in texts:
        batch.append(text)
        chars += len(text)
        if chars >= BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def judge(source: Iterable[str], seconds: dict[str, float]) -> Tally:
    tally = Tally()
    for batch in batches(source):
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


def main(data: Folder) -> None:
    corpus = sorted(data.glob("corpus/*"))
    sources: dict[str, Iterable[str]] = {path.name: texts_in(path) for path in corpus}
    for name in ("page-furniture", *WEB_SAMPLES):
        sources[name] = texts_in(data / f"misc/{name}.jsonl.zst")
    pages = (data / "html/gold.jsonl").read_bytes().splitlines()
    sources["main text of pages"] = [orjson.loads(page)["text"] for page in pages]
    sources["exam questions"] = [item.with_answers() for item in read_items(data / "evals")]
    measure_all(Texts(["Compiles the kernels: é" * 3]))
    seconds: dict[str, float] = {}
    tallies = {name: judge(texts, seconds) for name, texts in sources.items()}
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
    good = [tallies[p.name] for p in corpus if p.name not in (*ONLY_REPORTED, *JUNK_TARGETS)]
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
    run(main)
