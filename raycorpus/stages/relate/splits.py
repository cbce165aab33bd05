"""Gives each record its group's id, and each group its split."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.engine.shuffle import Inbox, gather
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.release.layout import SPLITS
from raycorpus.stages.relate.groups import GROUP_NAMES

GROUP_SPLITS = pa.schema(dict.fromkeys(("group_id", "split", "split_basis"), pa.string()))


def group_hashes(group_ids: pa.ChunkedArray, salt: str) -> Array:
    """The first 8 bytes of SHA-256(salt + NUL + group id), big-endian."""
    salted = pc.binary_join_element_wise(salt, group_ids.fill_null(""), "\0").cast(pa.binary())
    digests = b"".join([hashlib.sha256(payload).digest() for payload in salted.to_pylist()])
    return np.frombuffer(digests, ">u8")[::4].astype(np.uint64)


@dataclass(frozen=True)
class AssignSplits(Task[Blob]):
    records: Blob
    fingerprints: Blob
    relations: Blob
    group_names: Inbox
    salt: str
    buckets: tuple[int, int]  # of 1000, for train and validation

    def run(self, store: Store) -> Blob:
        fingerprints = store.table(self.fingerprints)["fingerprint"]
        names = gather(store, self.group_names, GROUP_NAMES)
        named = pc.index_in(store.table(self.relations, ["group"])["group"], names["group"])
        declared = store.table(self.records, ["declared_group"])["declared_group"]
        group_ids = pc.coalesce(names["group_id"].take(named), declared, fingerprints)
        group_ids = pc.if_else(fingerprints.is_valid(), group_ids, None)
        bounds = np.cumsum(self.buckets).astype(np.uint64)
        rank = np.searchsorted(bounds, group_hashes(group_ids, self.salt) % 1000, "right")
        splits = pc.if_else(group_ids.is_valid(), pa.array(SPLITS).take(rank), None)
        basis = pc.if_else(group_ids.is_valid(), "hash", None)
        return store.put_table(pa.table([group_ids, splits, basis], schema=GROUP_SPLITS))


@dataclass(frozen=True)
class Move(Task[Blob]):
    """Puts some groups in other splits than their hash gave them."""

    splits: Blob
    moves: Inbox

    def run(self, store: Store) -> Blob:
        splits, moves = store.table(self.splits), gather(store, self.moves, GROUP_SPLITS)
        moved = moves.take(pc.index_in(splits["group_id"], moves["group_id"]))
        columns = [pc.coalesce(moved[name], splits[name]) for name in GROUP_SPLITS.names]
        return store.put_table(pa.table(columns, schema=GROUP_SPLITS))
