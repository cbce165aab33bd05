"""Finds the records of each block that the deny list denies."""

import logging
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store, table_bytes
from raycorpus.engine.task import Task, blobs_in
from raycorpus.release.layout import DENIED
from raycorpus.stages.blocks import Block, measurements
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.deny import format_1
from raycorpus.stages.deny.bindings import save_bindings
from raycorpus.stages.deny.denylist import DenyList, read_side_file
from raycorpus.stages.deny.entries import Entry, entries_table
from raycorpus.stages.deny.learning import learn
from raycorpus.stages.deny.matches import Matches
from raycorpus.stages.deny.matching import Matcher, largest_number
from raycorpus.stages.deny.views import Records, View, denial_view
from raycorpus.stages.measure.matching import Fingerprints, Sketches
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.stages.pin import Pinned
from raycorpus.text.pii.rules import EDITION

STAGE = "decide"
_IDLE_SHOWN = 3


@dataclass(frozen=True)
class Denials:
    reasons: Blob
    views: list[Blob]  # the forms of the block's text that were matched, for `gc`


@dataclass(frozen=True)
class Mask(Task[Blob]):
    texts: Blob

    def run(self, store: Store) -> Blob:
        return store.put_table(pa.table({"text": denial_view(store.table(self.texts)["text"])}))


@dataclass(frozen=True)
class StoredView:
    texts: Blob
    fingerprints: Blob
    sketches: Blob

    def load(self, store: Store) -> View:
        return View(
            lambda: store.table(self.texts)["text"],
            is_masked=True,
            known_fingerprints=store.table(self.fingerprints)["fingerprint"],
            load_sketches=lambda: store.table(self.sketches),
        )


@dataclass(frozen=True)
class StoredRecords:
    source: str
    columns: list[Blob]  # records and relations
    views: list[StoredView]

    def load(self, store: Store) -> Records:
        table = measurements(store, self.columns)
        table = table.append_column("source", pa.repeat(self.source, len(table)))
        return Records(table, [view.load(store) for view in self.views])


@dataclass(frozen=True)
class SideFile:
    name: str  # holds its digest
    url: str = field(compare=False)


@dataclass(frozen=True)
class Bind(Task[Blob]):
    """Entries for the texts that these ids name."""

    ids: list[str]
    records: StoredRecords

    def run(self, store: Store) -> Blob:
        records = self.records.load(store)
        found = Matches(len(records))
        Matcher(entries_table(Entry(id=id) for id in self.ids), 1).by_name(records, found)
        return store.put_table(learn(records, found, found.rows))


@dataclass(frozen=True)
class LargestNumber(Task[int | None]):
    records: Blob

    def run(self, store: Store) -> int | None:
        return largest_number(store.table(self.records, ["record_id"])["record_id"])


@dataclass(frozen=True)
class Deny(Task[Blob]):
    entries: Blob | SideFile
    records: StoredRecords
    threshold: float
    largest_numbers: dict[str, int]
    format_1_hashes: format_1.Format1Hashes | None = None
    earlier: Blob | None = None  # what the list's lines and the side files before this one deny

    def run(self, store: Store) -> Blob:
        matcher, records = _matcher(store, self.entries, self.threshold), self.records.load(store)
        found = Matches(len(records))
        if hashes := self.format_1_hashes:
            records.format_1_views.append(format_1.view_of(store.table(hashes.rows)))
        matcher.match(records, found, self.largest_numbers.get)
        if hashes:
            format_1.match_segments(matcher.format_1, store.table(hashes.segments), records, found)
        rows = found.rows
        denied = rejection_column(reasons(rows, DENIED, detail=found.details(rows)), len(records))
        if self.earlier:
            earlier = single(store.table(self.earlier)["denied"])
            denied = pc.if_else(values(pc.list_value_length(earlier)) > 0, earlier, denied)
        return store.put_table(pa.table({"denied": denied}))


@lru_cache(1)
def _matcher(store: Store, entries: Blob | SideFile, threshold: float) -> Matcher:
    table = store.table(entries) if isinstance(entries, Blob) else read_side_file(entries.url)
    return Matcher(table, threshold)


