"""The waves of decide: each record alone, then within its family, then the sum of both."""

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import deliver
from raycorpus.stages.decide.conclude import Conclude, Decided
from raycorpus.stages.decide.families import DecideFamilies
from raycorpus.stages.decide.limits import rules_for
from raycorpus.stages.decide.screen import Screen
from raycorpus.stages.deny.stage import Denials
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.stage import Related
from raycorpus.stages.split.stage import Split

STAGE = "decide"


def decide(
    runner: Runner,
    config: Config,
    measured: list[Measured],
    related: Related,
    splits: list[Split],
    denials: list[Denials],
) -> list[Decided]:
    blocks = [one.block for one in measured]
    partitions, threshold = len(related.families), config.dedup.threshold
    screened = runner.run(STAGE, screens_of(config, measured, related, splits, denials))

    outcomes = deliver(runner, STAGE, [one.outcomes for one in screened], partitions)
    judges = [
        DecideFamilies(
            family.members, family.sketches, family.edges, inbox, config.dedup, len(blocks)
        )
        for family, inbox in zip(related.families, outcomes, strict=True)
        if inbox
    ]
    verdicts = runner.run(STAGE, judges)

    spread = deliver(runner, STAGE, [one.reasons for one in verdicts], len(blocks))
    duplicates = deliver(runner, STAGE, [one.duplicates for one in verdicts], len(blocks))
    links = deliver(runner, STAGE, [one.links for one in verdicts], len(blocks))
    conclusions = [
        Conclude(
            block.records,
            block.columns["composition"],
            related.relations[i],
            splits[i].splits,
            splits[i].verdicts,
            screened[i].reasons,
            spread[i],
            duplicates[i],
            links[i],
            threshold,
        )
        for i, block in enumerate(blocks)
    ]
    return runner.run(STAGE, conclusions)


def screens_of(
    config: Config,
    measured: list[Measured],
    related: Related,
    splits: list[Split],
    denials: list[Denials],
) -> list[Screen]:
    blocks = [one.block for one in measured]
    rules = [rules_for(config, source) for source in config.sources]
    columns = [
        [*b.columns.values(), splits[i].verdicts, *(d.reasons for d in denials[i : i + 1])]
        for i, b in enumerate(blocks)
    ]
    return [
        Screen(
            i,
            b.records,
            columns[i],
            b.columns["edits"],
            related.relations[i],
            rules[b.source],
            len(related.families),
        )
        for i, b in enumerate(blocks)
    ]
