"""Looks each record up in the earlier release: by its text, declared group, id and parents.

Several splits are one number, with a bit for each in the order of `SPLITS`.
"""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raycorpus.arrays import run_starts, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS
from raycorpus.stages.blocks import block_of, nodes_of, record_ids, row_of
from raycorpus.stages.relate.names import hash_strings, linking_columns, text_names

KEY_BYTES_PER_RECORD = 150
TRAINED, HELD_OUT, ANY_SPLIT = 0b001, 0b110, 0b111

# What is known of each record of a block.
PAST = pa.schema(
    {
        "used_in": pa.uint8(),  # the splits in which any earlier release kept its text
        "drawn": pa.uint8(),  # the last splits of its text, its group and its absent parents
        "by_id": pa.uint8(),  # the last split of its id, which may have passed to another text
        "by_minimum": pa.bool_(),  # that split's basis was `minimum`
        "seniority": pa.uint8(),  # 1 if the last release kept its text, 2 if also under its id
    }
)
_KEYS = pa.schema({"key": pa.uint64(), "role": pa.uint8(), "node": pa.int64(), "facts": pa.uint8()})
FACTS = pa.schema({"node": pa.int64(), "role": pa.uint8(), "facts": pa.uint8()})
# The low three bits of `facts` are the splits that a key was used in.
_DRAWN_SHIFT, _KEPT_LAST, _BY_MINIMUM = 3, 1 << 6, 1 << 7


class _Role(IntEnum):
    TEXT = 0
    GROUP = 1
    ID = 2
    TEXT_AND_ID = 3
    BARE_ID = 4  # without its source, as a child may give it
    PARENT = 5  # a bare id that is asked for


@dataclass(frozen=True)
class StoredFile:
    """A file of a release. Only its content enters a key."""

    sha256: str
    release: str = field(compare=False)
    name: str = field(compare=False)

    @classmethod
    def of(cls, release: ReleaseFolder, name: str) -> "StoredFile":
        return cls(release.info["files"][name]["sha256"], release.path, name)

    def parquet(self) -> pq.ParquetFile:
        """Checked, because what is made of it is cached under that checksum."""
        folder = ReleaseFolder(self.release, {"files": {self.name: {"sha256": self.sha256}}})
        return pq.ParquetFile(pa.BufferReader(folder.read(self.name)))

    def table(self, columns: list[str] | None = None) -> pa.Table:
        return self.parquet().read(columns, use_threads=False)


def split_bits(splits: pa.ChunkedArray) -> Array:
    ranks = values(pc.index_in(splits, pa.array(SPLITS)).fill_null(len(SPLITS)))
    bits: Array = ((1 << ranks) & ANY_SPLIT).astype(np.uint8)
    return bits


def _keys(names: dict[_Role, pa.ChunkedArray], block: int, facts: Array) -> pa.Table:
    parts = []
    for role, own in names.items():
        rows = np.flatnonzero(values(own.is_valid()))
        keys = hash_strings(own.drop_null()) + np.uint64(role)
        columns = [keys, np.full(len(rows), role, np.uint8), nodes_of(block, rows), facts[rows]]
        parts.append(pa.table(columns, schema=_KEYS))
    return pa.concat_tables(parts)


def _names(records: pa.Table, source: str | pa.ChunkedArray) -> dict[_Role, pa.ChunkedArray]:
    """An unreadable record has none."""
    texts, is_readable = text_names(records["fingerprint"]), records["fingerprint"].is_valid()
    ids = pc.binary_join_element_wise(source, records["record_id"], ":")
    return {
        _Role.TEXT: texts,
        _Role.GROUP: pc.if_else(is_readable, records["declared_group"], None),
        _Role.ID: pc.if_else(is_readable, ids, None),
        _Role.TEXT_AND_ID: pc.binary_join_element_wise(texts, ids, ""),
        _Role.BARE_ID: pc.if_else(is_readable, records["record_id"], None),
    }


def _send(store: Store, keys: pa.Table, partitions: int) -> Scattered:
    return scatter(store, keys, spread(values(keys["key"]), partitions), partitions)


@dataclass(frozen=True)
class Sent:
    keys: Scattered
    kept: list[int]  # records, in each split


