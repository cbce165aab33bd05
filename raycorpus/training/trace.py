"""From a step of training back to the documents in its batch."""

from collections import defaultdict
from typing import Any

import numpy as np

from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER, ShardInfo
from raycorpus.release.sql import add_view, database, rows
from raycorpus.text.token_spans import token_span
from raycorpus.text.tokens import load_tokenizer
from raycorpus.training.loader import Loader

_EXCERPT_CHARS = 60
Entry = dict[str, Any]


def trace_step(loader: Loader, step: int) -> list[Entry]:
    """One entry for each stretch of a document among the inputs of the loader's rows.

    Ranges are half-open: `column` in the row, `token` in the shard, `char` in the released text.
    """
    if not 0 <= step < len(loader):
        raise UserError(
            f"The run has steps 0 to {len(loader) - 1}, so none is {step}. "
            "If it had more epochs, give --epochs."
        )
    entries: list[Entry] = []
    by_shard: defaultdict[ShardInfo, list[Entry]] = defaultdict(list)
    batch = loader.pieces(step)
    for row, pieces in enumerate(batch, loader.rank * len(batch)):
        column = 0
        for shard, start, slots in pieces:
            if size := min(slots, loader.packing.length - column):
                place = {"row": row, "column_start": column, "column_end": column + size}
                tokens = {"shard": shard.info.bin, "token_start": start, "token_end": start + size}
                entries.append(place | tokens)
                by_shard[shard.info].append(entries[-1])
            column += size
    tokenizer = load_tokenizer(loader.release.read(TOKENIZER))
    for info, own in by_shard.items():
        _add_text(loader.release, info, own, tokenizer)
    records = _records(loader.release, [entry["id"] for entry in entries])
    return [records[entry["id"]] | entry for entry in entries]


def _add_text(release: ReleaseFolder, shard: ShardInfo, own: list[Entry], tokenizer: Any) -> None:
    bounds = np.append(release.table(shard.sources, ["start"])["start"].to_numpy(), shard.tokens)
    own = sorted(own, key=lambda entry: entry["token_start"])
    numbers = np.searchsorted(bounds, [entry["token_start"] for entry in own], "right") - 1
    documents = release.rows(shard.text, numbers.tolist())
    for entry, number, document in zip(own, numbers, documents, strict=True):
        start, eos, text = int(bounds[number]), int(bounds[number + 1]) - 1, document["text"]
        ids, first, last = release.tokens(shard, start, eos), len(text), len(text)
        if (begin := entry["token_start"]) < eos:
            first = token_span(tokenizer, ids, text, begin - start)[0] if begin > start else 0
        if entry["token_end"] < eos:
            last = token_span(tokenizer, ids, text, entry["token_end"] - 1 - start)[1]
        excerpt = text[first : min(last, first + _EXCERPT_CHARS)]
        entry |= {"id": document["id"], "char_start": first, "char_end": last, "excerpt": excerpt}


def _records(release: ReleaseFolder, ids: list[str]) -> dict[str, Entry]:
    query = """SELECT id, source, locator, url, license, group_id FROM ledger
        WHERE id IN (SELECT unnest(?::VARCHAR[]))"""
    with database() as db:
        add_view(db, "ledger", release, release.ledger_files)
        return {record["id"]: record for record in rows(db, query, ids)}
