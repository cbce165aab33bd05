"""Repeated passages: the cost of their tasks in one process, and what they cut from each source.

Usage: python -m benchmarks.passages DATA [--show N]
"""

import json
import tempfile
import time
from collections import Counter

import pyarrow as pa

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import read_blocks
from raycorpus.config.curation import RepeatedPassages
from raycorpus.engine.store import Store
from raycorpus.stages.passages.tasks import ChooseKeepers, CutPassages, ListPassages


def remove(store: Store, blocks: list[pa.Array]) -> tuple[float, Counter[str]]:
    """The CPU-seconds that the tasks take, and each stretch that they cut."""
    settings = RepeatedPassages()
    texts = [store.put_table(pa.table({"text": block})) for block in blocks]
    records = [
        store.put_table(pa.table({"segments": pa.nulls(len(b), pa.int64())})) for b in blocks
    ]
    started = time.process_time()
    listed = [ListPassages(i, t, records[i], settings, 1).run(store) for i, t in enumerate(texts)]
    holders = [piece.blob for one in listed for piece in one.holders]
    verdicts = ChooseKeepers(holders, settings.min_texts, len(blocks)).run(store)
    edited = [
        CutPassages(t, listed[i].passages, [v.blob for v in verdicts if v.first == i]).run(store)
        for i, t in enumerate(texts)
    ]
    seconds = time.process_time() - started
    cuts: Counter[str] = Counter()
    for block, one in zip(blocks, edited, strict=True):
        spans = store.table(one.edits)["passage_spans"].to_pylist()
        for text, own in zip(block.to_pylist(), spans, strict=True):
            cuts.update(text[start:end] for start, end in json.loads(own or "[]"))
    return seconds, cuts


def main(data: Folder, show: int = 0) -> None:
    total_seconds, total_size = 0.0, 0
    with tempfile.TemporaryDirectory() as folder:
        remove(Store(folder), [pa.array(["loads the compiled code first"], pa.large_string())])
        for source in sorted((data / "corpus").iterdir()):
            blocks = list(read_blocks(source))
            seconds, cuts = remove(Store(folder), blocks)
            size, cut = sum(b.nbytes for b in blocks), sum(len(c.encode()) for c in cuts.elements())
            total_seconds, total_size = total_seconds + seconds, total_size + size
            print(f"{source.name}: {cuts.total()} cuts, {cut / size:.1%} of the bytes")
            for stretch, count in cuts.most_common(show):
                print(f"    {count} {stretch[:70]!r}")
    print(f"{total_size / 1e6 / total_seconds:.0f} MB per CPU-second")


if __name__ == "__main__":
    run(main)
