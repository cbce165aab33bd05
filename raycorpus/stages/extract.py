"""Turns parsed records into a stored block: maps their fields, cleans them, quarantines the bad."""

import hashlib
import html
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from raycorpus.arrays import place
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.config.sources import Fields, Source
from raycorpus.engine.store import Blob, Store
from raycorpus.errors import UserError
from raycorpus.release.layout import LEDGER
from raycorpus.sources.reader import RAW_CHARS, Unreadable
from raycorpus.sources.records import Upstream, fields_named, identity_of, texts_of
from raycorpus.stages.blocks import RECORDS
from raycorpus.stages.carry import carried
from raycorpus.stages.cleaning import clean_texts, cleaning_columns
from raycorpus.stages.segments import segment
from raycorpus.text.columns import Column, number
from raycorpus.text.pii.urls import mask_credentials

EXCERPT_CHARS = 200
_LONGEST_MATCH = 1024  # that masking could miss where a record's start was cut off
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrtbf])|([/\"]))")


@dataclass(frozen=True)
class Recipe:
    """All that a source's settings say about making a block from its parsed records."""

    fields: Fields
    clean: Clean
    carry: dict[str, str | None]  # every source's carried columns, with this one's fields
    needed: dict[str, str]
    share: float
    seed: int
    max_chars: int | None


@dataclass(frozen=True)
class Trouble:
    """A file's commonest cause of quarantine within one block."""

    unreadable: int
    line: int
    cause: str
    detail: str


@dataclass(frozen=True)
class Extracted:
    texts: Blob
    records: Blob
    columns: dict[str, Blob]
    text_bytes: int
    segments: int
    rows: dict[int, int]  # input records, by file
    troubles: dict[int, Trouble]  # by file
    kinds: dict[str, list[str]]  # of the values in each carried column
    absent: list[str]  # fields that the config names and no record here has


@dataclass
class Batch:
    """Records on their way into one block."""

    files: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    records: list[dict[str, Any] | Unreadable] = field(default_factory=list)


def carried_columns(config: Config) -> dict[str, Column]:
    """Declared as numbers, so that limits may name them. The ledger's type follows the values."""
    taken = {
        name.lower() for name in (*LEDGER.names, *RECORDS.names, *cleaning_columns(config.clean))
    }
    columns: dict[str, Column] = {}
    for source in config.sources:
        for name, path in source.fields.carry.items():
            if name not in columns and name.lower() in taken:
                raise UserError(
                    f"Source '{source.name}': the ledger already has a column '{name}'. Carry "
                    f"it under another name, as in `carry: {{upstream_{name.lower()}: {path}}}`."
                )
            columns.setdefault(name, number(f"the upstream field `{path}`"))
            taken.add(name.lower())
    return columns


def read_columns(config: Config) -> dict[str, Column]:
    """The columns that reading adds to the ledger. Limits can use them."""
    return cleaning_columns(config.clean) | carried_columns(config)


def recipe_for(config: Config, source: Source) -> Recipe:
    carry = {name: source.fields.carry.get(name) for name in carried_columns(config)}
    share, seed = (source.slice.share, source.slice.seed) if source.slice else (1.0, 0)
    most = source.segment.max_chars if source.segment else None
    return Recipe(source.fields, config.clean, carry, source.fields_needed(), share, seed, most)


def extract(store: Store, batch: Batch, recipe: Recipe) -> Extracted | None:
    """None if the source's slice takes none of the records."""
    if recipe.share < 1:
        batch = _slice_of(batch, recipe)
    if not (size := len(batch.records)):
        return None
    upstream, found = _texts(batch, recipe.fields)
    raw, bad = _encode(found)
    readable = np.delete(np.arange(size), list(bad))
    texts, edits = clean_texts(raw, recipe.clean)
    if bad:
        texts = place(texts, readable, size)
    details = _presentable([fault.detail for fault in bad.values()], recipe.clean)
    records = _records(batch, identity_of(upstream, recipe.fields), bad, details, recipe.clean)
    carry, kinds = carried(upstream, recipe.carry)
    needed = {name: upstream.labels(upstream.values(path)) for name, path in recipe.needed.items()}
    inherited = {k: pa.table(v) for k, v in (("carried", carry), ("needed", needed)) if v}
    if recipe.max_chars and (cut := segment(texts, records, recipe.max_chars)):
        texts, records, origins = cut
        inherited = {k: pa.concat_tables([v, v.take(origins)]) for k, v in inherited.items()}
    edited = pa.table({name: place(column, readable, len(texts)) for name, column in edits.items()})
    return Extracted(
        store.put_table(pa.table({"text": texts})),
        store.put_table(records),
        {name: store.put_table(table) for name, table in ({"edits": edited} | inherited).items()},
        pc.sum(pc.binary_length(texts), min_count=0).as_py(),
        len(texts) - size,
        Counter(batch.files),
        _troubles(batch, bad, details),
        kinds,
        [path for path in fields_named(recipe.fields) if not upstream.has(path)],
    )


def _texts(batch: Batch, fields: Fields) -> tuple[Upstream, list[str | Unreadable]]:
    records: list[Any] = batch.records
    faults = {}
    if Unreadable in set(map(type, records)):
        faults = {row: r for row, r in enumerate(records) if isinstance(r, Unreadable)}
        records = [r.known or {} if row in faults else r for row, r in enumerate(records)]
    upstream = Upstream(records)
    texts = texts_of(upstream, fields)
    for row, fault in faults.items():
        texts[row] = fault
    return upstream, texts


def _slice_of(batch: Batch, recipe: Recipe) -> Batch:
    """A record is in or out by its id alone, or its text if it has none, wherever it lies."""
    upstream, texts = _texts(batch, recipe.fields)
    ids = upstream.labels(upstream.part(recipe.fields.id)).to_pylist()
    names = (i or (t if isinstance(t, str) else t.raw) for i, t in zip(ids, texts, strict=True))
    hashes = (xxhash.xxh3_64_intdigest(n.encode(errors="replace"), recipe.seed) for n in names)
    taken = [value < recipe.share * 2**64 for value in hashes]
    files, lines = list(compress(batch.files, taken)), list(compress(batch.lines, taken))
    return Batch(files, lines, list(compress(batch.records, taken)))


def _encode(texts: list[str | Unreadable]) -> tuple[pa.Array, dict[int, Unreadable]]:
    """The readable texts as UTF-8, and the others by row."""
    try:
        return pa.array(texts, pa.large_string()), {}
    except (UnicodeEncodeError, pa.ArrowException):
        encoded, bad = [], {}
    for row, text in enumerate(texts):
        if isinstance(text, Unreadable):
            bad[row] = text
            continue
        try:
            encoded.append(text.encode())
        except UnicodeEncodeError as error:
            detail = f"character {error.start + 1} is a lone surrogate"
            bad[row] = Unreadable("bad_unicode", detail, text[:RAW_CHARS])
    return pa.array(encoded, pa.large_binary()).view(pa.large_string()), bad


def _records(
    batch: Batch,
    identity: dict[str, pa.Array],
    bad: dict[int, Unreadable],
    details: list[str],
    settings: Clean,
) -> pa.Table:
    size, rows = len(batch.records), np.array(list(bad), np.int64)
    excerpts = _presentable([fault.raw for fault in bad.values()], settings)
    quarantine = {
        "record_id": [
            f"unreadable-{hashlib.sha256(e.encode()).hexdigest()[:16]}" for e in excerpts
        ],
        "unreadable": [fault.cause for fault in bad.values()],
        "unreadable_detail": details,
        "excerpt": excerpts,
    }
    placed = {name: place(pa.array(v, pa.string()), rows, size) for name, v in quarantine.items()}
    table = identity | placed | {"file": batch.files, "line": batch.lines}
    table["record_id"] = pc.coalesce(identity["record_id"], placed["record_id"])
    table |= dict.fromkeys(("segments", "segment_start", "segment_end"), pa.nulls(size))
    return pa.table(table, schema=RECORDS)


def _presentable(raw: list[str], settings: Clean) -> list[str]:
    """Unescaped, masked and only then cut, so that nothing hides a match from masking."""
    if not raw:
        return []
    plain = (html.unescape(_ESCAPE.sub(_unescape, text[:RAW_CHARS])) for text in raw)
    valid = pa.array([text.encode("utf-8", "replace") for text in plain], pa.large_string())
    # The record's URL is in there too, and its credentials are masked whatever the settings say.
    masked = mask_credentials(clean_texts(valid, settings)[0]).to_pylist()
    return [
        (text[:-_LONGEST_MATCH] if len(whole) >= RAW_CHARS else text)[:EXCERPT_CHARS]
        for text, whole in zip(masked, raw, strict=True)
    ]


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else escape[4] or " "


def _troubles(batch: Batch, bad: dict[int, Unreadable], details: list[str]) -> dict[int, Trouble]:
    """A document that gave no text is left out: it says nothing of how its file is read."""
    by_file: dict[int, list[tuple[str, int, str]]] = {}
    for (row, fault), detail in zip(bad.items(), details, strict=True):
        if fault.known is None:
            by_file.setdefault(batch.files[row], []).append((fault.cause, batch.lines[row], detail))
    troubles = {}
    for file, faults in by_file.items():
        commonest = Counter(cause for cause, _, _ in faults).most_common(1)[0][0]
        _, line, detail = next(fault for fault in faults if fault[0] == commonest)
        troubles[file] = Trouble(len(faults), line, commonest, detail)
    return troubles
