"""Checks a release: its checksums, and the invariants that make it safe to train on."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa

from raycorpus import files
from raycorpus.arrays import offsets_of, values
from raycorpus.errors import UserError
from raycorpus.release import megatron
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import INFO, SPLITS, STATUSES, TOKENIZER, ShardInfo, info_checksum
from raycorpus.release.sql import Database, add_view, open_views
from raycorpus.text.tokens import load_tokenizer

_EXAMPLES = 3
_THREADS = 8
_DOCUMENTS_AT_ONCE = 500_000  # a shard's check holds all its ids, twice
_BLANK = hashlib.sha256(b"").hexdigest()
_IN_TWO_SPLITS = "SELECT {0} FROM ledger WHERE {1} GROUP BY 1 HAVING min(split) <> max(split)"

# Each query returns the offenders.
_INVARIANTS = {
    "a group is in two splits": _IN_TWO_SPLITS.format("group_id", "true"),
    "a text is in two splits": _IN_TWO_SPLITS.format("fingerprint", f"fingerprint <> '{_BLANK}'"),
    "an id is not unique": "SELECT id FROM ledger GROUP BY 1 HAVING count(*) > 1",
    "a record lacks its status, fingerprint, group or split": f"""
        SELECT id FROM ledger WHERE NOT coalesce(status IN {STATUSES} AND (status = 'quarantined'
        OR (fingerprint IS NOT NULL AND group_id IS NOT NULL AND split IN {SPLITS})), false)""",
    "a duplicate does not name a kept record of its group": """
        SELECT copy.id FROM (SELECT * FROM ledger WHERE status = 'duplicate') copy
        ANTI JOIN (SELECT * FROM ledger WHERE status = 'kept') kept
        ON kept.id = copy.duplicate_of AND kept.group_id = copy.group_id""",
    "segments do not cover their document": """
        SELECT whole.id FROM (SELECT id, source, locator, segments, segment_end FROM ledger
            WHERE status = 'segmented') whole LEFT JOIN (
            SELECT source, locator, count(*) AS pieces, list(segment_start ORDER BY segment_start)
                AS starts, list(segment_end ORDER BY segment_start) AS ends
            FROM ledger WHERE segment_start IS NOT NULL GROUP BY ALL) USING (source, locator)
        WHERE pieces IS DISTINCT FROM segments OR starts[1] <> 0 OR starts[2:] <> ends[:-2]
            OR ends[-1] IS DISTINCT FROM whole.segment_end""",
    "the kept records are not the indexed documents": """
        SELECT any_value(id) FROM (
            SELECT id, group_id, split || '/' || source AS folder, tokens, 1 AS side
            FROM ledger WHERE status = 'kept'
            UNION ALL
            SELECT id, group_id, regexp_extract(filename, '([^/]+/[^/]+)/[^/]+$', 1), length, -1
            FROM documents)
        GROUP BY hash(id, group_id, folder, tokens) HAVING sum(side) <> 0""",
}
# Bit 1 is `train`. A text that was trained on stays there, whatever else it was used for.
_CROSSED = """SELECT DISTINCT id FROM ledger JOIN history USING (fingerprint)
    WHERE status = 'kept' AND (split = 'train') <> (used_in & 1 = 1)"""


def verify(release: ReleaseFolder) -> list[str]:
    """Every structural fault. None means that the release is sound."""
    with ThreadPoolExecutor(_THREADS) as pool:
        damage = list(filter(None, pool.map(partial(_check_file, release), release.info["files"])))
    damage += _strays(release)
    if release.info.get("checksum") != info_checksum(release.info):
        damage.append(f"{INFO} does not match its checksum")
    try:
        with open_views(release) as db:
            faults = broken_invariants(release, db)
        largest = max(load_tokenizer(release.read(TOKENIZER)).get_vocab().values())
        if largest > np.iinfo(release.info["tokenizer"]["dtype"]).max:
            faults.append(f"the token type cannot hold the tokenizer's largest id, {largest}")
    except (
        UserError,
        OSError,
        ValueError,
        KeyError,
        TypeError,
        duckdb.Error,
        pa.ArrowException,
    ) as error:
        return damage or [f"the release cannot be read: {error}"]
    return damage + faults


def broken_invariants(release: ReleaseFolder, db: Database) -> list[str]:
    largest = max((shard.documents for shard in release.shards), default=1)
    with ThreadPoolExecutor(min(_THREADS, _DOCUMENTS_AT_ONCE // largest + 1)) as pool:
        faults = list(filter(None, pool.map(partial(_check_shard, release), release.shards)))
    return _ledger_faults(release, db) + _crossings(release, db) + faults


def _crossings(release: ReleaseFolder, db: Database) -> list[str]:
    if not release.history_files:
        return []
    add_view(db, "history", release, release.history_files)
    offenders = db.execute(f"{_CROSSED} LIMIT {_EXAMPLES}").fetchall()
    names = ", ".join(name for (name,) in offenders)
    return [f"a kept text was used on the other side of the split before: {names}"] * bool(names)


def _ledger_faults(release: ReleaseFolder, db: Database) -> list[str]:
    faults = []
    [(rows,)] = db.execute("SELECT count(*) FROM ledger").fetchall()
    counts = release.info["counts"]
    if rows != counts["input_records"] + counts["segments"]:
        faults.append(
            f"the ledger has {rows} rows for {counts['input_records']} input records "
            f"and {counts['segments']} segments"
        )
    for fault, query in _INVARIANTS.items():
        if offenders := db.execute(f"{query} LIMIT {_EXAMPLES}").fetchall():
            faults.append(f"{fault}: {', '.join(str(offender) for (offender,) in offenders)}")
    return faults


def _check_file(release: ReleaseFolder, name: str) -> str | None:
    try:
        intact = files.sha256(release.url(name)) == release.info["files"][name]["sha256"]
    except FileNotFoundError:
        return f"{name} is missing"
    return None if intact else f"{name} does not match its checksum"


def _strays(release: ReleaseFolder) -> list[str]:
    """Data files that the release does not list. A reader that globs would take them in."""
    fs = files.filesystem(release.path)
    prefix = fs._strip_protocol(release.path) + "/"
    folders = (release.url(folder) for folder in ("ledger", "text", "tokens", "history"))
    names = [path.removeprefix(prefix) for folder in folders for path in fs.find(folder)]
    data = [
        name for name in names if name.endswith((".parquet", ".bin", ".idx")) and "/." not in name
    ]
    return [
        f"{name} is not part of the release" for name in data if name not in release.info["files"]
    ]


def _check_shard(release: ReleaseFolder, shard: ShardInfo) -> str | None:
    dtype = release.info["tokenizer"]["dtype"]
    index = release.table(shard.sources)
    lengths = values(index["length"])
    offsets = offsets_of(lengths)
    size = files.filesystem(release.path).size(release.url(shard.bin))
    tiles = (lengths > 0).all() and np.array_equal(values(index["start"]), offsets[:-1])
    whole = (len(index), offsets[-1]) == (shard.documents, shard.tokens)
    if not (tiles and whole and size == offsets[-1] * np.dtype(dtype).itemsize):
        return f"{shard.sources} does not tile {shard.bin}"
    if files.read(release.url(shard.idx)) != megatron.index_bytes(lengths, dtype):
        return f"{shard.idx} does not agree with {shard.sources}"
    if not release.table(shard.text, ["id", "group_id"]).equals(index.select(["id", "group_id"])):
        return f"{shard.text} does not hold the documents of {shard.bin}"
    return None
