"""Follows entries through the releases, and learns the texts that must stay out with them.

It goes from a text to its copies, and from a record to its descendants in the same release. It
never goes from an id to the text that the id has in another release.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, values
from raycorpus.config.corpus import Config
from raycorpus.kernels import Array
from raycorpus.release.layout import DENIED
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.addresses import Addresses
from raycorpus.stages.deny.bindings import save_bindings
from raycorpus.stages.deny.denylist import DenyList, add_entries, read_side_file
from raycorpus.stages.deny.entries import ENTRIES, plain_ids, with_columns
from raycorpus.stages.deny.ids import shown_ids
from raycorpus.stages.deny.learning import learn, names_of, with_texts
from raycorpus.stages.deny.lookup import rows_in
from raycorpus.stages.deny.matches import Matches, Reach
from raycorpus.stages.deny.matching import Matcher, largest_number
from raycorpus.stages.deny.views import Records
from raycorpus.takedown.blocks import LedgerBlock, blocks_of, with_documents
from raycorpus.takedown.learned import MOST_LINES, Learned, as_lines
from raycorpus.takedown.lineage import follow_lineage
from raycorpus.takedown.stored import StoredRelease
from raycorpus.takedown.urls import is_shown_as, masked, raw_urls

_LOST_IDS_KEPT = 100_000
_MASKS_SINCE_NARROWED = r"\[(EMAIL|IP_ADDRESS)\]"


def tables_of(listed: DenyList, entries: pa.Table) -> Iterator[pa.Table]:
    """These entries, then those of each side file that they name."""
    yield entries
    yield from map(read_side_file, listed.side_files(entries))


class Followed:
    """What some entries deny in each block, and the further entries learned from those records."""

    def __init__(
        self,
        releases: list[StoredRelease],
        roots: Iterable[pa.Table],
        unsure_ids: Collection[str] = (),
        *,
        read_inputs: bool = False,
    ) -> None:
        self.releases, self.learned = releases, Learned()
        self.lost: dict[str, None] = {}  # the ids of records whose texts are nowhere to be found
        self._found: dict[LedgerBlock, Matches] = {}
        self._learned_to: dict[LedgerBlock, Array] = {}
        self._unsure_ids, self._read_inputs = unsure_ids, read_inputs
        self._largest = {release: cache(partial(_largest, release)) for release in releases}
        for entries in roots:
            self.learned.note(entries)
            self._match(entries)
        is_growing = True
        while is_growing:
            for release in reversed(releases):  # so that an entry has its text's newest id
                follow_lineage(blocks_of(release), self._found)
                for block, found in self.denied_in(release):
                    self._learn(block, found)
            is_growing = False
            for entries in self.learned.fresh():
                if entries["copy_of"].null_count or entries["units"].null_count < len(entries):
                    self._match(entries)
                    is_growing = True

    def denied_in(self, release: StoredRelease) -> list[tuple[LedgerBlock, Matches]]:
        return [(block, self._found[block]) for block in blocks_of(release) if block in self._found]

    def _match(self, entries: pa.Table) -> None:
        matcher = cache(lambda threshold: Matcher(entries, threshold, self._unsure_ids))
        urls = entries["url"].drop_null().to_pylist()
        shown = Addresses(masked(urls))
        for release in self.releases:
            for block in blocks_of(release):
                found = self._found.get(block) or Matches(block.rows)
                if (found.reach == Reach.NEAR_COPIES).all():
                    continue
                records = block.records()
                if urls:
                    raw = raw_urls(block, records.table["url"], shown)
                    records.table = records.table.drop_columns("url").append_column("url", raw)
                threshold = release.info["config"]["dedup"]["threshold"]
                matcher(threshold).match(records, found, self._largest[release])
                _add_recorded(block, entries, shown, found)
                if found.reach.any():
                    self._found[block] = found

    def _learn(self, block: LedgerBlock, found: Matches) -> None:
        before = self._learned_to.get(block, 0)
        rows = np.flatnonzero((found.reach >= Reach.EXACT_COPIES) & (found.reach > before))
        self._learned_to[block] = found.reach.copy()
        if not len(rows):
            return
        full = rows[found.reach[rows] == Reach.NEAR_COPIES]
        records = block.records(with_documents(block, full) if self._read_inputs else rows[:0])
        as_read, *later = (view.take(rows).fingerprints for view in records.views)
        is_new = np.logical_or.reduce([self.learned.lacks_text(own) for own in (as_read, *later)])
        is_new |= values(records.table["excerpt"].take(rows).is_valid())
        self.learned.add_texts(
            text_entries(block, records, found, np.intersect1d(rows[is_new], full))
        )

        at_hand = pc.coalesce(as_read, *later)
        named = with_columns(names_of(records, found, rows), fingerprint=at_hand)
        lost = rows[values(at_hand.is_null())]
        lost = lost[self.learned.lacks_text(records.table["fingerprint"].take(lost))]
        entries = [named.filter(at_hand.is_valid()), lost_entries(block, records, found, lost)]
        # A child that comes later may name any copy as its parent, by the id that it has now.
        self.learned.add_fingerprints(pa.concat_tables(entries), block.release is self.releases[-1])
        if len(self.lost) < _LOST_IDS_KEPT:
            ids = shown_ids(records.table["id"].take(np.intersect1d(lost, full)))
            self.lost |= dict.fromkeys(ids.to_pylist())

    def entries(self, left_out: Collection[str]) -> Iterator[pa.Table]:
        """What was learned for any request that is not `left_out`."""
        unwanted = pa.array(list(left_out), pa.string())
        for entries in self.learned.batches():
            yield entries.filter(pc.invert(pc.is_in(entries["request"], unwanted)))

    def save(
        self, config: Config, listed: DenyList, first: pa.Table, left_out: Collection[str] = ()
    ) -> int:
        """Lists what builds have bound, `first` and what was learned, and counts them."""
        lines = [listed.bound_by_builds, first]
        count = sum(map(len, lines))
        for entries in self.entries(left_out):
            count += len(entries)
            lines.append(
                as_lines(listed.url, entries) if self.learned.count > MOST_LINES else entries
            )
        if count:
            add_entries(listed, self._with_reused_ids(pa.concat_tables(lines)))
            moved = replace(listed, bound_by_builds=ENTRIES.empty_table())
            save_bindings(moved, config.locate(config.workspace))
        return count

    def _with_reused_ids(self, entries: pa.Table) -> pa.Table:
        """Marks the entries whose id belongs to a record that the newest release may keep."""
        ids = pc.if_else(entries["fingerprint"].is_valid(), plain_ids(entries["id"]), None)
        is_reused = values(entries["reused_id"].is_valid())
        for block in blocks_of(self.releases[-1]) if self.releases else ():
            held = plain_ids(block.ledger(["id"])["id"])
            held = shown_ids(held) if block.release.edition == 1 else held
            held = held.filter(self._found[block].reach == 0) if block in self._found else held
            is_reused |= values(pc.is_in(ids, held, skip_nulls=True))
        return with_columns(entries, reused_id=pc.if_else(is_reused, True, None))


def text_entries(block: LedgerBlock, records: Records, found: Matches, rows: Array) -> pa.Table:
    if not len(rows):
        return ENTRIES.empty_table()
    entries = [learn(records, found, rows)]
    if block.release.edition == 1 and block.release.cleaning.pii == "mask":
        # That edition masked some code too, which is now left as it is and cannot be restored.
        texts = records.views[0].strings.take(rows)
        rows = rows[values(pc.match_substring_regex(texts, _MASKS_SINCE_NARROWED).fill_null(False))]
        if len(rows):
            old = records.format_1_views[0].take(rows)
            entries.append(with_texts(names_of(records, found, rows), old))
    return pa.concat_tables(entries)


def lost_entries(block: LedgerBlock, records: Records, found: Matches, rows: Array) -> pa.Table:
    """What the ledger alone says of these rows' texts."""
    if block.release.cleaning.pii != "mask":
        return ENTRIES.empty_table()  # a hash of unmasked text could give a phone number away
    if block.release.edition == 1:  # such an entry costs each build a second reading of its inputs
        rows = rows[~found.has_relation(rows, COPY_OF)]
    masking = pa.repeat(pa.scalar(1 if block.release.edition == 1 else None, pa.int8()), len(rows))
    fingerprints = records.table["fingerprint"].take(rows)
    return with_columns(names_of(records, found, rows), fingerprint=fingerprints, masking=masking)


