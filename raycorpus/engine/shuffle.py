"""Sends rows to partitions through the store.

A task scatters its rows into one file sorted by partition, and a later task gathers its piece of
each such file. No file has more than FAN pieces: with more partitions than that, merge waves
narrow the destination one digit at a time. Requests therefore grow with the data, not with
mappers times partitions. Rows arrive in the order of their senders.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from raycorpus import files
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store, table_bytes, table_from
from raycorpus.engine.task import Task

FAN = 32
PARTITION_BYTES = 64 << 20
LZ4_RATIO = 3  # about what a compressed piece unpacks to, for each of its bytes
_DESTINATION = "_partition"


@dataclass(frozen=True)
class Piece:
    """Rows bound for the `span` partitions that start at `first`."""

    first: int
    span: int
    blob: Blob
    compression: str | None = None


Scattered = list[Piece]
Inbox = list[Blob]


def partitions_for(size: int) -> int:
    """How many partitions hold `size` bytes. A power of two, so that it seldom changes."""
    return 1 << (size // PARTITION_BYTES).bit_length()


def spread(hashes: NDArray[Any], partitions: int) -> NDArray[np.int64]:
    """A partition for each 64-bit key, even when the keys are not random."""
    mixed = hashes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(33)) % np.uint64(partitions)).astype(np.int64)


def scatter(
    store: Store, table: pa.Table, to: NDArray[Any], partitions: int, compression: str | None = None
) -> Scattered:
    """Sends each row to the partition that `to` names, out of `partitions`.

    Most rows are hashes, which do not compress. `compression` is for long runs of one value.
    """
    if not len(table):
        return []
    span = 1
    while span * FAN < partitions:
        span *= FAN
    if span > 1:
        table = table.append_column(_DESTINATION, pa.array(to, pa.int32()))
    base = int(to.min()) // span
    digit = (to // span - base).astype(np.uint8)
    order, counts = np.argsort(digit, kind="stable"), np.bincount(digit)
    used = np.flatnonzero(counts)
    rows = np.split(order, np.cumsum(counts[used])[:-1])
    table = table.combine_chunks()
    blobs = store.put_together([table_bytes(table.take(part), compression) for part in rows])
    firsts = ((base + used) * span).tolist()
    return [Piece(at, span, blob, compression) for at, blob in zip(firsts, blobs, strict=True)]


def gather(store: Store, inbox: Inbox, schema: pa.Schema | None = None) -> pa.Table:
    """The rows sent to one partition. `schema` is needed only if there may be none."""
    if schema is not None and not inbox:
        return schema.empty_table()
    pieces = files.overlapped(store.root, store.get, inbox)
    return pa.concat_tables(map(table_from, pieces)).combine_chunks()


@dataclass(frozen=True)
class Merge(Task[Scattered]):
    inbox: Inbox
    span: int
    compression: str | None

    def run(self, store: Store) -> Scattered:
        table = gather(store, self.inbox)
        to = table[_DESTINATION].to_numpy()
        return scatter(store, table.drop_columns(_DESTINATION), to, self.span, self.compression)


def deliver(runner: Runner, stage: str, sent: Sequence[Scattered], partitions: int) -> list[Inbox]:
    """What each partition has to gather."""
    pieces = [piece for scattered in sent for piece in scattered]
    while pieces and pieces[0].span > 1:
        merges: list[Merge] = []
        first, size = -1, 0
        for piece in sorted(pieces, key=lambda piece: piece.first):
            if piece.first != first or size > PARTITION_BYTES or len(merges[-1].inbox) >= FAN * FAN:
                merges.append(Merge([], piece.span, piece.compression))
                first, size = piece.first, 0
            merges[-1].inbox.append(piece.blob)
            size += piece.blob.size * (LZ4_RATIO if piece.compression else 1)
        pieces = [piece for scattered in runner.run(stage, merges) for piece in scattered]
    inboxes: list[Inbox] = [[] for _ in range(partitions)]
    for piece in pieces:
        inboxes[piece.first].append(piece.blob)
    return inboxes
