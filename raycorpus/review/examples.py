"""Examples for a classifier, none of them from a release's validation or test groups."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from raycorpus import files
from raycorpus.config.privacy import Clean
from raycorpus.config.sources import Fields
from raycorpus.errors import UserError, nearest
from raycorpus.kernels import Array
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import CONTAMINATED
from raycorpus.release.sql import Database, rows
from raycorpus.review.sample import RANK, RULES, Among, check_names, rules_in
from raycorpus.review.texts import CACHE_GONE, DENIED, TextFinder
from raycorpus.sources.reader import Options
from raycorpus.sources.records import Upstream, identity_of
from raycorpus.sources.scan import read_records
from raycorpus.stages.cleaning import clean_texts
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.texts import Texts, gram_hashes

_SPELLINGS = Options(fields=("text", "id", "group_id", "parent_ids"))
_SHINGLE_UNITS = 5
_WHOLE_TEXTS = 64  # of a file, cleaned at a time
_MOST_CHARS = 16_000  # enough for the 2,000 units that the model reads from the middle of a text
_COPIED = 0.5  # of an example's shingles in held-out text; grouping starts at about 0.8


class Example(NamedTuple):
    text: str
    source: str  # a source of the release, or a file
    group: str
    fingerprint: str


@dataclass
class Examples:
    release: ReleaseFolder
    db: Database
    seed: int
    finder: TextFinder
    left_out: Counter[str] = field(default_factory=Counter)

    def named(self, name: str, most: int, *, positive: bool) -> list[Example]:
        """`name` is a source, `kept`, `rejected`, `reason:RULE` or a file of records."""
        sources = list(self.release.info["rules"])
        statuses = ["kept"] if positive else ["kept", "rejected"]
        if name in sources:
            found = self.drawn(Among(sources=[name], statuses=statuses), most)
        elif name in ("kept", "rejected"):
            found = self.drawn(Among(statuses=[name]), most)
        elif name.startswith("reason:"):
            check_names(name, rules := [name.removeprefix("reason:")], rules_in(self.db))
            found = self.drawn(Among(reasons=rules), most)
        elif files.filesystem(name).isfile(files.absolute(name)):
            found = self._from_file(name, most)
        else:
            hint = nearest(name, [*sources, "kept", "rejected"])
            raise UserError(f"'{name}' is neither a source of the release nor a file; {hint}")
        if not found:
            raise UserError(f"'{name}' has no usable example outside validation and test.")
        return found

    def drawn(self, among: Among, most: int, but_groups: list[str] | None = None) -> list[Example]:
        """Records of the train split."""
        condition, parameters = among.condition()
        self.db.register("unwanted", pa.table({"name": pa.array(but_groups or [], pa.string())}))
        found = rows(
            self.db,
            f"""SELECT id, source, status, reasons, split, group_id, fingerprint FROM ledger
                WHERE split = 'train' AND units > 0 AND status != 'segmented' AND {condition}
                    AND group_id NOT IN (SELECT name FROM unwanted)
                    AND NOT list_contains({RULES}, '{CONTAMINATED}')
                ORDER BY {RANK} LIMIT {int(most)}""",
            *parameters,
            str(self.seed),
        )
        self.finder.add_texts(found, _middle)
        if any(row["no_text"] == CACHE_GONE for row in found):
            raise UserError(f"Some examples have no text: {CACHE_GONE}.")
        self.left_out["denied"] += sum(row["no_text"] == DENIED for row in found)
        return [
            Example(row["text"], row["source"], row["group_id"], row["fingerprint"])
            for row in found
            if row["text"]
        ]

    def _from_file(self, path: str, most: int) -> list[Example]:
        """Reads it twice, first to choose, so that few whole texts are held at a time."""

        def rank(record: dict[str, Any]) -> int:
            return xxhash.xxh3_64_intdigest(
                f"{self.seed}:{record['text']}".encode(errors="replace")
            )

        ranks = ((rank(r), place) for place, r in enumerate(self._records(path, self.left_out)))
        chosen = {place for _, place in heapq.nsmallest(most, ranks)}
        if not chosen:
            raise UserError(f"{path} has no readable record with a `text` field.")
        records = (r for place, r in enumerate(self._records(path, Counter())) if place in chosen)
        cleaning, found, names = Clean(**self.release.info["config"]["clean"]), [], []
        while batch := list(islice(records, _WHOLE_TEXTS)):
            raw = pa.array([r["text"].encode(errors="replace") for r in batch], pa.large_string())
            whole = Texts(clean_texts(raw, cleaning)[0])
            known = {"text": whole.strings, "digest": fingerprints(whole)}
            for one in pa.table(identity_of(Upstream(batch), Fields()) | known).to_pylist():
                digest, group = one["digest"], one["declared_group"]
                found.append(Example(_middle(one["text"]), path, group or digest, digest))
                names.append([digest, one["record_id"], group, *(one["parent_ids"] or ())])
        shares = self._share_in_held_out(Texts([example.text for example in found]))
        held_out = self._are_held_out(names) | (shares >= _COPIED)
        self.left_out["in_validation_or_test"] += int(held_out.sum())
        return list(compress(found, ~held_out))

    def _records(self, path: str, left_out: Counter[str]) -> Iterator[dict[str, Any]]:
        for _, record in read_records(files.absolute(path), fields=["text"]):
            for own, usual in _SPELLINGS.respelled(record).items():
                record[usual] = record[own]
            if isinstance(record.get("text"), str) and record["text"].strip():
                yield record
            else:
                left_out["without_text"] += 1

    def _are_held_out(self, names: list[list[str]]) -> Array:
        """Whether any of an example's names is a fingerprint, id or group outside train."""
        self.db.register("asked", pa.table({"name": [name for own in names for name in own]}))
        query = """SELECT name FROM asked WHERE name IN (
            SELECT unnest([fingerprint, id, record_id, group_id, declared_group]) FROM ledger
            WHERE split != 'train')"""
        found = {row["name"] for row in rows(self.db, query)}
        return np.array([not found.isdisjoint(own) for own in names])

    def _share_in_held_out(self, texts: Texts) -> Array:
        """For each text, the share of its shingles that some validation or test text has."""
        shingles, owners = _shingles(texts)
        distinct, which = np.unique(shingles, return_inverse=True)
        seen = np.zeros(len(distinct), bool)
        for shard in self.release.shards:
            if shard.split != "train" and len(distinct):
                with self.release.parquet(shard.text) as file:
                    for batch in file.iter_batches(1024, columns=["text"]):
                        theirs = np.sort(_shingles(Texts(batch["text"]))[0])
                        at = np.minimum(np.searchsorted(distinct, theirs), len(distinct) - 1)
                        seen[at[distinct[at] == theirs]] = True
        sizes = np.maximum(np.bincount(owners, minlength=len(texts)), 1)
        shares: Array = np.bincount(owners, seen[which], len(texts)) / sizes
        return shares


def _middle(text: str) -> str:
    start = max(0, len(text) - _MOST_CHARS) // 2
    return text[start : start + _MOST_CHARS]


def _shingles(texts: Texts) -> tuple[Array, Array]:
    """A 64-bit hash of each shingle, and its text. A large corpus would fill 32 bits."""
    units, bounds = texts.folded.units
    low = gram_hashes(units, _SHINGLE_UNITS)
    wide = gram_hashes(units, 2)[: len(low)].astype(np.uint64) << np.uint64(32) | low
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(bounds))
    inside = owners[: len(low)] == owners[_SHINGLE_UNITS - 1 :]
    return wide[inside], owners[: len(low)][inside]
