"""Judges each record of a block by itself, and tells its family the result."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.engine.shuffle import Scattered, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import REASON
from raycorpus.stages.blocks import measurements, nodes_of
from raycorpus.stages.decide.limits import Rules, failures
from raycorpus.stages.decide.reasons import COPY_OF, SPREADING, reasons
from raycorpus.stages.origins import origins_of
from raycorpus.stages.split.verdict import SENIORITY


@dataclass(frozen=True)
class Screened:
    reasons: Blob
    outcomes: Scattered  # to partitions, by family


@dataclass(frozen=True)
class Screen(Task[Screened]):
    block: int
    records: Blob
    columns: list[Blob]
    edits: Blob
    relations: Blob
    rules: Rules
    partitions: int

    def run(self, store: Store) -> Screened:
        columns = measurements(store, [self.records, *self.columns])
        origins = origins_of(columns)
        # Cleaning comes before cutting, so a piece is held to the edits of its whole document.
        edits = store.table(self.edits).take(origins)
        for name in edits.column_names:
            columns = columns.drop_columns(name).append_column(name, edits[name])
        failed = pa.concat_tables([failures(columns, self.rules), *_rejections(columns)])
        # A document that was cut is judged by its pieces, and is never kept itself.
        was_cut = values(columns["segments"].is_valid())
        spreads = values(pc.is_in(failed["rule"], pa.array(SPREADING)))
        failed = failed.filter(spreads | ~was_cut[values(failed["at"])])
        family = store.table(self.relations, ["family"])["family"]
        rows, at = np.flatnonzero(values(family.is_valid())), values(failed["at"])
        outcomes = {
            "node": nodes_of(self.block, rows),
            "document": nodes_of(self.block, origins[rows]),
            "seniority": values(columns[SENIORITY])[rows],
            "passed": ~np.isin(rows, at) & ~was_cut[rows],
        }
        as_copy = values(pc.starts_with(failed["detail"], COPY_OF).fill_null(False))
        for rule in SPREADING:
            own = values(pc.equal(failed["rule"], rule))
            outcomes[rule] = np.isin(rows, at[own & ~as_copy])
            outcomes[f"{rule} copy"] = np.isin(rows, at[own & as_copy])
        to = spread(values(family.drop_null()), self.partitions)
        return Screened(
            store.put_table(failed), scatter(store, pa.table(outcomes), to, self.partitions)
        )


def _rejections(columns: pa.Table) -> Iterator[pa.Table]:
    """The reasons that families of measurements gave by themselves."""
    for column in columns.columns:
        if column.type == pa.list_(REASON):
            lists = single(column)
            yield reasons(values(pc.list_parent_indices(lists)), *lists.flatten().flatten())
