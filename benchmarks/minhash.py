"""Text to 128-value MinHash signatures, against datasketch and rensa. Shingling counts for all.

python -m benchmarks.minhash DATA
"""

import re
import time
from collections.abc import Callable

import xxhash
from datasketch import MinHash
from rensa import RMinHash

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import read_blocks
from raycorpus.text.minhash import signatures
from raycorpus.text.texts import Texts

_UNIT = re.compile("[\u3040-\u30ff\u3400-\u9fff]|[^\\W_\u3040-\u30ff\u3400-\u9fff]+")


def shingles(text: str) -> list[str]:
    units = _UNIT.findall(text.lower())
    return list(map(" ".join, zip(*(units[shift:] for shift in range(5)), strict=False)))


def with_datasketch(texts: list[str]) -> object:
    encoded = ([shingle.encode() for shingle in shingles(text)] for text in texts)
    return MinHash.bulk(encoded, num_perm=128, hashfunc=xxhash.xxh32_intdigest)


def with_rensa(texts: list[str]) -> object:
    return RMinHash.digest_matrix_from_token_sets(map(shingles, texts), 128, 1)


def with_raycorpus(texts: list[str]) -> object:
    return signatures(Texts(texts).units)


def main(data: Folder) -> None:
    blocks = read_blocks(data / "corpus")
    texts = [text for block in blocks for text in block.to_pylist()[::10]]
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    sides: list[Callable[[list[str]], object]] = [with_raycorpus, with_rensa, with_datasketch]
    for side in sides:
        side(texts[:10])
        started = time.process_time()
        side(texts)
        rate = megabytes / (time.process_time() - started)
        print(f"{side.__name__:16}{rate:8.1f} MB per CPU-second, on {megabytes:.0f} MB")


if __name__ == "__main__":
    run(main)
