"""Decontamination: recall of CMMLU and GSM8K items planted in real documents, and false alarms.

Usage: python -m benchmarks.decontamination DATA [--plants N] [--show N]

It plants up to `--plants` items for each row, and prints `--show` flagged documents.
"""

import csv
import json
import random
import re
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from opencc import OpenCC

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import read_blocks
from raycorpus.config.curation import Benchmark
from raycorpus.text.overlap.index import Items, build_index
from raycorpus.text.overlap.search import Searcher
from raycorpus.text.texts import Texts

_LENGTHS = ((30, 10**9), (20, 29), (13, 19), (0, 12))
_WIDE = {point: point + 0xFEE0 for point in range(0x21, 0x7F)}
_REPUNCTUATED = _WIDE | str.maketrans("，。？、“”（）,.?", ',.?,""()、。!')
_RANDOM = random.Random(0)


class Item(NamedTuple):
    benchmark: str
    question: str
    answers: list[str]

    def with_answers(self) -> str:
        if len(self.answers) == 1:
            return f"Q: {self.question}\nA: {self.answers[0]}"
        options = (f"{letter}. {text}" for letter, text in zip("ABCD", self.answers, strict=True))
        return "\n".join([self.question, *options])


def read_items(evals: Path) -> list[Item]:
    items = []
    for file in sorted(evals.glob("cmmlu/test/*.csv")):
        with file.open(encoding="utf-8", newline="") as stream:
            rows = csv.DictReader(stream)
            items += [Item("cmmlu", row["Question"], [row[c] for c in "ABCD"]) for row in rows]
    records = map(json.loads, (evals / "gsm8k/test.jsonl").read_bytes().splitlines())
    return items + [Item("gsm8k", record["question"], [record["answer"]]) for record in records]


def perturb(text: str, benchmark: str) -> str:
    """Changes one character, or one English word, at a random place in every 25."""
    pieces = list(text) if benchmark == "cmmlu" else re.findall(r"\s*\S+", text)
    for start in range(0, len(pieces), 25):
        if (at := start + _RANDOM.randrange(25)) < len(pieces):
            pieces[at] = "龘" if benchmark == "cmmlu" else " zebra"
    return "".join(pieces)


_TRADITIONAL, _TAIWANESE = OpenCC("s2t"), OpenCC("s2twp")
_CHANGES: dict[str, Callable[[str, str], str]] = {
    "verbatim": lambda text, _: text,
    "re-wrapped": lambda text, benchmark: textwrap.fill(text, 17 if benchmark == "cmmlu" else 40),
    "width, punctuation": lambda text, _: text.translate(_REPUNCTUATED),
    "1 in 25 changed": perturb,
    "first 3/4": lambda text, _: text[: len(text) * 3 // 4],
    "Traditional": lambda text, _: _TRADITIONAL.convert(text),
    "Taiwan's terms": lambda text, _: _TAIWANESE.convert(text),
}
_PARTS: dict[str, Callable[[Item], str]] = {
    "item": Item.with_answers,
    "question": lambda item: item.question,
    "answer": lambda item: "\n".join(item.answers),
}


def recall(searcher: Searcher, items: list[Item], hosts: list[str], most: int) -> None:
    print("| benchmark | planted | units | items |", " | ".join(_CHANGES), "|")
    print("|---|---|---|" + "--:|" * (len(_CHANGES) + 1))
    benchmarks = np.array([item.benchmark for item in items])
    for benchmark in np.unique(benchmarks):
        for part, text_of in _PARTS.items():
            bare = [
                "\n".join([i.question, *i.answers]) if part == "item" else text_of(i) for i in items
            ]
            units = Texts(bare).units.lengths()
            for low, high in _LENGTHS:
                fitting = (benchmarks == benchmark) & (units >= low) & (units <= high)
                if not (chosen := np.flatnonzero(fitting).tolist()):
                    continue
                chosen = _RANDOM.sample(chosen, min(most, len(chosen)))
                cells = []
                for change in _CHANGES.values():
                    plants = [change(text_of(items[i]), benchmark) for i in chosen]
                    cells.append(f"{_found(searcher, plants, chosen, hosts):.1%}")
                span = f"{low}+" if low == 30 else f"{low}-{high}"
                print(f"| {benchmark} | {part} | {span} | {len(chosen)} |", " | ".join(cells), "|")


def _found(searcher: Searcher, plants: list[str], items: list[int], hosts: list[str]) -> float:
    """The share of documents in which the very item that was planted is found."""
    documents = []
    for plant in plants:
        host = _RANDOM.choice(hosts)
        at = _RANDOM.randrange(len(host))
        documents.append(f"{host[:at]}\n{plant}\n{host[at:]}")
    found = searcher.search(Texts(documents))
    wanted = searcher.index.twins[items][found["row"].to_numpy()]
    return int((found["item"].to_numpy() == wanted).sum()) / len(plants)


def false_alarms(searcher: Searcher, items: list[Item], blocks: list[pa.Array], show: int) -> None:
    seconds, flagged = 0.0, []
    for block in blocks:
        started = time.process_time()
        found = searcher.search(Texts(block))
        seconds += time.process_time() - started
        for hit in {hit["row"]: hit for hit in reversed(found.to_pylist())}.values():
            span = block[hit["row"]].as_py()[hit["start"] : hit["end"]]
            flagged.append(f"{hit['share']} {items[hit['item']].with_answers()!r}\n    {span!r}")
    documents, size = sum(map(len, blocks)), sum(block.nbytes for block in blocks)
    print(f"{len(flagged)} of {documents} documents flagged ({len(flagged) / documents:.3%})")
    print(f"{size / 1e6 / seconds:.0f} MB per CPU-second, finding the units included")
    print(*_RANDOM.sample(flagged, min(show, len(flagged))), sep="\n")


def main(data: Folder, plants: int = 1000, show: int = 0) -> None:
    items = read_items(data / "evals")
    defaults, ones = Benchmark(name="any", path=".", fields=["any"]), np.ones(len(items))
    given = Items(
        Texts([item.question for item in items]),
        Texts(["\n".join(item.answers) for item in items]),
        np.array([len(item.answers) > 1 for item in items]),
        np.array([item.benchmark for item in items]),
        ones * defaults.share,
        ones * defaults.min_units,
    )
    index = build_index(given)
    print(f"{len(items)} items, {(index.twins < 0).sum()} too short to check")
    searcher, blocks = Searcher(index), list(read_blocks(data / "corpus"))
    hosts = [text for block in blocks for text in block[:200].to_pylist() if 200 < len(text) < 3000]
    recall(searcher, items, hosts, plants)
    false_alarms(searcher, items, blocks, show)


if __name__ == "__main__":
    run(main)
