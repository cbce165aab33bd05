"""Writes releases with a ledger of any size, in the shape of a real one, without building them.

Measurements, statuses and languages are drawn from the real ledger. Ids, groups and fingerprints
are new and unique. Each kept record is a document of a few tokens.
"""

import copy
import hashlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import Release, files
from raycorpus.release import layout, summary
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.sql import open_views
from raycorpus.text.tokens import encode, load_tokenizer

_FILE_ROWS = 250_000
_BLOCK_ROWS = 10_000
_TEXT = "这是一条生成的记录。"

# Changes a ledger file's rows, and the draft of release.json, as a new build would.
Edit = Callable[[pa.Table, dict[str, Any]], pa.Table]


def replaced(table: pa.Table, **columns: Any) -> pa.Table:
    for name, column in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def generate(real: Release, folder: Path, rows: int, edit: Edit) -> None:
    """All rows go to one source, which is the worst case for finding an id."""
    source, info = next(iter(real.sources)), copy.deepcopy(real.info)
    info["config"]["sources"], info["rules"] = (
        [real.sources[source]],
        {source: info["rules"][source]},
    )
    info["files"], info["shards"] = {layout.TOKENIZER: info["files"][layout.TOKENIZER]}, []
    for name in (layout.TOKENIZER, layout.MANIFEST, layout.RUN):
        files.write(str(folder / name), files.read(real.url(name)))
    tokenizer, settings = load_tokenizer(files.read(real.url(layout.TOKENIZER))), info["tokenizer"]
    tokens, _ = encode(tokenizer, [_TEXT], settings["eos_id"], settings["dtype"])
    model = real.ledger().combine_chunks()
    path = real.manifest["sources"][source]["files"][0]["path"]
    for number, first in enumerate(range(0, rows, _FILE_ROWS)):
        table = edit(_ledger(model, source, path, first, min(_FILE_ROWS, rows - first)), info)
        table = replaced(
            table, tokens=pc.if_else(pc.equal(table["status"], "kept"), len(tokens), None)
        )
        name = layout.ledger_path(source, number)
        _write(folder / name, table)
        info["files"][name] = {"sha256": files.sha256(str(folder / name)), "size": 0}
        for split in layout.SPLITS:
            kept = table.filter((pc.field("status") == "kept") & (pc.field("split") == split))
            shard = layout.ShardInfo(split, source, number, len(kept), len(kept) * len(tokens))
            _write_shard(folder, shard, kept, tokens)
            info["shards"].append(asdict(shard))
    with open_views(ReleaseFolder(folder, info)) as db:
        info["counts"] = {"input_records": rows, "segments": 0} | summary.count(db)
    files.write_json(str(folder / layout.INFO), info)


def _ledger(model: pa.Table, source: str, path: str, first: int, size: int) -> pa.Table:
    table = model.take(np.random.default_rng(first).integers(len(model), size=size))
    lines = range(first + 1, first + size + 1)
    digests = pa.array([hashlib.sha256(b"%d" % line).hexdigest() for line in lines])
    record_ids = pc.utf8_slice_codeunits(digests, 40)
    ids = pc.binary_join_element_wise(source, record_ids, ":")
    # A duplicate is a copy of the last record before it that is none, and shares its group.
    is_copy = pc.equal(table["status"], "duplicate").to_numpy()
    head = np.maximum.accumulate(np.where(is_copy, 0, np.arange(size)))
    return replaced(
        table,
        id=ids,
        source=pa.repeat(source, size),
        record_id=record_ids,
        locator=pc.binary_join_element_wise(path, pa.array(lines).cast(pa.string()), ":"),
        url=pc.binary_join_element_wise("https://example.org/pages", record_ids, "/"),
        duplicate_of=pc.if_else(is_copy, ids.take(head), None),
        links=pa.repeat(pa.scalar([], table["links"].type), size),
        fingerprint=digests,
        group_id=digests.take(head),
        split=table["split"].take(head),
    )


def _write_shard(folder: Path, shard: layout.ShardInfo, kept: pa.Table, tokens: Any) -> None:
    files.write(str(folder / shard.bin), np.tile(tokens, len(kept)).tobytes())
    starts = np.arange(len(kept)) * len(tokens)
    index = [kept["id"], kept["group_id"], starts, kept["tokens"]]
    _write(folder / shard.sources, pa.table(index, schema=layout.SOURCE_INDEX))
    texts = [kept["id"], pa.repeat(_TEXT, len(kept)), kept["source"], kept["group_id"]]
    _write(folder / shard.text, pa.table(texts, schema=layout.TEXT))


def _write(path: Path, table: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with layout.parquet_writer(path, table.schema) as writer:
        writer.write_table(table, row_group_size=_BLOCK_ROWS)
