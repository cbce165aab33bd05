"""The waves that cap each parent's children. They come after the limits, so no place is wasted."""

from dataclasses import replace

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import deliver, partitions_for
from raycorpus.stages.decide.stage import STAGE, screens_of
from raycorpus.stages.deny.stage import Denials
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.stage import Related
from raycorpus.stages.split.stage import Split
from raycorpus.stages.synthetic.ranks import ApplyCap, RankCandidates, SendCandidates

_SENT_BYTES_PER_RECORD = 400


def cap_children(
    runner: Runner,
    config: Config,
    measured: list[Measured],
    related: Related,
    splits: list[Split],
    denials: list[Denials],
) -> list[Measured]:
    """Gives the blocks of each synthetic source one more family of columns."""
    if not any(source.synthetic for source in config.sources):
        return measured
    capped, screens = list(measured), screens_of(config, measured, related, splits, denials)
    for index, source in enumerate(config.sources):
        if source.synthetic is None:
            continue
        own = {at: one for at, one in enumerate(measured) if one.block.source == index}
        screened = runner.run(STAGE, [screens[at] for at in own])
        rows = sum(one.block.rows for one in own.values())
        partitions = partitions_for(rows * _SENT_BYTES_PER_RECORD)
        senders = [
            SendCandidates(
                i, one.block.records, one.fingerprints, one.sketches, judged.reasons, partitions
            )
            for i, (one, judged) in enumerate(zip(own.values(), screened, strict=True))
        ]
        candidates = deliver(runner, STAGE, runner.run(STAGE, senders), partitions)
        rankers = [RankCandidates(box, config.dedup, len(own)) for box in candidates if box]
        ranks = deliver(runner, STAGE, runner.run(STAGE, rankers), len(own))
        appliers = [
            ApplyCap(one.block.records, box, source.synthetic.max_children)
            for one, box in zip(own.values(), ranks, strict=True)
        ]
        applied = runner.run(STAGE, appliers)
        for (at, one), judged, columns in zip(own.items(), screened, applied, strict=True):
            block = replace(one.block, columns=one.block.columns | {"children": columns})
            capped[at] = replace(one, block=block, drafts=[*one.drafts, judged.reasons])
    return capped
