import numpy as np
import pyarrow as pa
import pytest

from raycorpus.engine import shuffle
from raycorpus.engine.store import Store


class InProcess:
    """Runs merges here, where a small FAN applies, and counts the pieces that they read."""

    def __init__(self, store):
        self.store, self.reads = store, 0

    def run(self, stage, merges):
        self.reads += sum(len(merge.inbox) for merge in merges)
        return [merge.run(self.store) for merge in merges]


def exchange(store, destinations, partitions):
    """The row numbers that each partition receives, and how many reads that took."""
    numbers = np.arange(destinations.size).reshape(destinations.shape)
    sent = [
        shuffle.scatter(store, pa.table({"row": rows}), to, partitions)
        for rows, to in zip(numbers, destinations, strict=True)
    ]
    runner, schema = InProcess(store), pa.schema({"row": pa.int64()})
    inboxes = shuffle.deliver(runner, "relate", sent, partitions)
    received = [shuffle.gather(store, inbox, schema)["row"].to_pylist() for inbox in inboxes]
    return received, runner.reads + sum(map(len, inboxes))


@pytest.mark.parametrize("partitions", [1, 3, 4, 5, 17, 70])
def test_rows_arrive_once_and_in_order(tmp_path, monkeypatch, partitions):
    monkeypatch.setattr(shuffle, "FAN", 4)
    destinations = np.random.default_rng(partitions).integers(partitions, size=(20, 30))
    received, _ = exchange(Store(str(tmp_path)), destinations, partitions)
    assert received == [np.flatnonzero(destinations == p).tolist() for p in range(partitions)]


def test_reads_do_not_grow_with_mappers_times_partitions(tmp_path):
    reads = {}
    for size in (64, 256):
        everyone_to_everyone = np.tile(np.arange(size), (size, 1))
        _, reads[size] = exchange(Store(str(tmp_path)), everyone_to_everyone, size)
    assert all(count <= (shuffle.FAN + 1) * size for size, count in reads.items())
