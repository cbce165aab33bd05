"""Which records a deny list's entries deny by themselves. Lineage is followed elsewhere."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.addresses import Addresses, address_hashes
from raycorpus.stages.deny.copies import TextIndex
from raycorpus.stages.deny.denylist import is_id_request
from raycorpus.stages.deny.entries import is_number, plain_ids, requests_of, with_columns
from raycorpus.stages.deny.lookup import Column, rows_in
from raycorpus.stages.deny.matches import Matches, Reach
from raycorpus.stages.deny.overlap import overlapping
from raycorpus.stages.deny.runs import RunIndex
from raycorpus.stages.deny.views import Records, View
from raycorpus.text.fingerprint import BLANK

LargestNumber = Callable[[str], int | None]  # among the ids that a source has now


class Matcher:
    """`unsure_ids` are unbound ids that have named several texts."""

    def __init__(
        self, entries: pa.Table, threshold: float, unsure_ids: Collection[str] = ()
    ) -> None:
        entries = with_columns(entries, request=requests_of(entries))

        def where(marked: Array, without: Sequence[str] = ()) -> pa.Table:
            own = entries.drop_columns(list(without))
            return own if marked.all() else own.filter(marked)

        def has(column: str) -> Array:
            return values(entries[column].is_valid())

        self._urls = where(has("url") & ~has("url_sha256"))
        self._secret_urls = where(has("url_sha256"))
        self._addresses = Addresses(self._urls["url"].to_pylist())
        self._sources, self._ids = where(has("source")), where(values(is_id_request(entries)))
        self._unsure = pa.array(list(unsure_ids), pa.string())
        self._texts = where(has("fingerprint"), ["sketch", "fingerprint"])
        self._blanks = where(values(pc.equal(entries["fingerprint"], BLANK).fill_null(False)))
        readable = has("fingerprint") & ~has("unreadable")
        self._wholes = TextIndex(
            where(readable & ~has("masking") & ~has("document"), ["runs"]), threshold
        )
        self._segments = TextIndex(where(readable & has("document")), threshold)
        self.format_1 = TextIndex(where(has("masking")), threshold)

    def match(self, records: Records, found: Matches, largest: LargestNumber) -> None:
        self.by_name(records, found)
        if not len(self._texts) or (found.reach == Reach.NEAR_COPIES).all():
            return
        for index, views in (
            (self._wholes, records.views),
            (self.format_1, records.format_1_views),
            (self._segments, records.views),
        ):
            if len(index.entries):
                self._by_text(records, found, index, views)
        self._by_blank_text(records, found)
        segments = self._segments.entries
        at = overlapping(records, segments, self._segments.threshold)
        add_copies(found, segments, at, Reach.DESCENDANTS)
        if len(rows := np.flatnonzero(values(records.table["excerpt"].is_valid()))):
            at = np.full(len(records), -1)
            at[rows] = self._runs.quoted(View(lambda: records.table["excerpt"]).take(rows).texts)
            add_copies(found, self._texts, at, Reach.DESCENDANTS)
        self._by_missing_parent(records, found, largest)

    def by_name(self, records: Records, found: Matches) -> None:
        def add(relation: str, entries: pa.Table, at: Array) -> None:
            rows = np.flatnonzero(at >= 0)
            named = entries.select(["id", "request"]).take(at[rows])
            is_unsure = values(pc.is_in(named["id"], self._unsure))
            reach = np.where(is_unsure, Reach.RECORD, Reach.NEAR_COPIES)
            found.add(rows, reach, relation, None, named["request"])

        table = records.table
        add("url", self._urls, self._addresses.find(table["url"]))
        if len(secret := self._secret_urls):
            add("url", secret, rows_in(address_hashes(table["url"]), secret["url_sha256"]))
        add("source", self._sources, rows_in(table["source"], self._sources["source"]))
        for ids in (table["id"], records.plain_ids) if len(self._ids) else ():
            add("id", self._ids, rows_in(ids, self._ids["id"]))

    def _by_text(
        self, records: Records, found: Matches, index: TextIndex, views: list[View]
    ) -> None:
        entries, of_segments = index.entries, index is self._segments
        as_copy = Reach.DESCENDANTS if of_segments else Reach.EXACT_COPIES

        def spare_cut(at: Array) -> Array:
            # A document can be near its own largest segment, whose denial must spare the others.
            return np.where(records.is_cut, -1, at) if of_segments else at

        for number, view in enumerate(views):
            at = spare_cut(index.same(view))
            rows, at = np.flatnonzero(at >= 0), at[at >= 0]
            # Only the text as read is learned in full: unrelated texts may be edited into one.
            is_copy = index.is_copy[at] | (number > 0) | of_segments
            reach = np.where(is_copy, as_copy, Reach.NEAR_COPIES)
            if len(rows):
                _add_same(records, found, entries, view, rows, at, reach)
        for view in views:
            add_copies(found, entries, spare_cut(index.near(view)), as_copy)

    def _by_blank_text(self, records: Records, found: Matches) -> None:
        """A blank text is a copy of nothing, so its entry denies only the record with its id."""
        if len(self._blanks):
            ids = pc.if_else(
                pc.equal(records.views[0].fingerprints, BLANK), records.plain_ids, None
            )
            at = rows_in(ids, plain_ids(self._blanks["id"]))
            request = self._blanks["request"].take(at[at >= 0])
            found.add(np.flatnonzero(at >= 0), Reach.DESCENDANTS, "id", None, request)

    def _by_missing_parent(self, records: Records, found: Matches, largest: LargestNumber) -> None:
        """A child is denied even if it arrives after its parent was erased from the inputs."""
        unresolved = records.table["unresolved_parents"]
        if not len(missing := pc.list_flatten(unresolved)):
            return
        parents, qualified, upstream = self._parents
        at = rows_in(missing, qualified)
        at = np.where(at < 0, rows_in(missing, upstream), at)
        rows, named = values(pc.list_parent_indices(unresolved))[at >= 0], at[at >= 0]
        ids, is_erased = qualified.take(named), np.ones(len(named), bool)
        for i in np.flatnonzero(values(is_number(ids))):
            # With row numbers as ids, it is the last one that goes missing, whichever row went.
            source, _, number = ids[i].as_py().partition(":")
            is_erased[i] = (last := largest(source)) is None or last > int(number)
        parents = parents.take(named[is_erased])
        found.add(rows[is_erased], Reach.NEAR_COPIES, DESCENDANT_OF, *parents.columns)

    @cached_property
    def _parents(self) -> tuple[pa.Table, Column, Column]:
        """The entries whose ids have meant only them, and those ids as a child may give them."""
        texts = self._texts.select(["id", "request"]).filter(self._texts["reused_id"].is_null())
        parents = pa.concat_tables([self._ids.select(["id", "request"]), texts])
        ids = plain_ids(parents["id"])
        return parents, ids, pc.replace_substring_regex(ids, "^[^:]*:", "", max_replacements=1)

    @cached_property
    def _runs(self) -> RunIndex:
        return RunIndex(self._texts)


def _add_same(
    records: Records,
    found: Matches,
    entries: pa.Table,
    view: View,
    rows: Array,
    at: Array,
    reach: Array,
) -> None:
    """A record with both the text and the id of an entry keeps that entry's reason."""
    wanted = view.fingerprints.take(rows)
    names = entries.select(["id", "fingerprint", "copy_of", "descendant_of", "request"])
    alike = names.filter(pc.is_in(names["fingerprint"], wanted))
    own = rows_in(
        _joined(wanted, records.plain_ids.take(rows)),
        _joined(alike["fingerprint"], plain_ids(alike["id"])),
    )
    mine, entry = rows[own >= 0], alike.take(own[own >= 0])
    for relation, via in ((DESCENDANT_OF, entry["descendant_of"]), (COPY_OF, entry["copy_of"])):
        has = values(via.is_valid())
        level, request = reach[own >= 0][has], entry["request"].filter(has)
        found.add(mine[has], level, relation, via.drop_null(), request)
    found.add(mine, reach[own >= 0], "id", None, entry["request"])
    first = names.take(at)
    found.add(rows, reach, COPY_OF, pc.coalesce(first["copy_of"], first["id"]), first["request"])


def add_copies(found: Matches, entries: pa.Table, at: Array, reach: Reach) -> None:
    """`at` is a row of `entries` for each record, or -1."""
    rows = np.flatnonzero(at >= 0)
    own = entries.select(["id", "copy_of", "request"]).take(at[rows])
    found.add(rows, reach, COPY_OF, pc.coalesce(own["copy_of"], own["id"]), own["request"])


def largest_number(record_ids: Column) -> int | None:
    numbers = record_ids.filter(is_number(pc.binary_join_element_wise(":", record_ids, "")))
    largest: int | None = pc.max(numbers.cast(pa.int64())).as_py()
    return largest


def _joined(fingerprints: Column, ids: Column) -> Column:
    return pc.binary_join_element_wise(fingerprints, ids, " ")
