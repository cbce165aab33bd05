"""A release's records, a block at a time, in the form that the deny list matches."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Blob, DamagedBlobError
from raycorpus.kernels import Array
from raycorpus.release.layout import RUN
from raycorpus.stages.deny.ids import shown_ids, with_shown_ids
from raycorpus.stages.deny.views import Records, View
from raycorpus.stages.origins import origins_of
from raycorpus.takedown.recall import texts_in_inputs, texts_in_shards
from raycorpus.takedown.stored import StoredRelease
from raycorpus.text.pii.rules import EDITION

_MATCHED = ["id", "record_id", "source", "url", "unresolved_parents", "excerpt", "fingerprint"]
_MATCHED += ["segments", "segment_start"]


@dataclass(eq=False)
class LedgerBlock:
    """A row group of the ledger, which holds the rows of one block of the cache."""

    release: StoredRelease
    source: str
    file: str
    group: int
    rows: int
    cached: list[dict[str, Any]] = field(default_factory=list)  # its place in each run's record

    def ledger(self, columns: list[str]) -> pa.Table:
        with self.release.parquet(self.file) as file:
            return file.read_row_group(self.group, columns, use_threads=False)

    def records(self, needed: Array | None = None) -> Records:
        """The texts of `needed` rows are read from the input files if nothing else has them."""
        release, table = self.release, self.ledger(_MATCHED)
        is_edited = bool(release.sources[self.source]["repeated_passages"])

        @cache
        def released() -> pa.Array:
            cached = self._from_cache("texts")
            return texts_in_shards(release, self.ledger) if cached is None else single(cached[0])

        @cache
        def as_read() -> pa.Array:
            if not is_edited:
                texts = released()
            elif (cached := self._from_cache("texts_as_read")) is not None:
                texts = single(cached[0])
            else:
                texts = pa.nulls(self.rows, pa.large_string())
            if needed is not None:
                is_lost = values(pc.and_(texts.is_null(), table["fingerprint"].is_valid()))
                if len(lost := needed[is_lost[needed]]):
                    texts = pc.coalesce(texts, texts_in_inputs(release, self.ledger, lost))
            return texts

        def views(edition: int) -> list[View]:
            own_edition = (release.edition == 1) == (edition == 1)
            is_masked = release.edition == edition and release.cleaning == Clean()
            forms = [
                View(load, is_masked, edition) for load in (as_read, released)[: 1 + is_edited]
            ]
            if not is_masked or needed is not None:
                forms.append(View(lambda: pa.nulls(self.rows, pa.large_string()), True, edition))
            # What the build made of the released text serves even where that text is lost.
            forms[-1].known_fingerprints = table["fingerprint"]
            forms[-1].load_sketches = self._sketches if own_edition else None
            return forms

        return Records(
            _as_listed(table) if release.edition == 1 else table, views(EDITION), views(1)
        )

    def _from_cache(self, what: str) -> pa.Table | None:
        # A later build's files may be of another edition, so only the release's own are read.
        if self.cached and self.release.url(RUN) not in self.release.missing:
            with suppress(DamagedBlobError):
                return self.release.store.table(Blob(**self.cached[0][what]))
        return None

    def _sketches(self) -> pa.Table | None:
        sketches = self._from_cache("sketches")
        if sketches is None or "formulaic" in sketches.column_names:
            return sketches
        return sketches.append_column("formulaic", sketches["short"])  # as format 1 compared them

    def files_quoting(self, any_kept: bool) -> set[str]:
        kinds = ("quoted_in", "kept_in") if any_kept else ("quoted_in",)
        return {file for place in self.cached for kind in kinds for file in place.get(kind, ())}


def _as_listed(table: pa.Table) -> pa.Table:
    """An old ledger's upstream ids, masked. `id` stays, since only it tells records apart."""
    lists = single(table["unresolved_parents"])
    parents = pa.ListArray.from_arrays(lists.offsets, shown_ids(lists.values), lists.type)
    table = table.drop_columns("unresolved_parents").append_column("unresolved_parents", parents)
    return with_shown_ids(table, "record_id")


def blocks_of(release: StoredRelease) -> list[LedgerBlock]:
    """Those whose ledger file can be read."""
    if release.blocks is None:
        release.blocks = list(_blocks(release))
    return release.blocks


def _blocks(release: StoredRelease) -> Iterator[LedgerBlock]:
    for source in release.sources:
        own: list[LedgerBlock] = []
        places = [[b for b in run["blocks"] if b["source"] == source] for run in release.runs]
        for name in release.ledger_files_of(source):
            if (sizes := _row_groups(release, name)) is None:
                places = []  # the blocks after a gap cannot be told apart in the run's record
            for group, rows in enumerate(sizes or ()):
                cached = [run[len(own)] for run in places if len(own) < len(run)]
                cached = [place for place in cached if place["rows"] == rows]
                own += [LedgerBlock(release, source, name, group, rows, cached)] * bool(rows)
        yield from own


def _row_groups(release: StoredRelease, name: str) -> list[int] | None:
    with release.tolerating(name), release.parquet(name) as file:
        return [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
    return None


def with_documents(block: LedgerBlock, rows: Array) -> Array:
    """These rows, and the documents of those that are segments."""
    return np.union1d(rows, origins_of(block.ledger(["segments"]))[rows])
