"""The waves from each group's draw to its split, and to the records that must be left out."""

from dataclasses import dataclass
from itertools import zip_longest

from raycorpus.config.corpus import LATEST, Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import deliver, partitions_for
from raycorpus.engine.store import Blob
from raycorpus.release.layout import history_path
from raycorpus.stages.encode.shards import ReleaseFile
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.stage import Related
from raycorpus.stages.split.history import RememberDropped
from raycorpus.stages.split.minimum import ensure_minimum
from raycorpus.stages.split.overlap import CountOverlap, SendSides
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

    partitions = partitions_for(sum(blob.size for box in related.shared for blob in box))
    sides: list[tuple[Blob | None, Blob | None]] = list(zip_longest(splits, past.blocks))
    sides += [(None, absent.table) for absent in past.absent]
    senders = [
        SendSides(box, *own, partitions)
        for box, own in zip(related.shared, sides, strict=True)
        if box
    ]
    met = deliver(runner, STAGE, runner.run(STAGE, senders), partitions)
    counted = runner.run(STAGE, [CountOverlap(box, count) for box in met if box])
    in_train = deliver(runner, STAGE, counted, count)
    anchors = [m.anchors for m in measured]
    verdicts = runner.run(STAGE, list(map(JudgeSplits, anchors, in_train, splits, standings)))
    return list(map(Split, splits, verdicts))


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
        RememberDropped(own, rows, [m.fingerprints, m.sketches, m.anchors])
        for own, rows, m in zip(past.blocks, kept, measured, strict=False)
    ]
    found = [*(absent.file for absent in past.absent), *filter(None, runner.run(STAGE, tasks))]
    return {history_path(number): file for number, file in enumerate(found)}
