"""Chooses validation text that no run of an ablation trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER
from raycorpus.release.sql import add_view, database, rows
from raycorpus.text.tokens import encode, load_tokenizer
from raycorpus.training.ablation.recipe import Recipe

_DOCUMENT_CHARS = 1000  # so that many documents are scored, not one book
_SPARE = 3  # candidates for each byte wanted
_PASSAGE_TOKENS = 16
_SEEN_SHARE = 0.2  # of a text's passages; less is what stock phrases give


@dataclass(frozen=True)
class HeldOut:
    texts: list[str]
    in_train: int  # validation documents left out because of a ledger
    seen: int  # candidates left out because of the batches

    @property
    def size(self) -> int:
        return sum(len(text.encode()) for text in self.texts)


def hold_out(origin: ReleaseFolder, releases: Sequence[ReleaseFolder], recipe: Recipe) -> HeldOut:
    """The starts of documents in `origin`'s validation split."""
    candidates, in_train = _outside_train(origin, releases, recipe.validation_bytes * _SPARE)
    seen = np.zeros(len(candidates), bool)
    for release in releases if candidates else ():
        seen |= _seen_in_batches(release, candidates, recipe)
    texts, size = [], 0
    for text, is_seen in zip(candidates, seen, strict=True):
        if not is_seen and size < recipe.validation_bytes:
            texts.append(text)
            size += len(text.encode())
    if not texts:
        cause = "every document of it is trained on" if in_train or candidates else "it is empty"
        raise UserError(
            f"The validation split of {origin.path} cannot be used: {cause}. Build the releases "
            "with one `split.salt`, or name another release with --validation."
        )
    return HeldOut(texts, in_train, int(seen.sum()))


def tokenized(release: ReleaseFolder, texts: list[str]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    tokenizer = load_tokenizer(release.read(TOKENIZER))
    return encode(tokenizer, texts, release.info["tokenizer"]["eos_id"], "int64")


def _outside_train(
    origin: ReleaseFolder, releases: Sequence[ReleaseFolder], size: int
) -> tuple[list[str], int]:
    """Leaves out each group of which any release has a text in `train`, kept or not: a dropped
    record's split is that of its copies and rewrites."""
    shards = [shard.text for shard in origin.shards if shard.split == "validation"]
    if not shards:
        return [], 0
    with database() as db:
        add_view(db, "ledger", origin, origin.ledger_files)
        add_view(db, "texts", origin, shards)
        db.execute("CREATE TABLE tainted (group_id VARCHAR)")
        for number, release in enumerate(releases):
            add_view(db, f"other{number}", release, release.ledger_files)
            db.execute(
                f"""INSERT INTO tainted SELECT DISTINCT own.group_id FROM ledger own
                JOIN other{number} other USING (fingerprint)
                WHERE own.split = 'validation' AND other.split = 'train'"""
            )
        [left_out] = rows(db, "SELECT count(*) AS n FROM texts SEMI JOIN tainted USING (group_id)")
        chosen = rows(
            db,
            f"""SELECT text FROM (
                SELECT *, sum(strlen(text)) OVER (ORDER BY place) - strlen(text) AS earlier FROM (
                    SELECT sha256(id) AS place, left(text, {_DOCUMENT_CHARS}) AS text
                    FROM texts ANTI JOIN tainted USING (group_id) WHERE text <> ''
                    ORDER BY place LIMIT {size // 10 + 1}))
            WHERE earlier < {size} ORDER BY place""",
        )
    return [row["text"] for row in chosen], left_out["n"]


def _seen_in_batches(release: ReleaseFolder, texts: list[str], recipe: Recipe) -> NDArray[np.bool_]:
    """Finds near copies and quotations, which no ledger links across releases."""
    ids, lengths = tokenized(release, texts)
    owner = np.repeat(np.arange(len(texts)), lengths)
    hashes = _passages(ids)
    inside = owner[: len(hashes)] == owner[len(owner) - len(hashes) :]
    owner = owner[: len(hashes)][inside]
    wanted, which = np.unique(hashes[inside], return_inverse=True)
    met = np.zeros(len(wanted), bool)
    for seed in range(recipe.seeds if len(wanted) else 0):
        for batch in recipe.loader(release, seed):
            trained = _passages(batch["input_ids"].ravel())
            places = np.minimum(np.searchsorted(wanted, trained), len(wanted) - 1)
            met[places[wanted[places] == trained]] = True
    seen, total = (np.bincount(owner, w, len(texts)) for w in (met[which], None))
    return np.asarray(seen > _SEEN_SHARE * total, bool)


def _passages(ids: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each run of consecutive tokens."""
    hashes = np.zeros(max(0, len(ids) - _PASSAGE_TOKENS + 1), np.uint64)
    for i in range(_PASSAGE_TOKENS):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + ids[i : i + len(hashes)].astype(np.uint64)
    return hashes