def deny(
    runner: Runner,
    config: Config,
    listed: DenyList,
    pinned: Pinned,
    as_read: list[Block],
    edited: list[Block],
    relations: list[Blob],
) -> list[Denials]:
    """For each block, or for none if the list is empty."""
    runner.notes["masking_edition"] = EDITION  # `forget` must know how this build's text was masked
    if not len(listed.entries):
        _bind(runner, config, listed, [])
        return []
    if format_1.is_swollen(listed.entries):
        logging.getLogger("raycorpus").warning("Warning: %s", format_1.SWOLLEN.format(listed.url))
    blocks = _stored_records(runner, config, as_read, edited, relations)
    listed = _bind(runner, config, listed, blocks)
    _warn_of_idle_lines(config, listed)
    entries = listed.in_force
    views = [[view.texts for view in block.views] for block in blocks]
    old: list[format_1.Format1Hashes | None] = [None] * len(blocks)
    if entries["masking"].null_count < len(entries):
        unmasked = format_1.unmasked_blocks(runner, config, pinned.inputs, as_read)
        old[:] = runner.run(STAGE, _format_1_tasks(config, as_read, unmasked))
        for own, block, hashes in zip(views, unmasked, old, strict=True):
            own += blobs_in([block, hashes])

    lines = runner.store.put(table_bytes(entries, None))  # hashes do not compress
    how = (config.dedup.threshold, _largest_numbers(runner, config, as_read))
    tasks = [Deny(lines, block, *how, hashes) for block, hashes in zip(blocks, old, strict=True)]
    denied = runner.run(STAGE, tasks)
    # One file at a time, so that a worker's memory does not grow with their number.
    sources = set(entries["source"].to_pylist())
    rest = [i for i, block in enumerate(blocks) if block.source not in sources]
    for url in listed.side_files():
        side = SideFile(url.rpartition("/")[2], url)
        tasks = [Deny(side, blocks[i], *how, old[i], denied[i]) for i in rest]
        for i, result in zip(rest, runner.run(STAGE, tasks), strict=True):
            denied[i] = result
    return list(map(Denials, denied, views))


def _stored_records(
    runner: Runner, config: Config, as_read: list[Block], edited: list[Block], relations: list[Blob]
) -> list[StoredRecords]:
    """Under default cleaning, the fingerprints and sketches are those that measure has made."""
    texts = list(dict.fromkeys(block.texts for block in (*as_read, *edited)))
    masked = texts if config.clean == Clean() else runner.run(STAGE, list(map(Mask, texts)))
    hashes = runner.run(STAGE, [kind(blob) for blob in masked for kind in (Fingerprints, Sketches)])
    views = dict(zip(texts, map(StoredView, masked, hashes[::2], hashes[1::2]), strict=True))
    return [
        StoredRecords(
            config.sources[block.source].name,
            [block.records, related],
            [views[blob] for blob in dict.fromkeys((block.texts, later.texts))],
        )
        for block, later, related in zip(as_read, edited, relations, strict=True)
    ]


def _bind(
    runner: Runner, config: Config, listed: DenyList, blocks: list[StoredRecords]
) -> DenyList:
    ids: dict[str, list[str]] = {}
    for id in listed.unbound_ids:
        ids.setdefault(id.partition(":")[0], []).append(id)
    tasks = [Bind(ids[block.source], block) for block in blocks if block.source in ids]
    if tasks:
        known = listed.bound_by_builds
        new = pa.concat_tables(map(runner.store.table, runner.run(STAGE, tasks)))
        is_new = np.invert(values(pc.is_in(new["fingerprint"], known["fingerprint"])))
        is_new |= values(new["unreadable"].is_null())  # only an excerpt leaves its id unbound
        listed = replace(listed, bound_by_builds=pa.concat_tables([known, new.filter(is_new)]))
    if not runner.dry_run:
        save_bindings(listed, config.locate(config.workspace))
    return listed


def _warn_of_idle_lines(config: Config, listed: DenyList) -> None:
    """Nothing has checked a line that a person wrote, and a mistyped one looks like a takedown."""
    written = listed.entries.filter(listed.entries["format_version"].is_null())
    ids = set(written["id"].to_pylist())
    # A quarantined record's id stays unbound, but has led to an entry.
    met = pa.concat_tables([listed.entries, listed.bound_by_builds])["request"]
    unbound = pa.array([f"id {id}" for id in listed.unbound_ids if id in ids], pa.string())
    idle = unbound.filter(pc.invert(pc.is_in(unbound, met))).to_pylist()
    known = {None, *(source.name for source in config.sources)}
    idle += [f"source {name}" for name in written["source"].to_pylist() if name not in known]
    if idle:
        shown = ", ".join("{} {!r}".format(*line.split(" ", 1)) for line in idle[:_IDLE_SHOWN])
        logging.getLogger("raycorpus").warning(
            "Warning: no input record matches %s of the lines written by hand in %s, such as %s. "
            "Check their spelling.",
            *(f"{len(idle):,}", listed.url, shown),
        )


def _format_1_tasks(
    config: Config, as_read: list[Block], unmasked: list[Block]
) -> list[format_1.HashAsFormat1]:
    tasks = []
    for block, raw in zip(as_read, unmasked, strict=True):
        cutting = config.sources[block.source].segment if raw is not block else None
        most = cutting.max_chars if cutting else None
        tasks.append(format_1.HashAsFormat1(raw.texts, block.rows, most))
    return tasks


def _largest_numbers(runner: Runner, config: Config, blocks: list[Block]) -> dict[str, int]:
    largest: dict[str, int] = {}
    found = runner.run(STAGE, [LargestNumber(block.records) for block in blocks])
    for block, number in zip(blocks, found, strict=True):
        if number is not None:
            name = config.sources[block.source].name
            largest[name] = max(number, largest.get(name, 0))
    return largest
