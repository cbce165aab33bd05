"""Measures the one global task, union-find, on links that each join two new records.

python -m benchmarks.unite [--links N]
"""

import resource
import tempfile
import time

import numpy as np
import pyarrow as pa

from benchmarks.arguments import run
from raycorpus.engine.store import Blob, Store
from raycorpus.stages.relate.edges import EDGES
from raycorpus.stages.relate.groups import Unite

_BLOCKS = 256


def _links(store: Store, count: int) -> list[Blob]:
    generator, rows = np.random.default_rng(0), np.arange(count // _BLOCKS)
    blobs = []
    for block in range(_BLOCKS):
        other = generator.integers(_BLOCKS, size=len(rows)) << 32 | (block + 1) * len(rows) + rows
        columns = [
            block << 32 | rows,
            other,
            np.zeros(len(rows), np.int8),
            np.ones(len(rows), "f4"),
        ]
        blobs.append(store.put_table(pa.table(columns, schema=EDGES)))
    return blobs


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def main(links: int = 4_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        Unite(_links(store, _BLOCKS), _BLOCKS, 0, []).run(store)  # loads the kernels
        task = Unite(_links(store, links), _BLOCKS, 0, [])
        before, started = _peak_bytes(), time.process_time()
        task.run(store)
        seconds, grown = time.process_time() - started, _peak_bytes() - before
    print(f"{links:,} links: {grown / links:.0f} bytes and {seconds / links * 1e6:.2f} µs a link")


if __name__ == "__main__":
    run(main)
