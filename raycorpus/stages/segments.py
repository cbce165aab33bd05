"""Cuts long documents into pieces that tile them, at the best boundary that fits."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, single, values
from raycorpus.kernels import Array
from raycorpus.stages.blocks import RECORDS, record_ids
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.texts import Texts

# A paragraph's end, then a line's, a sentence's, a clause's or a word's. Each matches the last one.
_BOUNDARIES = [
    re.compile(f".*(?:{boundary})", re.DOTALL)
    for boundary in (
        r"\n[^\S\n]*\n",
        r"\n",
        r"[。！？…][”’」』）]*|[.!?][\"')”’]*\s",
        r"[，、；：\s]",
    )
]
_CONTENT = re.compile(r"\S")


def cut_points(text: str, most: int) -> list[int]:
    """Where each piece starts, then the text's length. No piece is longer than `most`."""
    points = [0]
    while len(text) - (start := points[-1]) > most:
        content = _CONTENT.search(text, start, start + most)
        earliest = content.end() if content else start + most  # so that no piece is only blank
        found = (boundary.match(text, earliest, start + most) for boundary in _BOUNDARIES)
        points.append(next((match.end() for match in found if match), start + most))
    return [*points, len(text)]


def segment(
    texts: pa.Array, records: pa.Table, most: int
) -> tuple[pa.Array, pa.Table, Array] | None:
    """A block with the pieces of its long documents added, and the row that each piece is from."""
    long = np.flatnonzero(values(pc.utf8_length(texts).fill_null(0)) > most)
    if not len(long):
        return None
    wholes = texts.take(long)
    names = record_ids(records.take(long), fingerprints(Texts(wholes))).to_pylist()
    pieces, added, counts, lengths = [], [], [], []
    for whole, name in zip(wholes, names, strict=True):
        text = whole.as_py()
        spans = list(pairwise(cut_points(text, most)))
        pieces.append(pa.array([text[start:end] for start, end in spans], pa.large_string()))
        added += [(f"{name}@{start}-{end}", [name], start, end) for start, end in spans]
        counts.append(len(spans))
        lengths.append(len(text))
    origins = np.repeat(long, counts)
    own = ("record_id", "parent_ids", "segment_start", "segment_end")
    children = _with(records.take(origins), dict(zip(own, zip(*added, strict=True), strict=True)))
    marks = {"segments": counts, "segment_end": lengths}
    parents = _with(records, {k: place(pa.array(v), long, len(texts)) for k, v in marks.items()})
    return (
        single(pa.chunked_array([texts, *pieces])),
        pa.concat_tables([parents, children]),
        origins,
    )


def _with(records: pa.Table, columns: dict[str, object]) -> pa.Table:
    return pa.table({n: columns.get(n, records[n]) for n in RECORDS.names}, schema=RECORDS)
