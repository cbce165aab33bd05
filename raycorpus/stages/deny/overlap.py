"""Finds a forgotten segment in documents, however they are cut or not cut.

A copy of its document, exact or near, needs to hold only a part of it. Any other document must
hold most of it, so that a shared notice or stock phrase denies nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import to_matrix, values
from raycorpus.kernels import Array
from raycorpus.stages.deny.runs import RUN_UNITS, hits, run_hashes, run_starts_in, unpacked
from raycorpus.stages.deny.views import Records

_SHARE_IN_A_COPY, _SHARE_ELSEWHERE = 0.3, 0.7  # of the runs that the document has room for
_FEWEST_RUNS = 3  # outside a copy of the document
_FEWEST_RUNS_AT_AN_EDGE = 8  # where a document starts or ends in the middle of the segment
_SLACK_UNITS = 3  # at an end of the segment that was edited


class Segment(NamedTuple):
    runs: Array
    units: int
    start: int | None  # in its document


def overlapping(records: Records, entries: pa.Table, threshold: float) -> Array:
    """For each segment or uncut record, an entry whose text it holds some of, or -1."""
    view, found = records.views[0], np.full(len(records), -1)
    segments = {
        row: Segment(unpacked(runs), units, start)
        for row, (runs, units, start) in enumerate(
            zip(*entries.select(["runs", "units", "start"]).to_pydict().values(), strict=True)
        )
        if runs
    }
    if not segments:
        return found
    shared = _shared_runs(records, segments)
    sketches = to_matrix(view.sketches["sketch"], np.uint16)
    inputs = np.flatnonzero(values(records.table["segment_start"].is_null()))
    for entry, segment in segments.items():
        (suspects, counts), copies = shared[entry], set()
        if segment.start is not None and (own := entries["document_sketch"][entry].as_py()):
            rows = inputs if segment.units < 2 * RUN_UNITS else suspects
            alike = (sketches[rows] == np.frombuffer(own, np.uint16)).mean(axis=1)
            copies = set(rows[alike >= threshold].tolist())
        for row in copies.union(suspects[counts >= _fewest_runs(segment)].tolist()):
            is_same = view.fingerprints[row].as_py() == entries["document"][entry].as_py()
            found[holders(records, row, segment, row in copies, is_same)] = entry
    return found


def _fewest_runs(segment: Segment) -> float:
    """That a document must hold which is no copy of the segment's own."""
    most = _SHARE_ELSEWHERE * len(np.unique(segment.runs))
    return max(_FEWEST_RUNS, min(_FEWEST_RUNS_AT_AN_EDGE, most))


def _shared_runs(records: Records, segments: dict[int, Segment]) -> dict[int, tuple[Array, Array]]:
    """For each entry, the input records that hold any of its runs, and how many times."""
    units, bounds = records.views[0].texts.folded.units
    runs = [np.unique(segment.runs) for segment in segments.values()]
    listed, owners = np.concatenate(runs), np.repeat(list(segments), list(map(len, runs)))
    order = np.argsort(listed)
    at, positions = hits(run_hashes(units, RUN_UNITS), listed[order])
    rows = np.searchsorted(bounds, at, "right") - 1
    pairs = owners[order[positions]] << 32 | records.documents[rows]
    pairs, counts = np.unique(pairs[~records.is_cut[rows]], return_counts=True)
    own = {e: slice(*np.searchsorted(pairs, [e << 32, e + 1 << 32])) for e in segments}
    return {entry: (pairs[part] & 0xFFFFFFFF, counts[part]) for entry, part in own.items()}


def holders(records: Records, row: int, segment: Segment, is_copy: bool, is_same: bool) -> Array:
    """The segments of an input record that overlap `segment`, or the record itself if uncut."""
    units, bounds = records.views[0].texts.folded.units
    rows = np.array([row])
    if records.is_cut[row]:
        rows = np.flatnonzero(records.documents == row)[1:]
    first, ends = bounds[rows[0]], bounds[rows + 1]
    places = list(_places(units[first : ends[-1]], segment, is_copy))
    if is_same and not places and segment.start is not None:  # a cut fell inside a word
        places = [(segment.start, segment.start + segment.units)]
    overlaps = np.zeros(len(rows), bool)
    for start, end in places:
        overlaps |= (bounds[rows] - first < end) & (ends - first > start)
    return rows[overlaps]


def _places(units: Array, segment: Segment, is_copy: bool) -> Iterator[tuple[int, int]]:
    """The stretches of a document's units that hold the segment."""
    size = min(segment.units, RUN_UNITS)
    offsets = run_starts_in(segment.units, np.arange(len(segment.runs)))
    listed, runs = np.unique(segment.runs, return_index=True)
    at, positions = hits(run_hashes(units, size), listed)
    own = offsets[runs[positions]]
    while len(at):
        # Where the segment would start, going by each run. Most runs of a copy agree on it.
        starts = at - own
        choices, votes = np.unique(starts, return_counts=True)
        start = choices[np.lexsort((abs(choices - (segment.start or 0)), -votes))[0]]
        near = np.flatnonzero(abs(starts - start) <= max(RUN_UNITS, segment.units // 4))
        near = near[np.lexsort((abs(starts[near] - start), own[near]))]
        near = near[np.unique(own[near], return_index=True)[1]]
        room = ((start + offsets[runs] >= 0) & (start + offsets[runs] + size <= len(units))).sum()
        elsewhere = max(_fewest_runs(segment), _SHARE_ELSEWHERE * room)
        if len(near) < (_SHARE_IN_A_COPY * room if is_copy else elsewhere):
            return
        first, last = near[0], near[-1]
        begin = starts[first] + _SLACK_UNITS * (own[first] > 0)
        end = starts[last] + segment.units - _SLACK_UNITS * (own[last] < offsets[-1])
        yield int(begin), int(end)
        rest = (at < begin) | (at >= end)
        rest[near] = False
        at, own, is_copy = at[rest], own[rest], False
