"""Judges a build's duplicates and groups by the exact Jaccard similarity of shingles.

    python -m benchmarks.dedup_quality DATA SCRATCH

The oracle shares no code with the product. It finds every pair at 0.8 or more by prefix filtering:
two such texts must share one of the rarest fifth of either's shingles.
"""

import re
import unicodedata
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.arguments import Folder, run
from benchmarks.builds import build, corpus_sources, write_config
from benchmarks.corpus_texts import records_in
from raycorpus import Release

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\u0e00-\u0fff\U00020000-\U0003ffff"
_UNIT = re.compile(f"(?=\\w)[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
Shingles = NDArray[np.uint64]


def units_of(text: str) -> list[str]:
    return _UNIT.findall(unicodedata.normalize("NFKC", text).lower())


def grams(units: list[str], size: int) -> Shingles:
    """A hash of each `size` consecutive units."""
    hashes = np.fromiter(map(hash, units), np.int64, len(units)).view(np.uint64)
    found = np.zeros(max(len(units) - size + 1, 0), np.uint64)
    for shift in range(size):
        found = found * np.uint64(0x9E3779B97F4A7C15) + hashes[shift : shift + len(found)]
    return found


def shingles(text: str) -> tuple[Shingles, list[str] | None]:
    """A text's shingles, and its digit runs if it is short."""
    units = units_of(text)
    return np.unique(grams(units, 5)), re.findall(r"\d+", " ".join(units)) if len(
        units
    ) < 200 else None


def jaccard(one: Shingles, other: Shingles) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared) if len(one) + len(other) else 1.0


def similar_pairs(sets: dict[str, Shingles]) -> dict[tuple[str, str], float]:
    everything, counts = np.unique(np.concatenate(list(sets.values())), return_counts=True)
    holders = defaultdict(list)
    for id, own in sets.items():
        frequency = counts[np.searchsorted(everything, own)]
        rarest = np.argsort(frequency, kind="stable")[: len(own) // 5 + 1]
        for shingle in own[rarest[frequency[rarest] > 1]].tolist():
            holders[shingle].append(id)
    candidates = {
        pair for ids in set(map(tuple, holders.values())) for pair in combinations(ids, 2)
    }
    sized = (p for p in candidates if 0.8 <= len(sets[p[0]]) / len(sets[p[1]]) <= 1.25)
    return {p: score for p in sized if (score := jaccard(sets[p[0]], sets[p[1]])) >= 0.8}


def report(what: str, outcomes: list[bool]) -> None:
    print(f"{what}: {sum(outcomes)} of {len(outcomes)}, {np.mean(outcomes):.2%}")


def main(data: Folder, scratch: Folder) -> None:
    drafts = {"name": "drafts-zh", "path": str(data / "misc/drafts-zh.jsonl.zst")}
    sources = [*corpus_sources(data), drafts]
    settings: dict[str, Any] = {"filters": {"preset": "none"}}
    _, result = build(write_config(scratch / "dedup", data, sources, **settings))
    columns = ["id", "status", "group_id", "duplicate_of"]
    ledger = {row["id"]: row for row in Release(result["release"]).ledger(columns).to_pylist()}

    sets, numbers = {}, {}
    for source in sources:
        for record in records_in(Path(source["path"])):
            id = f"{source['name']}:{record['id']}"
            sets[id], numbers[id] = shingles(record["text"])
    pairs = similar_pairs({id: own for id, own in sets.items() if len(own)})

    def differ_in_numbers(one: str, other: str) -> bool:
        return (numbers[one], numbers[other]) != (None, None) and numbers[one] != numbers[other]

    close = [pair for pair, score in pairs.items() if score >= 0.9 and not differ_in_numbers(*pair)]
    report(
        "pairs at 0.9 not both kept", [any(ledger[i]["status"] != "kept" for i in p) for p in close]
    )
    report(
        "pairs at 0.8 in one group",
        [ledger[a]["group_id"] == ledger[b]["group_id"] for a, b in pairs],
    )
    dropped = [(id, row["duplicate_of"]) for id, row in ledger.items() if row["duplicate_of"]]
    report(
        "duplicates at 0.7 to the kept one", [jaccard(sets[a], sets[b]) >= 0.7 for a, b in dropped]
    )


if __name__ == "__main__":
    run(main)
