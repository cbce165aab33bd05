"""The texts that ids have named: in each release, and in input files that no release has read."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.config.corpus import Config
from raycorpus.config.sources import Fields, Source
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.kernels import Array
from raycorpus.sources.hub import is_on_hub
from raycorpus.sources.reader import Unreadable, format_of, formats
from raycorpus.sources.records import Upstream
from raycorpus.sources.scan import chunks_of, options_of
from raycorpus.stages.deny.ids import shown_id, with_shown_ids, without_credentials
from raycorpus.stages.deny.learning import learn
from raycorpus.stages.deny.lookup import Column
from raycorpus.stages.deny.matches import Matches, Reach
from raycorpus.stages.deny.views import Records, View
from raycorpus.stages.extract import Batch, extract, recipe_for
from raycorpus.stages.pin import Input, pin
from raycorpus.takedown.blocks import LedgerBlock, blocks_of, with_documents
from raycorpus.takedown.follow import lost_entries, text_entries
from raycorpus.takedown.recall import in_inputs
from raycorpus.takedown.stored import StoredRelease
from raycorpus.text.pii.urls import mask_ids

_INPUTS = "the inputs now"  # in place of a release's name


@dataclass(frozen=True)
class Named:
    """One record, as one release or the inputs have it."""

    id: str
    upstream_id: str  # without the suffix of a repeated id
    place: str
    text: str | None  # masked. An unreadable record has its excerpt
    fingerprints: list[str]  # today's first, then those that a ledger or an older list may have
    origin: tuple[str, str] | None  # its input file's checksum, and its place in that file
    entries: pa.Table
    raw_id: str | None = field(default=None, repr=False)  # of its input record, if known


def named_in(releases: list[StoredRelease], ids: set[str], with_raw_ids: bool) -> Iterator[Named]:
    sources, wanted = {id.partition(":")[0] for id in ids}, pa.array(list(ids), pa.string())
    for block in (b for release in releases for b in blocks_of(release) if b.source in sources):
        table = block.ledger(["id", "record_id"])
        if block.release.edition == 1:
            table = with_shown_ids(table, "id", "record_id")
        plain = pc.binary_join_element_wise(block.source, table["record_id"], ":")
        is_named = pc.or_(pc.is_in(table["id"], wanted), pc.is_in(plain, wanted))
        if len(rows := np.flatnonzero(values(is_named))):
            raw = _raw_ids(block, rows) if with_raw_ids else {}
            for row, record in zip(rows.tolist(), _in_block(block, rows), strict=True):
                yield replace(record, raw_id=raw.get(row))


def document_id(id: str) -> str:
    return re.sub(r"@\d+-\d+$", "", id)


def _raw_ids(block: LedgerBlock, rows: Array) -> dict[int, str]:
    """With their credentials, which only an old ledger and the input files still have."""
    table = block.ledger(["source", "locator", "record_id"])
    rows = rows[values(pc.match_substring(table["record_id"].take(rows), "://"))]
    if block.release.edition == 1:
        labels = dict(zip(rows.tolist(), table["record_id"].take(rows).to_pylist(), strict=True))
    else:
        labels, fields = {}, Fields(**block.release.sources[block.source]["fields"])
        for own, record, _ in in_inputs(block.release, table, rows):
            upstream = Upstream([record])
            labels |= dict.fromkeys(own, upstream.labels(upstream.part(fields.id))[0].as_py())
    return {row: document_id(f"{block.source}:{label}") for row, label in labels.items() if label}


def _in_block(block: LedgerBlock, rows: Array) -> Iterator[Named]:
    release, records = block.release, block.records(with_documents(block, rows))
    found = _by_id(records, rows)
    entries = text_entries(block, records, found, rows)
    lost = rows[~values(pc.is_in(records.table["id"].take(rows), entries["id"]))]
    lost = lost[values(records.table["fingerprint"].take(lost).is_valid())]
    entries = pa.concat_tables([entries, lost_entries(block, records, found, lost)])
    origins: list[tuple[str, str] | None] = [None] * len(rows)
    for i, locator in enumerate(block.ledger(["locator"])[0].take(rows).to_pylist()):
        path, _, line = locator.rpartition(":")
        if release.knows_inputs:
            origins[i] = (release.inputs[block.source, path]["sha256"], line)
    older = [
        records.format_1_views[0].take(rows).fingerprints,
        records.table["fingerprint"].take(rows),
    ]
    return _described(records, rows, entries, release.name, older, origins)


def _by_id(records: Records, rows: Array) -> Matches:
    found = Matches(len(records))
    requests = pc.binary_join_element_wise("id", records.table["id"].take(rows), " ")
    found.add(rows, Reach.NEAR_COPIES, "id", None, requests)
    return found


def _described(
    records: Records,
    rows: Array,
    entries: pa.Table,
    place: str,
    older: list[Column],
    origins: list[tuple[str, str] | None],
) -> Iterator[Named]:
    forms = [view.take(rows).strings for view in records.views]
    excerpts = records.table["excerpt"].take(rows).cast(pa.large_string())
    view = View(lambda: pc.coalesce(*forms, excerpts))
    texts = pc.if_else(view.texts.missing, None, view.texts.strings).to_pylist()
    hashes = zip(*(column.to_pylist() for column in (view.fingerprints, *older)), strict=True)
    ids, plain = (
        names.take(rows).to_pylist() for names in (records.table["id"], records.plain_ids)
    )
    entries = entries.take(
        np.argsort(values(pc.index_in(entries["id"], pa.array(ids))), kind="stable")
    )
    counts, first = Counter(entries["id"].to_pylist()), 0
    for id, upstream, text, own, origin in zip(ids, plain, texts, hashes, origins, strict=True):
        fingerprints = list(dict.fromkeys(filter(None, own)))
        listed = without_credentials(entries.slice(first, counts[id]))
        yield Named(shown_id(id), upstream, place, text, fingerprints, origin, listed)
        first += counts[id]


def named_in_inputs(
    config: Config, releases: list[StoredRelease], ids: set[str]
) -> Iterator[Named]:
    for source in config.sources:
        own = {id.partition(":")[2] for id in ids if id.partition(":")[0] == source.name}
        for file in _unread_files(config, source, releases) if own else ():
            with suppress(UserError):  # the next build says what is wrong with the file
                yield from _in_file(config, source, file, own)


def _unread_files(config: Config, source: Source, releases: list[StoredRelease]) -> list[Input]:
    if is_on_hub(source.path):
        return []  # a takedown waits for no download
    read = {
        file["sha256"]
        for release in releases
        if release.knows_inputs and any(b.source == source.name for b in blocks_of(release))
        for file in release.manifest["sources"][source.name]["files"]
    }
    alone = {"sources": [source], "decontaminate": [], "tokenizer": type(config.tokenizer)()}
    with suppress(UserError, OSError):
        [inputs] = pin(config.model_copy(update=alone), again=True, write=False).inputs
        return [file for file in inputs if file.sha256 not in read]
    return []


def _in_file(config: Config, source: Source, file: Input, ids: set[str]) -> Iterator[Named]:
    documents = ids | set(map(document_id, ids))
    format, options = format_of(file.url, source.format), options_of(source)
    for chunk in chunks_of(file.url, format, options, source.max_expansion):
        parsed = list(formats()[format].parse(chunk, options))
        upstream = Upstream(
            [(r.known or {}) if isinstance(r, Unreadable) else r for _, r in parsed]
        )
        labels = upstream.labels(upstream.part(source.fields.id))
        for i, label in enumerate(mask_ids(labels).to_pylist()):
            if label in documents:
                (line, record), raw = parsed[i], document_id(f"{source.name}:{labels[i].as_py()}")
                for named in _in_record(config, source, Batch([0], [line], [record]), file, ids):
                    yield replace(named, raw_id=raw)


def _in_record(
    config: Config, source: Source, batch: Batch, file: Input, ids: set[str]
) -> Iterator[Named]:
    with tempfile.TemporaryDirectory(prefix="raycorpus-") as folder:
        if not (block := extract(Store(folder), batch, recipe_for(config, source))):
            return
        table, texts = map(Store(folder).table, (block.records, block.texts))
    table = table.append_column("source", pa.repeat(source.name, len(table)))
    full = pc.binary_join_element_wise(source.name, table["record_id"], ":")
    records = Records(table.append_column("id", full), [View(lambda: single(texts["text"]))])
    if len(rows := np.flatnonzero(values(pc.is_in(table["record_id"], pa.array(list(ids)))))):
        entries = learn(records, _by_id(records, rows), rows)
        origins: list[tuple[str, str] | None] = [(file.sha256, str(batch.lines[0]))] * len(rows)
        yield from _described(records, rows, entries, _INPUTS, [], origins)
