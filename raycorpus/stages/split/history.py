"""A release's `history/`: hashes of the texts that earlier releases used and it does not hold.

With them a text, a near copy or an excerpt that comes back takes the side that it was used on.
"""

from collections.abc import Iterator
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
from raycorpus.stages.origins import origins_of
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
        ledger = self.ledger.table(["id", "fingerprint", "locator", "segments"])
        records = ledger.take(rows).append_column("used_in", [used_in])
        # A cut document's text is put together again from the pieces that were kept.
        is_cut = values(records["segments"].is_valid())
        cut = records["locator"].filter(is_cut)
        pieces = ledger.filter(pc.is_in(ledger["locator"], cut))
        wholes: list[list[str]] = [[] for _ in range(len(cut))]
        parts, is_lost = [], ~is_cut
        for ids, texts in self._texts(pa.chunked_array(records["id"].chunks + pieces["id"].chunks)):
            match = pc.index_in(ids, records["id"])
            found = values(match.drop_null())
            parts.append(_hashed(records.take(found), texts.filter(match.is_valid())))
            is_lost[found] = False
            whole = pc.index_in(pieces["locator"].take(pc.index_in(ids, pieces["id"])), cut)
            for at, text in zip(whole.drop_null(), texts.filter(whole.is_valid()), strict=True):
                wholes[at.as_py()].append(text.as_py())
        parts.append(_hashed(records.filter(is_cut), ["".join(own) for own in wholes]))
        parts.append(_hashed(records.filter(is_lost), [""] * int(is_lost.sum())))
        return _stored(store, pa.concat_tables(parts), int(is_lost.sum()))

    def _texts(self, wanted: pa.ChunkedArray) -> Iterator[list[pa.ChunkedArray]]:
        """The ids and texts of each row group that holds a wanted record."""
        for shard in map(StoredFile.parquet, self.texts):
            for group in range(shard.num_row_groups):
                ids = shard.read_row_group(group, ["id"], use_threads=False)["id"]
                if pc.any(pc.is_in(ids, wanted)).as_py():
                    yield shard.read_row_group(group, ["id", "text"], use_threads=False).columns


def _hashed(records: pa.Table, strings: pa.ChunkedArray | list[str]) -> pa.Table:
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
    records: Blob
    views: list[Blob]  # fingerprints, sketches and anchors

    def run(self, store: Store) -> ReleaseFile | None:
        used_in, kept = values(store.table(self.past, ["used_in"])[0]), store.table(self.kept)
        rows, untold = values(kept["row"]), used_in.copy()
        for own in (rows, origins_of(store.table(self.records, ["segments"]))[rows]):
            untold[own] &= ~split_bits(kept["split"])
        texts = store.table(self.views[0])["fingerprint"]
        # An exact copy of a kept record adds nothing to what that record says.
        is_news = ~values(pc.is_in(texts, texts.take(rows)))
        is_news[rows] = True
        if not (wanted := (untold > 0) & is_news).any():
            return None
        table = measurements(store, self.views).append_column("used_in", [used_in])
        return _history_file(store, table.filter(wanted))