def _add_recorded(block: LedgerBlock, entries: pa.Table, urls: Addresses, found: Matches) -> None:
    """Records that their build denied for an entry that is still listed. Their text may be gone."""
    release = block.release
    # Raycorpus 0.1.0 also denied other texts by id, so its ledger's hashes are the better guide.
    is_old = release.edition == 1 and release.cleaning.pii == "mask"
    if is_old or not release.info["deny"]["entries"]:
        return
    table = block.ledger(["id", "url", "reasons"])
    reasons = pc.list_flatten(table["reasons"])
    denies = pc.equal(pc.struct_field(reasons, "rule"), DENIED)
    rows = values(pc.list_parent_indices(table["reasons"]).filter(denies))
    details = place(pc.struct_field(reasons, "detail").filter(denies), rows, len(table))
    by_url = pc.if_else(pc.equal(details, "url"), table["url"], None)
    found.add(np.flatnonzero(is_shown_as(urls, by_url)), Reach.RECORD, "url", None, None)
    named = pc.if_else(pc.equal(details, "id"), table["id"], None)
    found.add(np.flatnonzero(rows_in(named, entries["id"]) >= 0), Reach.RECORD, "id", None, None)
    for relation in (COPY_OF, DESCENDANT_OF):
        via = pc.utf8_slice_codeunits(details, len(relation))
        via = pc.if_else(pc.starts_with(details, relation), via, None)
        rows = np.flatnonzero(rows_in(via, entries["id"]) >= 0)
        found.add(rows, Reach.RECORD, relation, via.take(rows), None)


def _largest(release: StoredRelease, source: str) -> int | None:
    own = (block for block in blocks_of(release) if block.source == source)
    numbers = (largest_number(block.ledger(["record_id"])["record_id"]) for block in own)
    return max((number for number in numbers if number is not None), default=None)
