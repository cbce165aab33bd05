"""A column from each function in `filters.signals`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, single
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import content_key
from raycorpus.errors import UserError
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.given_files import note_digest
from raycorpus.stages.measure.measurement import Measurement, Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column, number
from raycorpus.text.texts import Texts
from raycorpus.usercode import UserFunction, find_function

_RECORD_COLUMNS = ["url", "date"]


@dataclass(frozen=True)
class UserSignal(Measurement):
    records: Blob
    column: str
    function: UserFunction

    def measure(self, texts: Texts, store: Store) -> pa.Table:
        rows = np.flatnonzero(~texts.missing)
        batch = store.table(self.records, _RECORD_COLUMNS).add_column(0, "text", texts.strings)
        found = self._call(batch.take(rows)) if len(rows) else pa.array([], pa.float64())
        return pa.table({self.column: place(found, rows, len(texts))})

    def _call(self, batch: pa.Table) -> pa.Array:
        with self.function.loaded() as function:
            result = function(batch.combine_chunks().to_batches()[0])
        wanted = f"{self.function} must return one number, or None, for each row of its batch"
        try:
            found = single(result if isinstance(result, pa.ChunkedArray) else pa.array(result))
            found = found.cast(pa.float64(), safe=False)
        except (TypeError, pa.ArrowException) as error:
            raise UserError(f"{wanted}: {error}") from None
        if len(found) != len(batch):
            raise UserError(f"{wanted}. It returned {len(found)} for {len(batch)} rows.")
        return pc.if_else(pc.is_finite(found), found, None)


def _functions(config: Config) -> dict[str, UserFunction]:
    folder = config.locate(".")
    return {name: find_function(given, folder) for name, given in config.filters.signals.items()}


def columns(config: Config) -> dict[str, Column]:
    return {name: number(f"from {function}") for name, function in _functions(config).items()}


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    functions = _functions(config).items()
    for name, function in functions:
        note_digest(runner, f"signals.{name}", content_key(function))
    return [
        {f"signal {n}": UserSignal(b.texts, b.records, n, f, about=b.about) for n, f in functions}
        for b in blocks
    ]
