"""Measures what a long deny list costs a build, in CPU time.

    python -m benchmarks.deny_list RELEASE [--entries 1000000]

The list is generated: texts, a hundredth as many whole URLs, and as many patterns with a wildcard.
It is matched against the ledger and cached sketches of RELEASE, which must be in its workspace.
"""

import random
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import orjson

from benchmarks.arguments import Folder, run
from raycorpus import Release
from raycorpus.engine.store import Blob, Store
from raycorpus.stages.deny.denylist import read_deny_list
from raycorpus.stages.deny.matching import Matcher

_HASH_BYTES = {"fingerprint": 32, "sketch": 256, "numbers": 8}


def generated(entries: int) -> Iterator[dict[str, str]]:
    generator = random.Random(0)
    for i in range(entries):
        if i % 100 == 0:
            yield {"url": f"https://zh.wikipedia.org/wiki?curid={i}"}
        elif i % 100 == 1:
            yield {"url": f"site{i}.example/people/*"}
        else:
            hashes = {name: generator.randbytes(size).hex() for name, size in _HASH_BYTES.items()}
            yield {"id": f"gone:{i}"} | hashes


@contextmanager
def timed(what: str, times: int = 1) -> Iterator[None]:
    started = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{what}: {(time.process_time() - started) / times:.2f} CPU-seconds, peak {peak:,} MB")


def main(folder: Folder, entries: int = 1_000_000) -> None:
    release = Release(folder)
    store, blocks = Store(f"{release.run['workspace']}/cache"), release.run["blocks"]
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(orjson.dumps(entry) + b"\n" for entry in generated(entries))
        file.flush()
        with timed("reading the list"):
            table = read_deny_list(file.name).entries
    ledger = release.ledger(
        ["id", "record_id", "source", "url", "unresolved_parents", "fingerprint"]
    )
    with timed("indexing it, in each worker"):
        matcher = Matcher(table, release.info["config"]["dedup"]["threshold"])
        del table
        matcher.near(store.table(Blob(**blocks[0]["sketches"])))
    with timed(f"matching one of {len(blocks)} blocks", len(blocks)):
        for block in blocks:
            own, ledger = ledger.slice(0, block["rows"]), ledger.slice(block["rows"])
            matcher.by_name(own)
            matcher.by_text(own["fingerprint"], store.table(Blob(**block["sketches"])))


if __name__ == "__main__":
    run(main)
