"""The files of a release and their schemas."""

import hashlib
from dataclasses import dataclass
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")
STATUSES = ("kept", "rejected", "duplicate", "quarantined", "segmented")
# Rules that also reach a record's direct copies and its descendants.
CONTAMINATED, DENIED = "contaminated", "denied"
# Rules that keep a text from standing on both sides of the split.
TRAIN_OVERLAP, CROSSING = "train_overlap", "split_crossing"

INFO = "release.json"
RUN = "run.json"
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"

REASON = pa.struct(
    {"rule": pa.string(), "value": pa.float64(), "limit": pa.float64(), "detail": pa.string()}
)
LINK = pa.struct({"id": pa.string(), "kind": pa.string(), "similarity": pa.float64()})

# The measurements follow these columns.
LEDGER = pa.schema(
    {
        "id": pa.string(),
        "source": pa.string(),
        "record_id": pa.string(),
        "locator": pa.string(),
        "url": pa.string(),
        "date": pa.string(),
        "license": pa.string(),
        "domain": pa.string(),
        "provenance": pa.string(),
        "status": pa.string(),
        "reasons": pa.list_(REASON),
        "excerpt": pa.string(),
        "duplicate_of": pa.string(),
        "similarity": pa.float64(),
        "parent_ids": pa.list_(pa.string()),
        "unresolved_parents": pa.list_(pa.string()),
        "segments": pa.int64(),
        "segment_start": pa.int64(),
        "segment_end": pa.int64(),
        "links": pa.list_(LINK),
        "declared_group": pa.string(),
        "group_id": pa.string(),
        "split": pa.string(),
        "split_basis": pa.string(),
        "language": pa.string(),
        "fingerprint": pa.string(),
        "tokens": pa.int64(),
    }
)
TEXT = pa.schema(dict.fromkeys(("id", "text", "source", "group_id"), pa.string()))
SOURCE_INDEX = pa.schema(
    {"id": pa.string(), "group_id": pa.string(), "start": pa.int64(), "length": pa.int64()}
)
HISTORY = pa.schema(
    {
        "fingerprint": pa.string(),
        "used_in": pa.uint8(),  # a bit for each split, in the order of SPLITS
        "sketch": pa.binary(256),
        "sketch_hash": pa.uint64(),
        "anchors": pa.large_list(pa.uint64()),
    }
)
_UNIQUE = {"id", "text", "record_id", "locator", "url", "group_id", "fingerprint", "start"}


@dataclass(frozen=True)
class ShardInfo:
    """Four files that hold the same documents in the same order."""

    split: str
    source: str
    number: int
    documents: int
    tokens: int

    @property
    def prefix(self) -> str:
        return f"tokens/{self.split}/{self.source}/{self.number:05d}"

    @property
    def bin(self) -> str:
        return f"{self.prefix}.bin"

    @property
    def idx(self) -> str:
        return f"{self.prefix}.idx"

    @property
    def sources(self) -> str:
        return f"{self.prefix}.sources.parquet"

    @property
    def text(self) -> str:
        return f"text/{self.split}/{self.source}-{self.number:05d}.parquet"


def info_checksum(info: dict[str, Any]) -> str:
    """The `checksum` in `release.json`: SHA-256 of all else in it, as compact JSON in key order."""
    rest = {key: value for key, value in info.items() if key != "checksum"}
    return hashlib.sha256(orjson.dumps(rest, option=orjson.OPT_SORT_KEYS)).hexdigest()


def ledger_path(source: str, number: int) -> str:
    return f"ledger/{source}-{number:05d}.parquet"


def history_path(number: int) -> str:
    return f"history/{number:05d}.parquet"


def parquet_writer(sink: Any, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in schema.names if name not in _UNIQUE],
        write_statistics=[name for name in schema.names if name != "text"],
    )
