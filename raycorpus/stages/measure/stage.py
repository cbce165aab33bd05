"""Gives each block its views for matching, and every family of measurements."""

from dataclasses import dataclass, replace

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob
from raycorpus.errors import UserError
from raycorpus.plugins import modules_in
from raycorpus.stages.blocks import Block
from raycorpus.stages.extract import read_columns
from raycorpus.stages.measure.matching import Anchors, Fingerprints, Sketches
from raycorpus.stages.measure.measurement import Plan
from raycorpus.stages.passages.stage import passage_columns
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column

_FAMILIES = "raycorpus.stages.measure.families"


@dataclass(frozen=True)
class Measured:
    block: Block
    fingerprints: Blob
    sketches: Blob
    anchors: Blob
    drafts: list[Blob]  # what its columns were made from, where that may quote a record


def measured_columns(config: Config) -> dict[str, Column]:
    """Every column that a build with this config measures, in the ledger's order."""
    declared = [family.columns(config) for family in modules_in(_FAMILIES).values()]
    columns: dict[str, Column] = {}
    for own in (*declared, passage_columns(config), read_columns(config)):
        if taken := own.keys() & columns.keys():
            raise UserError(f"Two columns are named '{min(taken)}'. Give yours another name.")
        columns |= own
    return columns


def measure(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Measured]:
    plans: list[Plan] = [
        {
            "fingerprints": Fingerprints(b.texts, about=b.about),
            "sketches": Sketches(b.texts, about=b.about),
            "anchors": Anchors(b.texts, about=b.about),
        }
        for b in blocks
    ]
    for family in modules_in(_FAMILIES).values():
        for plan, more in zip(plans, family.plan(runner, config, pinned, blocks), strict=True):
            plan |= more
    blobs = iter(runner.run("measure", [task for plan in plans for task in plan.values()]))
    measured = []
    for block, plan in zip(blocks, plans, strict=True):
        found = {family: next(blobs) for family in plan}
        views = found.pop("fingerprints"), found.pop("sketches"), found.pop("anchors")
        drafts = [blob for task in plan.values() for blob in task.quoting()]
        measured.append(Measured(replace(block, columns=block.columns | found), *views, drafts))
    return measured
