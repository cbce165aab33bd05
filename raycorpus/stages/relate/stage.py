"""The waves of relate. Every readable record takes part, whatever the filters will say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import Inbox, Scattered, deliver, partitions_for
from raycorpus.engine.store import Blob
from raycorpus.release.folder import ReleaseFolder
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.groups import Identify, NameGroups, Unite
from raycorpus.stages.relate.inherit import inherit
from raycorpus.stages.relate.minimum import ensure_minimum
from raycorpus.stages.relate.names import MatchNames, SendNames
from raycorpus.stages.relate.near import (
    BAND_ROW_BYTES,
    MatchBands,
    SendBands,
    SendSketches,
    Verify,
)
from raycorpus.stages.relate.splits import AssignSplits
from raycorpus.text.minhash import PERMUTATIONS
from raycorpus.text.similarity import band_width

STAGE = "relate"
LINK_MARGIN = 0.1  # grouping errs wide: it links from this far below the threshold that deletes
_NAME_BYTES_PER_RECORD = 200


@dataclass(frozen=True)
class Family:
    """One partition of families: sets of records that copies and lineage join."""

    members: Inbox
    sketches: Inbox
    edges: Inbox


@dataclass(frozen=True)
class Related:
    relations: list[Blob]  # for each block
    splits: list[Blob]  # for each block
    families: list[Family]


def relate(
    runner: Runner, config: Config, measured: list[Measured], earlier: ReleaseFolder | None
) -> Related:
    count = len(measured)
    source_names = [source.name for source in config.sources]

    def send(sent: Sequence[Scattered], partitions: int = count) -> list[Inbox]:
        return deliver(runner, STAGE, sent, partitions)

    partitions = partitions_for(sum(m.block.rows for m in measured) * _NAME_BYTES_PER_RECORD)
    senders = [
        SendNames(i, m.block.source, source_names, m.block.records, m.fingerprints, partitions)
        for i, m in enumerate(measured)
    ]
    names = send(runner.run(STAGE, senders), partitions)
    matched = runner.run(STAGE, [MatchNames(inbox, count) for inbox in names if inbox])
    edges = [m.edges for m in matched] + _near_edges(runner, measured, config.dedup.threshold)

    [united] = runner.run(STAGE, [Unite(edges, count)])
    partitions = united.partitions
    suffixes, resolved = send([m.suffixes for m in matched]), send([m.resolved for m in matched])
    memberships = send([united.memberships])
    identifiers = [
        Identify(
            i,
            m.block.source,
            source_names[m.block.source],
            m.block.records,
            m.fingerprints,
            m.sketches,
            suffixes[i],
            resolved[i],
            memberships[i],
            partitions,
        )
        for i, m in enumerate(measured)
    ]
    identified = runner.run(STAGE, identifiers)
    relations = [one.relations for one in identified]

    proposals = send([one.proposals for one in identified], partitions)
    group_names = send(runner.run(STAGE, [NameGroups(box, count) for box in proposals if box]))
    salt, shares = config.split.salt, (config.split.train, config.split.validation)
    assigners = [
        AssignSplits(m.block.records, m.fingerprints, relations[i], group_names[i], salt, shares)
        for i, m in enumerate(measured)
    ]
    families = map(
        Family,
        send([one.members for one in identified], partitions),
        send([one.sketches for one in identified], partitions),
        send([united.family_edges], partitions),
    )
    splits = runner.run(STAGE, assigners)
    if earlier:
        splits = inherit(runner, earlier, measured, relations, splits)
    if config.split.min_groups:
        splits = ensure_minimum(runner, config.split, [m.block.source for m in measured], splits)
    return Related(relations, splits, list(families))


def _near_edges(runner: Runner, measured: list[Measured], threshold: float) -> list[Blob]:
    count, width = len(measured), band_width(threshold)
    band_rows = sum(m.block.rows for m in measured) * (PERMUTATIONS // width)
    partitions = partitions_for(band_rows * BAND_ROW_BYTES)
    senders = [SendBands(i, m.sketches, width, partitions) for i, m in enumerate(measured)]
    bands = deliver(runner, STAGE, runner.run(STAGE, senders), partitions)
    found = runner.run(STAGE, [MatchBands(inbox, count) for inbox in bands if inbox])
    pairs = deliver(runner, STAGE, [one.pairs for one in found], count)
    hosts = [SendSketches(box, measured[i].sketches, count) for i, box in enumerate(pairs) if box]
    visitors = deliver(runner, STAGE, runner.run(STAGE, hosts), count)
    link = round(threshold - LINK_MARGIN, 6)
    verifiers = [Verify(box, measured[i].sketches, link) for i, box in enumerate(visitors) if box]
    return [one.edges for one in found] + runner.run(STAGE, verifiers)
