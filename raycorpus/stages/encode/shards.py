"""Joins consecutive blocks of one source into shards: tokens, their indexes and their text."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raycorpus.arrays import offsets_of, single, values
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release import megatron
from raycorpus.release.layout import SOURCE_INDEX, SPLITS, TEXT, parquet_writer
from raycorpus.text.texts import utf8_of

_ROW_GROUP_BYTES = 8 << 20  # `trace` reads one row group to show one document


@dataclass(frozen=True)
class ReleaseFile:
    blob: Blob
    sha256: str


def release_file(store: Store, data: bytes | memoryview) -> ReleaseFile:
    return ReleaseFile(store.put(data), hashlib.sha256(data).hexdigest())


@dataclass(frozen=True)
class Shard:
    split: str
    documents: int
    tokens: int
    bin: ReleaseFile
    idx: ReleaseFile
    sources: ReleaseFile
    text: ReleaseFile


@dataclass(frozen=True)
class ShardInput:
    texts: Blob
    kept: Blob
    tokens: Blob


def _as_binary(lists: pa.Array) -> pa.Array:
    """The same bytes. Arrow takes a row of these with one copy, and a list item by item."""
    offsets = pa.py_buffer(lists.offsets.to_numpy() * lists.type.value_type.byte_width)
    data = pa.py_buffer(lists.values.to_numpy())
    return pa.Array.from_buffers(pa.large_binary(), len(lists), [None, offsets, data])


def _bytes_in(rows: pa.Array) -> memoryview:
    data, offsets = utf8_of(rows)
    return data[offsets[0] : offsets[-1]].data


class _OpenShard:
    def __init__(self, split: str) -> None:
        self.split, self.size = split, 0
        self._tokens = bytearray()
        self._index: list[pa.Table] = []
        self._text = pa.BufferOutputStream()
        self._writer: pq.ParquetWriter = parquet_writer(self._text, TEXT)

    def add(self, documents: pa.Table) -> None:
        self._tokens += _bytes_in(single(documents["tokens"]))
        self._index.append(documents.select(["id", "group_id", "length"]))
        self.size += pc.sum(documents["length"]).as_py()
        text = documents.select(TEXT.names).cast(TEXT)
        group = np.cumsum(values(pc.binary_length(text["text"]))) // _ROW_GROUP_BYTES
        sizes = np.unique(group, return_counts=True)[1]
        for start, size in zip(offsets_of(sizes), sizes, strict=False):
            self._writer.write_table(text.slice(start, size))

    def close(self, store: Store, dtype: str) -> Shard:
        self._writer.close()
        index = pa.concat_tables(self._index).combine_chunks()
        lengths = values(index["length"])
        sources = pa.BufferOutputStream()
        with parquet_writer(sources, SOURCE_INDEX) as writer:
            index = index.append_column("start", [offsets_of(lengths)[:-1]])
            writer.write_table(index.select(SOURCE_INDEX.names), row_group_size=1 << 16)
        parts = (
            self._tokens,
            megatron.index_bytes(lengths, dtype),
            sources.getvalue(),
            self._text.getvalue(),
        )
        stored = (release_file(store, memoryview(part)) for part in parts)
        return Shard(self.split, len(lengths), self.size, *stored)


@dataclass(frozen=True)
class WriteShards(Task[list[Shard]]):
    source: str
    blocks: list[ShardInput]
    dtype: str
    max_tokens: int

    def run(self, store: Store) -> list[Shard]:
        shards, filling = [], {split: _OpenShard(split) for split in SPLITS}
        for block in self.blocks:
            kept = store.table(block.kept)
            tokens, texts = store.table(block.tokens)["tokens"], store.table(block.texts)["text"]
            kept = kept.append_column("length", pc.list_value_length(tokens))
            tokens = _as_binary(single(tokens))
            kept = kept.append_column("source", pa.repeat(self.source, len(kept)))
            for split in SPLITS:
                own = np.flatnonzero(values(pc.equal(kept["split"], split)))
                rest = kept.take(own).append_column("tokens", tokens.take(own))
                rest = rest.append_column("text", texts.take(rest["row"]))
                ends, start = offsets_of(values(rest["length"])), 0
                while start < len(rest):
                    shard = filling[split]
                    room = ends[start] + self.max_tokens - shard.size
                    # A document is never cut: one longer than a shard gets a shard of its own.
                    end = max(np.searchsorted(ends, room, "right") - 1, start + (not shard.size))
                    if end > start:
                        shard.add(rest.slice(start, end - start))
                    if end < len(rest):
                        shards.append(shard.close(store, self.dtype))
                        filling[split] = _OpenShard(split)
                    start = end
        return shards + [shard.close(store, self.dtype) for shard in filling.values() if shard.size]
