"""A release's `history/`: hashes of the texts that earlier releases used and it does not hold.

With them a text, a near copy or an excerpt that comes back takes the side that it was used on.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.engine.shuffle import Inbox, gather
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.release.layout import HISTORY, parquet_writer
from raycorpus.stages.blocks import measurements, row_of
from raycorpus.stages.encode.shards import ReleaseFile, release_file
from raycorpus.stages.measure.matching import anchor_table
from raycorpus.stages.split.recall import ANY_SPLIT, StoredFile, split_bits
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts


@dataclass(frozen=True)
class Absent:
    """Texts that were used, and that the inputs no longer have."""

    table: Blob  # as `HISTORY`
    file: ReleaseFile
    rows: int
    lost: int  # of them, known by their fingerprint alone because the release has lost their text


def _stored(store: Store, table: pa.Table, lost: int = 0) -> Absent:
    table = table.select(HISTORY.names).cast(HISTORY).combine_chunks()
    return Absent(store.put_table(table), _history_file(store, table), len(table), lost)


def _history_file(store: Store, table: pa.Table) -> ReleaseFile:
    sink = pa.BufferOutputStream()
    with parquet_writer(sink, HISTORY) as writer:
        writer.write_table(table.select(HISTORY.names).cast(HISTORY))
    return release_file(store, memoryview(sink.getvalue()))


def _absent_rows(store: Store, inbox: Inbox) -> tuple[Array, Array]:
    """In order, and the splits that each was used in."""
    absent = gather(store, inbox).sort_by("node")
    return row_of(values(absent["node"])), values(absent["facts"]) & np.uint8(ANY_SPLIT)


@dataclass(frozen=True)
class AbsentFromHistory(Task[Absent]):
    history: StoredFile
    absent: Inbox

    def run(self, store: Store) -> Absent:
        rows, used_in = _absent_rows(store, self.absent)
        table = self.history.table().take(rows).drop_columns("used_in")
        return _stored(store, table.append_column("used_in", [used_in]))


@dataclass(frozen=True)
class AbsentFromLedger(Task[Absent]):
    ledger: StoredFile
    texts: list[StoredFile]  # those of its shards that the release still has
    absent: Inbox

    def run(self, store: Store) -> Absent:
        rows, used_in = _absent_rows(store, self.absent)
        records = self.ledger.table(["id", "fingerprint"]).take(rows)
        records = records.append_column("used_in", [used_in])
        parts, is_lost = [], np.ones(len(records), bool)
        for file in self.texts:
            shard = file.parquet()
            for group in range(shard.num_row_groups):
                ids = shard.read_row_group(group, ["id"], use_threads=False)["id"]
                if (match := pc.index_in(ids, records["id"])).null_count == len(ids):
                    continue
                texts = shard.read_row_group(group, ["text"], use_threads=False)["text"]
                found = values(match.drop_null())
                parts.append(_hashed(records.take(found), texts.filter(match.is_valid())))
                is_lost[found] = False
        parts.append(_hashed(records.filter(is_lost), pa.repeat("", is_lost.sum())))
        return _stored(store, pa.concat_tables(parts), int(is_lost.sum()))


def _hashed(records: pa.Table, strings: pa.Array | pa.ChunkedArray) -> pa.Table:
    texts = Texts(strings)
    tables = (records, sketch(texts), anchor_table(texts))
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def present(wanted: list[StoredFile]) -> list[StoredFile]:
    """A release may have been trimmed to save room."""
    urls = [f"{file.release}/{file.name}" for file in wanted]
    found = files.overlapped(urls[0] if urls else "", files.exists, urls)
    return [file for file, is_there in zip(wanted, found, strict=True) if is_there]


@dataclass(frozen=True)
class RememberDropped(Task[ReleaseFile | None]):
    """The history of a block's records that were used in a split, and are not kept in it now."""

    past: Blob
    kept: Blob
    views: list[Blob]  # fingerprints, sketches and anchors

    def run(self, store: Store) -> ReleaseFile | None:
        used_in, kept = values(store.table(self.past, ["used_in"])[0]), store.table(self.kept)
        rows, untold = values(kept["row"]), used_in.copy()
        untold[rows] &= ~split_bits(kept["split"])
        texts = store.table(self.views[0])["fingerprint"]
        # An exact copy of a kept record adds nothing to what that record says.
        is_news = ~values(pc.is_in(texts, texts.take(rows)))
        is_news[rows] = True
        if not (wanted := (untold > 0) & is_news).any():
            return None
        table = measurements(store, self.views).append_column("used_in", [used_in])
        return _history_file(store, table.filter(wanted))
