"""Generates any amount of distinct text that reads like a real corpus, with a share of copies.

    python -m benchmarks.generate CORPUS OUT --megabytes 3065
    python -m benchmarks.generate CORPUS OUT --short-records 10000000

CORPUS has a folder of JSONL files for each source. A generated document is a run of clauses drawn
at random from one source, as many as one of its real documents has. So scripts, vocabulary and
lengths are real, while two documents share almost no shingles. A document depends only on its
number, which lets a copy lie any distance from its original.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import texts_in

_CLAUSE = re.compile(r"[^，。！？；,.!?;\n]+[，。！？；,.!?;\n]*")
_BATCH_BYTES = 4 << 20
_FILE_BYTES = 64 << 20
_SHORT_CLAUSES = (3, 4, 5, 6)
_EDITED_ONE_IN = 32  # of a near copy's clauses


@dataclass(frozen=True)
class Copies:
    every: int  # one document in so many is a copy of an earlier one
    near: bool  # whether half of the copies are edited


@dataclass(frozen=True)
class Pool:
    clauses: pa.Array
    lengths: NDArray[Any]  # of the real documents, in clauses

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Pool":
        split = [clauses for clauses in map(_CLAUSE.findall, texts) if clauses]
        return cls(pa.array(split).flatten(), np.array([len(clauses) for clauses in split]))

    @property
    def size(self) -> int:
        return int(self.clauses.buffers()[2].size)

    def documents(self, start: int, stop: int, copies: Copies) -> list[str]:
        numbers = np.arange(start, stop, dtype=np.uint64)
        is_copy = numbers % copies.every == copies.every - 1
        earlier = _hash(numbers, 1) % np.maximum(numbers, 1)
        earlier -= earlier % copies.every == copies.every - 1  # never itself a copy
        origins = np.where(is_copy, earlier, numbers)
        lengths = self.lengths[_hash(origins, 2) % len(self.lengths)]
        ends = np.concatenate([[0], np.cumsum(lengths)])
        places = (np.arange(ends[-1]) - np.repeat(ends[:-1], lengths)).astype(np.uint64)
        seeds = (np.repeat(origins, lengths) << 24) + places
        if copies.near:
            own = (np.repeat(numbers, lengths) << 24) + places
            is_edited = np.repeat(_hash(numbers, 3) % 2 == 0, lengths)
            seeds = np.where(is_edited & (_hash(own, 4) % _EDITED_ONE_IN == 0), own, seeds)
        drawn = self.clauses.take(_hash(seeds, 5) % len(self.clauses))
        _, offsets, data = drawn.buffers()
        bounds = pa.py_buffer(np.frombuffer(offsets, np.int32)[ends])
        return list(pa.StringArray.from_buffers(len(numbers), bounds, data).to_pylist())


def _hash(values: NDArray[Any], salt: int) -> NDArray[Any]:
    mixed: NDArray[Any] = values ^ np.uint64(salt << 58)
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        mixed = mixed * np.uint64(factor)
        mixed ^= mixed >> np.uint64(32)
    return mixed


@cache
def pools_of(corpus: Path) -> dict[str, Pool]:
    return {f.name: Pool.of(texts_in(f)) for f in sorted(corpus.iterdir()) if f.is_dir()}


@dataclass
class Written:
    records: int = 0
    text_bytes: int = 0


def write_source(
    pool: Pool, out: Path, copies: Copies, *, text_bytes: float = np.inf, records: float = np.inf
) -> Written:
    """Writes documents until either limit is reached."""
    out.mkdir(parents=True, exist_ok=True)
    mean = pool.size / len(pool.clauses) * pool.lengths.mean()
    batch, written = int(min(_BATCH_BYTES, text_bytes) / mean) + 1, Written()

    def is_done() -> bool:
        return written.records >= records or written.text_bytes >= text_bytes

    for part in count():
        with pa.output_stream(str(out / f"part-{part:05}.jsonl.zst")) as file:
            while not is_done() and written.text_bytes < (part + 1) * _FILE_BYTES:
                lines = []
                for text in pool.documents(written.records, written.records + batch, copies):
                    lines.append(orjson.dumps({"id": str(written.records), "text": text}))
                    written.records += 1
                    written.text_bytes += len(text.encode())
                    if is_done():
                        break
                file.write(b"\n".join(lines) + b"\n")
        if is_done():
            break
    return written


def generate_documents(corpus: Path, out: Path, text_bytes: float) -> Written:
    """Each source keeps its share of the text. One document in ten is a copy, exact or near."""
    pools = pools_of(corpus)
    scale = text_bytes / sum(pool.size for pool in pools.values())
    sources = [
        write_source(pool, out / name, Copies(10, near=True), text_bytes=pool.size * scale)
        for name, pool in pools.items()
    ]
    return Written(sum(s.records for s in sources), sum(s.text_bytes for s in sources))


def generate_short_records(corpus: Path, out: Path, records: int) -> Written:
    """Records of a few clauses from the sources named `*-zh`. One in three is an exact copy."""
    clauses = [pool.clauses for name, pool in pools_of(corpus).items() if name.endswith("-zh")]
    pool = Pool(pa.concat_arrays(clauses), np.array(_SHORT_CLAUSES))
    return write_source(pool, out / "short", Copies(3, near=False), records=records)


def main(corpus: Folder, out: Folder, megabytes: float = 300, short_records: int = 0) -> None:
    if short_records:
        print(generate_short_records(corpus, out, short_records))
    else:
        print(generate_documents(corpus, out, megabytes * 1e6))


if __name__ == "__main__":
    run(main)
