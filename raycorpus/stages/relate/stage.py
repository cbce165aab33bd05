"""The waves of relate. Every readable record takes part, whatever the filters will say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import Inbox, Scattered, deliver, partitions_for
from raycorpus.engine.store import Blob
from raycorpus.engine.together import Waves, together
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.matching import Sketches
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.relate.excerpts import (
    SENT_PER_STORED_BYTE,
    LinkExcerpts,
    MatchAnchors,
    SendAnchors,
)
from raycorpus.stages.relate.groups import Identify, NameGroups, Unite
from raycorpus.stages.relate.names import Matched, MatchNames, SendNames
from raycorpus.stages.relate.near import (
    BAND_ROW_BYTES,
    MatchBands,
    SendBands,
    SendSketches,
    Verify,
)
from raycorpus.stages.relate.splits import AssignSplits
from raycorpus.stages.split.history import Absent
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
    splits: list[Blob]  # for each block, as its groups' hashes draw them
    families: list[Family]
    # For each block, and then for each table of absent texts.
    memberships: list[Inbox]
    shared: list[Inbox]  # the anchors that another text holds too


@dataclass(frozen=True)
class View:
    """The sketches of a block, of its texts as read, or of absent texts."""

    sketches: Blob
    rows: int
    edited: Blob | None = None  # beside texts as read, the sketches of what they became


def relate(
    runner: Runner,
    config: Config,
    as_read: list[Block],
    measured: list[Measured],
    absent: list[Absent],
) -> Related:
    """`absent` texts, which only an earlier release has, join groups but are no records."""
    count = len(measured)
    source_names = [source.name for source in config.sources]

    def send(sent: Sequence[Scattered], partitions: int = count) -> list[Inbox]:
        return deliver(runner, STAGE, sent, partitions)

    edited = [i for i, m in enumerate(measured) if m.block.texts != as_read[i].texts]
    before = zip(
        edited, runner.run(STAGE, [Sketches(as_read[i].texts) for i in edited]), strict=True
    )
    views = [View(m.sketches, m.block.rows) for m in measured]
    views += [View(one.table, one.rows) for one in absent]
    views += [View(sketches, views[i].rows, views[i].sketches) for i, sketches in before]
    (lineage, matched), near, (excerpts, shared) = together(
        runner,
        STAGE,
        _match_names(runner, measured, source_names),
        _near_edges(runner, views, config.dedup.threshold),
        _excerpt_edges(runner, measured, absent),
    )
    edges = lineage + near + excerpts

    [united] = runner.run(STAGE, [Unite(edges, count, len(absent), edited)])
    partitions = united.partitions
    suffixes, resolved = send([m.suffixes for m in matched]), send([m.resolved for m in matched])
    memberships = send([united.memberships], count + len(absent))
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
    return Related(relations, runner.run(STAGE, assigners), list(families), memberships, shared)


def _match_names(
    runner: Runner, measured: list[Measured], source_names: list[str]
) -> Waves[tuple[list[Blob], list[Matched]]]:
    partitions = partitions_for(sum(m.block.rows for m in measured) * _NAME_BYTES_PER_RECORD)
    named = yield [
        SendNames(i, m.block.source, source_names, m.block.records, m.fingerprints, partitions)
        for i, m in enumerate(measured)
    ]
    names = deliver(runner, STAGE, [one.names for one in named], partitions)
    matched = yield [MatchNames(inbox, len(measured)) for inbox in names if inbox]
    return [one.edges for one in (*named, *matched)], matched


def _near_edges(runner: Runner, views: list[View], threshold: float) -> Waves[list[Blob]]:
    count, width = len(views), band_width(threshold)
    band_rows = sum(view.rows for view in views) * (PERMUTATIONS // width)
    partitions = partitions_for(band_rows * BAND_ROW_BYTES)
    sent = yield [
        SendBands(i, v.sketches, v.edited, width, partitions) for i, v in enumerate(views)
    ]
    found = yield [
        MatchBands(box, count) for box in deliver(runner, STAGE, sent, partitions) if box
    ]
    pairs = deliver(runner, STAGE, [one.pairs for one in found], count)
    sent = yield [SendSketches(box, views[i].sketches, count) for i, box in enumerate(pairs) if box]
    visitors, link = deliver(runner, STAGE, sent, count), round(threshold - LINK_MARGIN, 6)
    verified = yield [Verify(box, views[i].sketches, link) for i, box in enumerate(visitors) if box]
    return [*(one.edges for one in found), *verified]


def _excerpt_edges(
    runner: Runner, measured: list[Measured], absent: list[Absent]
) -> Waves[tuple[list[Blob], list[Inbox]]]:
    """Also each block's anchors that another record holds too."""
    blocks: list[tuple[Blob, Blob, Blob | None]]
    blocks = [(m.anchors, m.sketches, m.block.records) for m in measured]
    blocks += [(one.table, one.table, None) for one in absent]
    partitions = partitions_for(sum(block[0].size for block in blocks) * SENT_PER_STORED_BYTE)
    sent = yield [SendAnchors(i, *block, partitions) for i, block in enumerate(blocks)]
    held = deliver(runner, STAGE, sent, partitions)
    found = yield [MatchAnchors(inbox, len(blocks)) for inbox in held if inbox]
    pairs = deliver(runner, STAGE, [one.pairs for one in found], len(blocks))
    linked = yield [LinkExcerpts(box, blocks[i][0]) for i, box in enumerate(pairs) if box]
    return linked, deliver(runner, STAGE, [one.held for one in found], len(blocks))
