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
from raycorpus.text.figures import operator_hashes
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.pii.rules import EDITION
from raycorpus.text.sketch import format_1_sketch, sketch
from raycorpus.text.texts import Texts

# In units. With fewer, the numbers are too much of what a text says, unless it calls them counts.
_FEWEST_WORDS, _FEWEST_BESIDE_A_COUNT = 8, 5
_COUNTED = (
    r"[浏瀏][览覽]|[阅閱][读讀]|[点點][击擊赞讚]|播放|[观觀]看|查看|[评評][论論]|回[复覆]|[转轉][发發]|收藏|人[气氣]"
    r"|(?i:\b(?:views?|reads|likes?|comments?|replies|shares|hits)\b)"
)
_COUNT = (
    rf"(?:{_COUNTED})\PL{{0,3}}[量数數次]{{0,2}}\PL{{0,3}}\p{{Nd}}|\p{{Nd}}.{{0,3}}(?:{_COUNTED})"
)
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
            strings = self.texts.strings.take(rows)
            plain = pc.replace_substring_regex(strings, _NO_WORDS, " ")
            has_count = values(pc.match_substring_regex(strings, _COUNT))
            fewest = np.where(has_count, _FEWEST_BESIDE_A_COUNT, _FEWEST_WORDS)
            units, bounds = Texts(plain).folded.units
            data, ends = units.data.cast("B"), (bounds * units.itemsize).tolist()
            hashes = [
                xxhash.xxh3_64_intdigest(data[start:end]) if enough else None
                for start, end, enough in zip(
                    ends, ends[1:], (np.diff(bounds) >= fewest).tolist(), strict=False
                )
            ]
        return place(pa.array(hashes, pa.uint64()), rows, len(self.sketches))

    @cached_property
    def operators(self) -> pa.Array:
        """For a short text that has any, a hash of its operators."""
        rows = np.flatnonzero(values(self.sketches["short"]))
        hashes = operator_hashes(*Texts(self.texts.strings.take(rows)).characters)
        return place(pa.array(hashes, mask=hashes == 0), rows, len(self.sketches))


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
