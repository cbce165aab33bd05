"""From a token back to its characters, its record and its input file."""

from typing import Any

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER, ShardInfo
from raycorpus.release.origin import fetch_original
from raycorpus.release.records import record_by_id
from raycorpus.release.sql import add_view, database
from raycorpus.text.token_spans import token_span
from raycorpus.text.tokens import load_tokenizer

_CONTEXT_CHARS = 40
_FIELDS = ("id", "source", "locator", "url", "date", "license", "group_id", "split")


def trace(release: ReleaseFolder, shard_path: str, token: int, *, source: bool) -> dict[str, Any]:
    shard = _find_shard(release, shard_path)
    if not 0 <= token < shard.tokens:
        raise UserError(f"{shard.bin} has tokens 0 to {shard.tokens - 1}, so none is {token}.")
    with database() as db:
        add_view(db, "documents", release, [shard.sources], numbered=True)
        query = """SELECT id, file_row_number, start, start + length FROM documents
            WHERE start <= ? ORDER BY start DESC LIMIT 1"""
        [(name, number, start, end)] = db.execute(query, [token]).fetchall()
        record = record_by_id(db, release, name)
    if record is None:
        raise UserError(f"The ledger lacks {name}. `raycorpus verify` says what is damaged.")
    ids, [document] = release.tokens(shard, start, end), release.rows(shard.text, [number])
    text, is_eos = document["text"], token == end - 1
    first = last = len(text)
    if not is_eos:
        tokenizer = load_tokenizer(release.read(TOKENIZER))
        first, last = token_span(tokenizer, ids[:-1], text, token - start)
    found = {field: record[field] for field in _FIELDS} | {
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
    return found | {"original": fetch_original(release, record)} if source else found


def _find_shard(release: ReleaseFolder, path: str) -> ShardInfo:
    shards = {shard.bin: shard for shard in release.shards}
    for name in (path, files.absolute(path), files.absolute(path, release.path)):
        if (relative := name.removeprefix(f"{release.path}/")) in shards:
            return shards[relative]
    raise UserError(f"The release has no shard {path}; {nearest(path, shards)}")