@dataclass(frozen=True)
class SendLedger(Task[Sent]):
    number: int  # among the earlier release's ledger and history files
    file: StoredFile
    is_last: bool  # any other release only says where its texts were used
    partitions: int

    def run(self, store: Store) -> Sent:
        columns = ["source", "record_id", "fingerprint", "declared_group"]
        ledger = self.file.table([*columns, "status", "locator", "split", "split_basis"])
        split, kept = split_bits(ledger["split"]), values(pc.equal(ledger["status"], "kept"))
        by_minimum = values(pc.equal(ledger["split_basis"], "minimum").fill_null(False))
        # A cut document was used if one of its pieces was kept. They share its locator.
        is_cut = values(pc.equal(ledger["status"], "segmented"))
        used = kept.copy()
        if is_cut.any():
            used |= is_cut & values(pc.is_in(ledger["locator"], ledger["locator"].filter(kept)))
        facts = split * used
        if self.is_last:
            facts = facts | _KEPT_LAST * used | split << _DRAWN_SHIFT | by_minimum * _BY_MINIMUM
        keys = _keys(_names(ledger, ledger["source"]), self.number, facts.astype(np.uint8))
        counts = [int((kept & (split == 1 << rank)).sum()) for rank in range(len(SPLITS))]
        return Sent(_send(store, keys, self.partitions), counts)


@dataclass(frozen=True)
class SendHistory(Task[Scattered]):
    number: int
    file: StoredFile
    partitions: int

    def run(self, store: Store) -> Scattered:
        history = self.file.table(["fingerprint", "used_in"])
        keys = _keys({_Role.TEXT: history["fingerprint"]}, self.number, values(history["used_in"]))
        return _send(store, keys, self.partitions)


@dataclass(frozen=True)
class SendRecords(Task[Scattered]):
    block: int
    source: str
    records: Blob
    fingerprints: Blob
    partitions: int

    def run(self, store: Store) -> Scattered:
        records = linking_columns(store, self.records)
        fingerprints = store.table(self.fingerprints)["fingerprint"]
        records = records.set_column(0, "record_id", record_ids(records, fingerprints))
        names = _names(records.append_column("fingerprint", fingerprints), self.source)
        keys = [_keys(names, self.block, np.zeros(len(records), np.uint8))]
        parents = pc.list_flatten(records["parent_ids"])
        children = nodes_of(self.block, values(pc.list_parent_indices(records["parent_ids"])))
        for bare in (
            parents,
            pc.replace_substring_regex(parents, "^[^:]*:", "", max_replacements=1),
        ):
            asked = hash_strings(bare) + np.uint64(_Role.BARE_ID)
            role = np.full(len(asked), _Role.PARENT, np.uint8)
            keys.append(pa.table([asked, role, children, role * 0], schema=_KEYS))
        return _send(store, pa.concat_tables(keys), self.partitions)


@dataclass(frozen=True)
class Recalled:
    facts: Scattered  # to blocks
    absent: Scattered  # to the earlier files: one row for each used text that no record now has


@dataclass(frozen=True)
class Recall(Task[Recalled]):
    before: Inbox
    now: Inbox
    blocks: int
    files: int

    def run(self, store: Store) -> Recalled:
        before, now = gather(store, self.before), gather(store, self.now, _KEYS)
        keys, own = values(before["key"]), values(before["facts"])
        # Of equal keys, the first is one that was used, and so has a text to be found again.
        order = np.lexsort((own & ANY_SPLIT == 0, keys))
        starts = np.flatnonzero(run_starts(keys[order]))
        known = before.take(order[starts])
        known = known.set_column(3, "facts", [np.bitwise_or.reduceat(own[order], starts)])
        # A parent that is still there speaks for itself, in its children's group.
        role = values(now["role"])
        asked, is_there = np.flatnonzero(role == _Role.PARENT), role == _Role.BARE_ID
        if len(asked):
            is_there[asked] = values(pc.is_in(now["key"].take(asked), now["key"].filter(is_there)))
        now = now.filter(~is_there)
        match = pc.index_in(now["key"], known["key"])
        facts = now.set_column(3, "facts", known["facts"].take(match)).filter(match.is_valid())
        is_absent = (values(known["role"]) == _Role.TEXT) & (values(known["facts"]) & ANY_SPLIT > 0)
        is_absent[values(match.drop_null())] = False
        replies = ((facts, self.blocks), (known.filter(is_absent), self.files))
        return Recalled(
            *(
                scatter(store, table.select(FACTS.names), block_of(values(table["node"])), count)
                for table, count in replies
            )
        )


@dataclass(frozen=True)
class GatherPast(Task[Blob]):
    facts: Inbox
    rows: int

    def run(self, store: Store) -> Blob:
        replies, facts = (
            gather(store, self.facts, FACTS),
            np.zeros((len(_Role), self.rows), np.uint8),
        )
        places = values(replies["role"]), row_of(values(replies["node"]))
        np.bitwise_or.at(facts, places, values(replies["facts"]))
        text, group, id, both, _, parent = facts
        columns = [
            text & ANY_SPLIT,
            (text | group | parent) >> _DRAWN_SHIFT & ANY_SPLIT,
            id >> _DRAWN_SHIFT & ANY_SPLIT,
            (text | group) & _BY_MINIMUM > 0,
            (text & _KEPT_LAST > 0).astype(np.uint8) + (both & _KEPT_LAST > 0),
        ]
        return store.put_table(pa.table(columns, schema=PAST))
