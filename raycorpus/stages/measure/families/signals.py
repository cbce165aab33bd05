"""Runs the families of `text/signals`."""

from dataclasses import dataclass
from importlib import import_module

import pyarrow as pa

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Store
from raycorpus.plugins import modules_in
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.measurement import Measurement, Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column
from raycorpus.text.texts import Texts
from raycorpus.versions import code_version

_PACKAGE = "raycorpus.text.signals"


@dataclass(frozen=True)
class Signals(Measurement):
    module: str
    code: str

    def measure(self, texts: Texts, store: Store) -> pa.Table:
        family = import_module(self.module)
        schema = pa.schema({name: column.type for name, column in family.COLUMNS.items()})
        return pa.table(family.measure(texts)).select(schema.names).cast(schema)


def columns(config: Config) -> dict[str, Column]:
    return {
        name: c for family in modules_in(_PACKAGE).values() for name, c in family.COLUMNS.items()
    }


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    modules = {name: family.__name__ for name, family in modules_in(_PACKAGE).items()}
    return [
        {name: Signals(b.texts, m, code_version(m), about=b.about) for name, m in modules.items()}
        for b in blocks
    ]
