"""Measures what a long deny list costs a build, in CPU time.

    python -m benchmarks.deny_list RELEASE [--entries 1000000]

The list is generated: texts of 300 units, a hundredth as many whole URLs, and as many patterns with
a wildcard. It is matched against the blocks of RELEASE, which must be in its workspace.
"""

import random
import resource
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from benchmarks.arguments import Folder, run
from raycorpus import Release
from raycorpus.engine.store import Store
from raycorpus.stages.deny.denylist import read_deny_list
from raycorpus.stages.deny.matches import Matches
from raycorpus.stages.deny.matching import Matcher
from raycorpus.stages.deny.runs import RUN_UNITS
from raycorpus.takedown.blocks import LedgerBlock, blocks_of
from raycorpus.takedown.stored import StoredRelease

_HASH_BYTES = {"fingerprint": 32, "sketch": 256, "words": 8}
_UNITS = 300


def generated(entries: int) -> Iterator[dict[str, Any]]:
    generator = random.Random(0)
    for i in range(entries):
        if i % 100 == 0:
            yield {"url": f"https://zh.wikipedia.org/wiki?curid={i}"}
        elif i % 100 == 1:
            yield {"url": f"site{i}.example/people/*"}
        else:
            hashes = {name: generator.randbytes(size).hex() for name, size in _HASH_BYTES.items()}
            runs = b64encode(generator.randbytes(8 * _UNITS // RUN_UNITS)).decode()
            names = {"format_version": 2, "id": f"gone:{i}", "request": "source gone"}
            yield names | hashes | {"units": _UNITS, "runs": runs}


@contextmanager
def timed(what: str, times: int = 1) -> Iterator[None]:
    started = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{what}: {(time.process_time() - started) / times:.2f} CPU-seconds, peak {peak:,} MB")


def main(folder: Folder, entries: int = 1_000_000) -> None:
    release = Release(folder)
    blocks = blocks_of(StoredRelease(release.path, Store(f"{release.run['workspace']}/cache")))
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(orjson.dumps(entry) + b"\n" for entry in generated(entries))
        file.flush()
        with timed("reading the list"):
            table = read_deny_list(file.name).in_force

    def match(block: LedgerBlock) -> None:
        matcher.match(block.records(), Matches(block.rows), lambda source: None)

    with timed("indexing it, in each worker"):
        matcher = Matcher(table, release.info["config"]["dedup"]["threshold"])
        del table
        match(blocks[0])
    with timed(f"matching one of {len(blocks)} blocks", len(blocks)):
        for block in blocks:
            match(block)


if __name__ == "__main__":
    run(main)
