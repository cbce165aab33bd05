"""Records as the deny list sees them: masked texts and their hashes, each made when first used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from raycorpus.arrays import place, single, values
from raycorpus.config.privacy import Clean
from raycorpus.kernels import Array
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.deny.lookup import Column
from raycorpus.stages.origins import origins_of
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.pii.rules import EDITION
from raycorpus.text.sketch import format_1_sketch, sketch
from raycorpus.text.texts import Texts

FEWEST_WORDS = 8  # units. With fewer, the numbers are too much of what a text says
# A mask, or a count with its unit of scale, as in "1.2万" and "15k".
_NO_WORDS = r"\[[A-Z_]+\]|\p{Nd}[\p{Nd}.,]*(?: ?[千万萬亿億]|[kKwWmM]\b)?"


def denial_view(texts: Column, edition: int = EDITION) -> pa.Array:
    """Texts as the deny list knows them: masked, whatever a build's own cleaning does."""
    masked = clean_texts(Texts(texts).strings, Clean(), edition)[0]
    return pc.if_else(single(texts).is_valid(), masked, None) if texts.null_count else masked


@dataclass
class View:
    """One form of some records' texts. A text that is not at hand is null."""

    load: Callable[[], Column]
    is_masked: bool = False
    edition: int = EDITION
    known_fingerprints: Column | None = None
    load_sketches: Callable[[], pa.Table | None] | None = None

    def take(self, rows: Array) -> "View":
        return View(lambda: self.strings.take(rows), self.is_masked, self.edition)

    @cached_property
    def strings(self) -> Column:
        return self.load()

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.strings if self.is_masked else denial_view(self.strings, self.edition))

    @cached_property
    def fingerprints(self) -> pa.Array:
        if self.known_fingerprints is not None:
            return single(self.known_fingerprints)
        return pc.if_else(self.texts.missing, None, fingerprints(self.texts))

    @cached_property
    def sketches(self) -> pa.Table:
        if self.load_sketches and (known := self.load_sketches()) is not None:
            return known
        return (format_1_sketch if self.edition == 1 else sketch)(self.texts)

    @cached_property
    def words(self) -> pa.Array:
        """For a short text, a hash of its units without numbers and masks.

        One changed number is enough to put a very short text under the threshold for near copies.
        """
        rows = np.flatnonzero(values(self.sketches["short"]))
        rows = rows[~self.texts.missing[rows]] if len(rows) else rows
        hashes: list[int | None] = []
        if len(rows):
            plain = pc.replace_substring_regex(self.texts.strings.take(rows), _NO_WORDS, " ")
            units, bounds = Texts(plain).folded.units
            data, ends = units.data.cast("B"), (bounds * units.itemsize).tolist()
            hashes = [
                xxhash.xxh3_64_intdigest(data[start:end]) if enough else None
                for start, end, enough in zip(
                    ends, ends[1:], (np.diff(bounds) >= FEWEST_WORDS).tolist(), strict=False
                )
            ]
        return place(pa.array(hashes, pa.uint64()), rows, len(self.sketches))


@dataclass
class Records:
    """A block's rows. Segments follow all input records, in the order of their documents."""

    # id, record_id, source, url, unresolved_parents, excerpt, segments and segment_start
    table: pa.Table
    views: list[View]  # as read, then as released and as a ledger has them, where those differ
    format_1_views: list[View] = field(default_factory=list)  # for entries with `masking: 1`

    def __len__(self) -> int:
        return len(self.table)

    @property
    def plain_ids(self) -> pa.ChunkedArray:
        return pc.binary_join_element_wise(self.table["source"], self.table["record_id"], ":")

    @cached_property
    def is_cut(self) -> Array:
        return values(self.table["segments"].is_valid())

    @cached_property
    def documents(self) -> Array:
        """For each row, that of its input record."""
        return origins_of(self.table)
