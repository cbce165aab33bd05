"""Measures what a default build leaves on both sides of its splits.

    python -m benchmarks.leaks DATA SCRATCH

Every 30-unit span of the released text is compared exactly, with code that the product does not
share. Then the pages of `web/pairs` are built: each is there in both scripts, with regional terms.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.arguments import Folder, run
from benchmarks.builds import build, corpus_sources, write_config
from benchmarks.corpus_texts import records_in
from benchmarks.dedup_quality import Shingles, grams, report, units_of
from raycorpus import Release

_SPAN_UNITS = 30


def spans_of(release: Release, *splits: str) -> list[Shingles]:
    shards = (release.table(s.text, ["text"]) for s in release.shards if s.split in splits)
    return [grams(units_of(text), _SPAN_UNITS) for one in shards for text in one[0].to_pylist()]


def shared(documents: list[Shingles], others: list[Shingles]) -> None:
    known = np.concatenate(others)
    known.sort()
    counts = np.array(
        [(known[np.searchsorted(known, own) % len(known)] == own).sum() for own in documents]
    )
    sizes = np.array(list(map(len, documents)))
    print(f"  {counts.sum() / sizes.sum():.3%} of the spans of {len(documents):,} documents")
    print(f"  documents with over half of theirs: {(2 * counts > sizes).sum():,}")


def twins(data: Path, scratch: Path) -> None:
    paths = sorted((data / "web/pairs").iterdir())
    sources = [{"name": path.name.partition(".")[0], "path": str(path)} for path in paths]
    _, result = build(write_config(scratch / "twins", data, sources))
    ledger = {row["id"]: row for row in Release(result["release"]).ledger().to_pylist()}
    for source, path in zip(sources, paths, strict=True):
        pairs = defaultdict(list)
        for record in records_in(path):
            pairs[record["pair"]].append(ledger[f"{source['name']}:{record['id']}"])
        outcomes = [one["group_id"] == other["group_id"] for one, other in pairs.values()]
        report(f"twins of {source['name']} in one group", outcomes)
    report("twins dropped as copies", [row["status"] == "duplicate" for row in ledger.values()])


def main(data: Folder, scratch: Folder) -> None:
    _, result = build(write_config(scratch / "leaks", data, corpus_sources(data)))
    release = Release(result["release"])
    train, held_out = spans_of(release, "train"), spans_of(release, "validation", "test")
    print("held-out text in train:")
    shared(held_out, train)
    print("training text in the held-out splits:")
    shared(train, held_out)
    overlap = release.info["held_out_overlap"]
    print(f"the report's bound on the first: {overlap['spans_in_train'] / overlap['spans']:.3%}")
    left_out = [row for row in result["counts"]["by_reason"] if row["rule"] == "train_overlap"]
    print(f"held-out records left out: {sum(row['records'] for row in left_out):,}")
    twins(data, scratch)


if __name__ == "__main__":
    run(main)
