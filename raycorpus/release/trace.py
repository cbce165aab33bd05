"""From a token back to its characters, its record and its input file."""

from typing import Any

import numpy as np

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER, ShardInfo
from raycorpus.release.sql import add_view, database, rows
from raycorpus.text.token_spans import token_span
from raycorpus.text.tokens import load_tokenizer

_CONTEXT_CHARS = 40


def trace(release: ReleaseFolder, shard_path: str, token: int) -> dict[str, Any]:
    shard = _find_shard(release, shard_path)
    if not 0 <= token < shard.tokens:
        raise UserError(f"{shard.bin} has tokens 0 to {shard.tokens - 1}, so none is {token}.")
    starts = release.table(shard.sources, ["start"])["start"].to_numpy()
    number = int(np.searchsorted(starts, token, "right")) - 1
    start, end = (int(at) for at in np.append(starts, shard.tokens)[number : number + 2])
    dtype = np.dtype(release.info["tokenizer"]["dtype"])
    data = files.read(release.url(shard.bin), start * dtype.itemsize, end * dtype.itemsize)
    ids, document = np.frombuffer(data, dtype), release.row(shard.text, number)
    text, is_eos = document["text"], token == end - 1
    first = last = len(text)
    if not is_eos:
        tokenizer = load_tokenizer(files.read(release.url(TOKENIZER)))
        first, last = token_span(tokenizer, ids[:-1], text, token - start)
    with database() as db:
        own = [name for name in release.ledger_files if name.startswith(f"ledger/{shard.source}-")]
        add_view(db, "ledger", release, own)
        columns = "id, source, locator, url, date, license, group_id, split"
        [record] = rows(db, f"SELECT {columns} FROM ledger WHERE id = ? LIMIT 1", document["id"])
    return record | {
        "shard": shard.bin,
        "token": token,
        "token_id": int(ids[token - start]),
        "position": token - start,
        "is_eos": is_eos,
        "char_start": first,
        "char_end": last,
        "text": text[first:last],
        "before": text[max(0, first - _CONTEXT_CHARS) : first],
        "after": text[last : last + _CONTEXT_CHARS],
    }


def _find_shard(release: ReleaseFolder, path: str) -> ShardInfo:
    shards = {shard.bin: shard for shard in release.shards}
    for name in (path, files.absolute(path), files.absolute(path, release.path)):
        if (relative := name.removeprefix(f"{release.path}/")) in shards:
            return shards[relative]
    raise UserError(f"The release has no shard {path}; {nearest(path, shards)}")
