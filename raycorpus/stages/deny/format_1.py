"""What entries of format version 1 need: texts as that version masked, cut and sketched them."""

import sys
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.blocks import Block
from raycorpus.stages.deny.copies import TextIndex
from raycorpus.stages.deny.entries import FORMAT_VERSION
from raycorpus.stages.deny.matches import Matches, Reach
from raycorpus.stages.deny.matching import add_copies
from raycorpus.stages.deny.overlap import Segment, holders
from raycorpus.stages.deny.runs import runs_of, unpacked
from raycorpus.stages.deny.views import Records, View, denial_view
from raycorpus.stages.pin import Input
from raycorpus.stages.read import read
from raycorpus.stages.segments import cut_points

SWOLLEN = (
    "{} lists several texts under one id, as happened when raycorpus 0.1.0 followed a takedown "
    "through reused ids. It may deny records that nobody asked to forget. "
    "Run `raycorpus forget CONFIG --repair`."
)


def is_format_1_text(entries: pa.Table) -> pa.ChunkedArray:
    is_old = pc.not_equal(entries["format_version"], FORMAT_VERSION).fill_null(True)
    return pc.and_(is_old, entries["fingerprint"].is_valid())


def may_have_swollen(entries: pa.Table) -> pa.ChunkedArray:
    """Not where an id has several texts only because others are masked like it."""
    return pc.and_(is_format_1_text(entries), entries["reused_id"].is_null())


def is_swollen(entries: pa.Table) -> bool:
    """Whether one id has several texts, which no forgotten source explains."""
    texts = entries.select(["id", "fingerprint"]).filter(may_have_swollen(entries))
    sources = pc.replace_substring_regex(texts["id"], "(?s):.*", "")
    texts = texts.filter(pc.invert(pc.is_in(sources, entries["source"].drop_null())))
    pairs = texts.group_by(["id", "fingerprint"], use_threads=False).aggregate([])
    return bool(len(pairs) > pc.count_distinct(pairs["id"]).as_py())


def unmasked_blocks(
    runner: Runner, config: Config, inputs: list[list[Input]], as_read: list[Block]
) -> list[Block]:
    """The same blocks of input records, read again if masking has changed their text."""
    if config.clean.pii == "keep":
        return as_read
    changes = {
        "clean": config.clean.model_copy(update={"pii": "keep"}),
        "sources": [source.model_copy(update={"segment": None}) for source in config.sources],
    }
    return read(runner, config.model_copy(update=changes), inputs)


@dataclass(frozen=True)
class Format1Hashes:
    rows: Blob  # the fingerprint and sketch of each of the block's rows
    segments: Blob  # likewise for the segments that would have been cut, with `text` and `document`


@dataclass(frozen=True)
class HashAsFormat1(Task[Format1Hashes]):
    unmasked: Blob
    rows: int
    max_chars: int | None  # if the texts are yet to be cut

    def run(self, store: Store) -> Format1Hashes:
        texts = denial_view(store.table(self.unmasked)["text"], edition=1)
        most = self.max_chars or sys.maxsize
        long = np.flatnonzero(values(pc.utf8_length(texts).fill_null(0)) > most)
        cut = [
            (row, text[start:end])
            for row in long
            for text in [texts[row].as_py()]
            for start, end in pairwise(cut_points(text, most))
        ]
        segments = pa.array([text for _, text in cut], pa.large_string())
        documents = pa.array([row for row, _ in cut], pa.int64())
        padded = pa.concat_arrays([texts, pa.nulls(self.rows - len(texts), texts.type)])
        described = _hashes(View(lambda: segments, edition=1)).append_column("text", segments)
        return Format1Hashes(
            store.put_table(_hashes(View(lambda: padded, edition=1))),
            store.put_table(described.append_column("document", documents)),
        )


def _hashes(view: View) -> pa.Table:
    return view.sketches.append_column("fingerprint", view.fingerprints)


def view_of(hashes: pa.Table) -> View:
    return View(lambda: hashes["text"], False, 1, hashes["fingerprint"], lambda: hashes)


def match_segments(index: TextIndex, segments: pa.Table, records: Records, found: Matches) -> None:
    """Denies what overlaps a listed segment. Other masks move the cuts of a document."""
    view = view_of(segments)
    at = np.where((same := index.same(view)) >= 0, same, index.near(view))
    if not len(listed := np.flatnonzero(at >= 0)):
        return
    texts, documents = View(view.load).texts, values(segments["document"])
    bounds, runs, denied = texts.units.offsets, runs_of(texts), np.full(len(records), -1)
    for row in listed.tolist():
        first = bounds[np.searchsorted(documents, documents[row])]
        own = unpacked(runs[row].as_py() or b"")
        segment = Segment(own, int(bounds[row + 1] - bounds[row]), int(bounds[row] - first))
        denied[holders(records, documents[row], segment, True, True) if len(own) else []] = at[row]
    add_copies(found, index.entries, denied, Reach.DESCENDANTS)
