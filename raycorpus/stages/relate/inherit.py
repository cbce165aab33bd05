"""Carries splits over from an earlier release.

A group takes the most protected split that any of its records had there, by id or by text, or
that a group of its name had.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import Inbox, Scattered, deliver, gather, partitions_for, scatter
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.names import partition_of, text_names
from raycorpus.stages.relate.splits import GROUP_SPLITS, Move

_KEY_BYTES_PER_RECORD = 500


def inherit(
    runner: Runner,
    earlier: ReleaseFolder,
    measured: list[Measured],
    relations: list[Blob],
    splits: list[Blob],
) -> list[Blob]:
    """Each block's splits, with those of the earlier release in force."""
    records = sum(m.block.rows for m in measured) + earlier.info["counts"]["input_records"]
    partitions = partitions_for(records * _KEY_BYTES_PER_RECORD)

    def exchange(tasks: list[Task[Scattered]], count: int = partitions) -> list[Inbox]:
        return deliver(runner, "relate", runner.run("relate", tasks), count)

    ledgers = [(earlier.info["files"][n]["sha256"], earlier.url(n)) for n in earlier.ledger_files]
    before = exchange([SendEarlier(sha256, url, partitions, about=url) for sha256, url in ledgers])
    now = exchange(
        [
            SendCurrent(i, m.fingerprints, relations[i], splits[i], partitions)
            for i, m in enumerate(measured)
        ]
    )
    found = exchange([Recall(b, n, partitions) for b, n in zip(before, now, strict=True) if n])
    moves = exchange([Settle(inbox, len(splits)) for inbox in found if inbox], len(splits))
    return runner.run("relate", [Move(*pair) for pair in zip(splits, moves, strict=True)])


def _send_keys(store: Store, records: pa.Table, carried: list[str], partitions: int) -> Scattered:
    names = {"i": records["id"], "t": text_names(records["fingerprint"]), "g": records["group_id"]}
    table = pa.concat_tables(
        records.select(carried).append_column("key", pc.binary_join_element_wise(tag, name, ""))
        for tag, name in names.items()
    ).drop_null()
    return scatter(store, table, partition_of(table["key"], partitions), partitions)


@dataclass(frozen=True)
class SendEarlier(Task[Scattered]):
    sha256: str
    url: str = field(compare=False)
    partitions: int

    def run(self, store: Store) -> Scattered:
        with files.open_file(self.url) as stream:
            ledger = pq.ParquetFile(stream).read(["id", "fingerprint", "group_id", "split"])
        ledger = ledger.append_column("rank", pc.index_in(ledger["split"], pa.array(SPLITS)))
        return _send_keys(store, ledger, ["rank"], self.partitions)


@dataclass(frozen=True)
class SendCurrent(Task[Scattered]):
    block: int
    fingerprints: Blob
    relations: Blob
    splits: Blob
    partitions: int

    def run(self, store: Store) -> Scattered:
        records = store.table(self.splits)
        records = (
            records.append_column("id", store.table(self.relations, ["id"])["id"])
            .append_column("fingerprint", store.table(self.fingerprints)["fingerprint"])
            .append_column("block", [np.full(len(records), self.block)])
        )
        return _send_keys(store, records, ["group_id", "block"], self.partitions)


def _extremes(table: pa.Table, by: list[str], lowest: str, highest: str) -> pa.Table:
    found = table.group_by(by, use_threads=False).aggregate([(lowest, "min"), (highest, "max")])
    return found.rename_columns({f"{lowest}_min": "lowest", f"{highest}_max": "highest"})


def _look_up(table: pa.Table, by: str, ranks: pa.Table) -> pa.Table:
    found = ranks.take(pc.index_in(table[by], ranks[by]))
    return pa.table({n: (table if n in ("group_id", "block") else found)[n] for n in _FOUND})


_FOUND = ("group_id", "block", "lowest", "highest")
_EARLIER = pa.schema({"rank": pa.int32(), "key": pa.string()})


@dataclass(frozen=True)
class Recall(Task[Scattered]):
    """Blocks with no match are passed on too: they must hear if their group has one elsewhere."""

    before: Inbox
    now: Inbox
    partitions: int

    def run(self, store: Store) -> Scattered:
        ranks = _extremes(gather(store, self.before, _EARLIER), ["key"], "rank", "rank")
        found = _look_up(gather(store, self.now), "key", ranks)
        found = _extremes(found, ["group_id", "block"], "lowest", "highest")
        return scatter(
            store, found, partition_of(found["group_id"], self.partitions), self.partitions
        )


@dataclass(frozen=True)
class Settle(Task[Scattered]):
    found: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        found = gather(store, self.found)
        found = _look_up(
            found, "group_id", _extremes(found, ["group_id"], "lowest", "highest")
        ).drop_null()
        basis = pc.if_else(pc.equal(found["lowest"], found["highest"]), "inherited", "merged")
        moves = pa.table(
            [found["group_id"], pa.array(SPLITS).take(found["highest"]), basis], schema=GROUP_SPLITS
        )
        return scatter(store, moves, values(found["block"]), self.blocks)
