"""Turns parsed records into a stored block: maps their fields, cleans them, quarantines the bad."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from raycorpus.arrays import place
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Blob, Store
from raycorpus.sources.reader import Unreadable
from raycorpus.sources.records import Record
from raycorpus.stages.blocks import RECORDS
from raycorpus.stages.cleaning import clean_texts, cleaning_columns
from raycorpus.text.columns import Column

EXCERPT_CHARS = 200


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
    edits: Blob
    text_bytes: int
    rows: dict[int, int]  # by file
    troubles: dict[int, Trouble]  # by file


@dataclass
class Batch:
    """Records on their way into one block."""

    files: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


def read_columns(config: Config) -> dict[str, Column]:
    """The columns that reading adds to the ledger. Limits can use them."""
    return cleaning_columns(config.clean)


def extract(store: Store, batch: Batch, settings: Clean) -> Extracted:
    size = len(batch.records)
    columns = dict(zip(Record._fields, map(list, zip(*batch.records, strict=True)), strict=True))
    raw, bad = _encode(columns.pop("text"))
    readable = np.setdiff1d(np.arange(size), list(bad))
    texts, edits = clean_texts(raw, settings)
    details, excerpts = (
        _presentable([getattr(fault, part) for fault in bad.values()], settings)
        for part in ("detail", "raw")
    )
    for row, excerpt in zip(bad, excerpts, strict=True):
        derived = "unreadable-" + hashlib.sha256(excerpt.encode()).hexdigest()[:16]
        columns["record_id"][row] = columns["record_id"][row] or derived
    quarantine = {
        "unreadable": [fault.cause for fault in bad.values()],
        "unreadable_detail": details,
        "excerpt": excerpts,
    }
    bad_rows = np.array(list(bad), np.int64)
    table = columns | {"file": batch.files, "line": batch.lines}
    table |= {k: place(pa.array(v, pa.string()), bad_rows, size) for k, v in quarantine.items()}
    table |= dict.fromkeys(("segments", "segment_start", "segment_end"), pa.nulls(size))
    return Extracted(
        store.put_table(pa.table({"text": place(texts, readable, size) if bad else texts})),
        store.put_table(pa.table(table, schema=RECORDS)),
        store.put_table(pa.table({k: place(v, readable, size) for k, v in edits.items()})),
        texts.buffers()[2].size,
        Counter(batch.files),
        _troubles(batch, bad, details),
    )


def _encode(texts: list[str | Unreadable]) -> tuple[pa.Array, dict[int, Unreadable]]:
    """The readable texts as UTF-8, and the others by row."""
    encoded, bad = [], {}
    for row, text in enumerate(texts):
        if isinstance(text, Unreadable):
            bad[row] = text
            continue
        try:
            encoded.append(text.encode())
        except UnicodeEncodeError as error:
            detail = f"character {error.start + 1} is a lone surrogate"
            bad[row] = Unreadable("bad_unicode", detail, text[:4096])
    return pa.array(encoded, pa.large_binary()).view(pa.large_string()), bad


def _presentable(raw: list[str], settings: Clean) -> list[str]:
    """Cleaned before it is cut, so that the cut cannot hide a match from masking."""
    valid = pa.array([text.encode("utf-8", "replace") for text in raw], pa.large_string())
    return [text[:EXCERPT_CHARS] for text in clean_texts(valid, settings)[0].to_pylist()]


def _troubles(batch: Batch, bad: dict[int, Unreadable], details: list[str]) -> dict[int, Trouble]:
    by_file: dict[int, list[tuple[str, int, str]]] = {}
    for (row, fault), detail in zip(bad.items(), details, strict=True):
        by_file.setdefault(batch.files[row], []).append((fault.cause, batch.lines[row], detail))
    troubles = {}
    for file, faults in by_file.items():
        commonest = Counter(cause for cause, _, _ in faults).most_common(1)[0][0]
        _, line, detail = next(fault for fault in faults if fault[0] == commonest)
        troubles[file] = Trouble(len(faults), line, commonest, detail)
    return troubles
