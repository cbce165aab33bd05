"""The waves from each group's draw to its split, and to the records that must be left out."""

from dataclasses import dataclass
from itertools import zip_longest

from raycorpus.config.corpus import LATEST, Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import LZ4_RATIO, Inbox, deliver, partitions_for
from raycorpus.engine.store import Blob
from raycorpus.release.layout import history_path
from raycorpus.stages.encode.shards import ReleaseFile
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.stage import Related
from raycorpus.stages.split.history import RememberDropped
from raycorpus.stages.split.minimum import ensure_minimum
from raycorpus.stages.split.overlap import CountOverlap, FindRepeaters, SendDefended, SendSides
from raycorpus.stages.split.past import STAGE, Past
from raycorpus.stages.split.settle import Inherit, Inherited, SendMembers, SettleGroups
from raycorpus.stages.split.verdict import JudgeSplits


@dataclass(frozen=True)
class Split:
    """For one block."""

    splits: Blob
    verdicts: Blob


def split(
    runner: Runner, config: Config, measured: list[Measured], related: Related, past: Past
) -> list[Split]:
    splits, count = related.splits, len(measured)
    standings: list[Blob | None] = [None] * count
    if past.blocks:
        inherited = _inherit(runner, config, related, past)
        splits, standings = [one.splits for one in inherited], [one.standing for one in inherited]
    if config.split.min_groups:
        sources = [m.block.source for m in measured]
        splits = ensure_minimum(runner, config.split, sources, splits, standings)

    in_train, repeaters = _overlap(runner, measured, related, past, splits)
    anchors = [m.anchors for m in measured]
    pasts: list[Blob | None] = [*past.blocks] or [None] * count
    judges = map(JudgeSplits, anchors, in_train, repeaters, splits, pasts, standings)
    return list(map(Split, splits, runner.run(STAGE, list(judges))))


def _overlap(
    runner: Runner, measured: list[Measured], related: Related, past: Past, splits: list[Blob]
) -> tuple[list[Inbox], list[Inbox]]:
    """For each block: its records' spans in train, and those that repeat a defended text."""
    shared, absent = related.shared, [one.table for one in past.absent]
    partitions = partitions_for(LZ4_RATIO * sum(blob.size for box in shared for blob in box))
    pasts, anchors = past.blocks + absent, [m.anchors for m in measured] + absent
    senders = [SendSides(*own, partitions) for own in zip_longest(shared, splits, pasts) if own[0]]
    sides = deliver(runner, STAGE, runner.run(STAGE, senders), partitions)
    counters = [CountOverlap(box, len(shared)) for box in sides if box]
    counted = deliver(runner, STAGE, runner.run(STAGE, counters), len(shared))
    blocks = zip(shared, counted, anchors, pasts, strict=False)  # none if nothing is inherited
    defenders = [SendDefended(*own, partitions) for own in blocks if own[1]]
    defended = deliver(runner, STAGE, runner.run(STAGE, defenders), partitions)
    finders = [
        FindRepeaters(*own, len(splits)) for own in zip(sides, defended, strict=True) if own[1]
    ]
    return counted, deliver(runner, STAGE, runner.run(STAGE, finders), len(splits))


def _inherit(runner: Runner, config: Config, related: Related, past: Past) -> list[Inherited]:
    count, partitions = len(past.blocks), len(related.families)
    pasts = zip(related.memberships, [*past.blocks, *(a.table for a in past.absent)], strict=True)
    senders = [SendMembers(box, own, partitions) for box, own in pasts if box]
    members = deliver(runner, STAGE, runner.run(STAGE, senders), partitions)
    settled = runner.run(STAGE, [SettleGroups(box, count) for box in members if box])
    # Each build follows the last by default. Its ledger should differ only where records do.
    keeps_basis = config.split.inherit == LATEST
    own = zip(related.splits, past.blocks, deliver(runner, STAGE, settled, count), strict=True)
    return runner.run(STAGE, [Inherit(*given, keeps_basis) for given in own])


def history_files(
    runner: Runner, measured: list[Measured], past: Past, kept: list[Blob]
) -> dict[str, ReleaseFile]:
    """By path in the release."""
    tasks = [
        RememberDropped(own, rows, m.block.records, [m.fingerprints, m.sketches, m.anchors])
        for own, rows, m in zip(past.blocks, kept, measured, strict=False)
    ]
    found = [*(absent.file for absent in past.absent), *filter(None, runner.run(STAGE, tasks))]
    return {history_path(number): file for number, file in enumerate(found)}
