"""Finds a forgotten segment in documents, however they are cut or not cut.

A copy of its document, exact or near, needs to hold only a part of it. Any other document must
hold most of it, so that a shared notice or stock phrase denies nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import to_matrix, values
from raycorpus.kernels import Array
from raycorpus.stages.deny.runs import RUN_UNITS, hits, run_hashes, run_starts_in, unpacked
from raycorpus.stages.deny.views import Records
from raycorpus.stages.origins import origins_of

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
    suspects = _sharing_a_run(records, segments)
    sketches = to_matrix(view.sketches["sketch"], np.uint16)
    inputs = np.flatnonzero(values(records.table["segment_start"].is_null()))
    for entry, segment in segments.items():
        copies, same = set(), set()
        if segment.start is not None and (own := entries["document_sketch"][entry].as_py()):
            rows = inputs if segment.units < 2 * RUN_UNITS else np.array(suspects[entry], np.int64)
            alike = (sketches[rows] == np.frombuffer(own, np.uint16)).mean(axis=1)
            copies = set(rows[alike >= threshold].tolist())
            document = entries["document"][entry]
            same = {row for row in copies if view.fingerprints[row].as_py() == document.as_py()}
        for row in copies.union(suspects[entry]):
            found[holders(records, row, segment, row in copies, row in same)] = entry
    return found


def _sharing_a_run(records: Records, segments: dict[int, Segment]) -> dict[int, list[int]]:
    """For each entry, the input records that hold one of its runs."""
    units, bounds = records.views[0].texts.folded.units
    listed = np.concatenate([segment.runs for segment in segments.values()])
    owners = np.repeat(list(segments), [len(segment.runs) for segment in segments.values()])
    order = np.argsort(listed)
    at, positions = hits(run_hashes(units, RUN_UNITS), listed[order])
    documents = origins_of(records.table)[np.searchsorted(bounds, at, "right") - 1]
    found = defaultdict(list)
    for pair in np.unique(owners[order[positions]] << 32 | documents).tolist():
        found[pair >> 32].append(pair & 0xFFFFFFFF)
    return found


def holders(records: Records, row: int, segment: Segment, is_copy: bool, is_same: bool) -> Array:
    """The segments of an input record that overlap `segment`, or the record itself if uncut."""
    units, bounds = records.views[0].texts.folded.units
    rows = np.array([row])
    if records.is_cut[row]:
        rows = np.flatnonzero(origins_of(records.table) == row)[1:]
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
        fewest = max(_FEWEST_RUNS, min(_FEWEST_RUNS_AT_AN_EDGE, _SHARE_ELSEWHERE * len(runs)))
        if len(near) < (
            _SHARE_IN_A_COPY * room if is_copy else max(fewest, _SHARE_ELSEWHERE * room)
        ):
            return
        first, last = near[0], near[-1]
        begin = starts[first] + _SLACK_UNITS * (own[first] > 0)
        end = starts[last] + segment.units - _SLACK_UNITS * (own[last] < offsets[-1])
        yield int(begin), int(end)
        rest = (at < begin) | (at >= end)
        rest[near] = False
        at, own, is_copy = at[rest], own[rest], False
