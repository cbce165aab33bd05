"""A block: some consecutive records of one source, as the stages hand them on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from raycorpus.engine.store import Blob, Store

_DERIVED_ID_CHARS = 16
# One row for each input record. Paths, source names and licences are attached only at the end.
RECORDS = pa.schema(
    {
        "file": pa.int32(),  # a position in the block's `paths`
        "line": pa.int64(),
        "record_id": pa.string(),
        "url": pa.string(),
        "date": pa.string(),
        "parent_ids": pa.list_(pa.string()),
        "declared_group": pa.string(),
        "license": pa.string(),
        "provenance": pa.string(),
        "unreadable": pa.string(),  # the cause of a quarantine
        "unreadable_detail": pa.string(),
        "excerpt": pa.string(),
        "segments": pa.int64(),  # on a long document: how many pieces it was cut into
        "segment_start": pa.int64(),  # on a piece: its code points in the document
        "segment_end": pa.int64(),  # and on the long document: its length
    }
)


@dataclass(frozen=True)
class Block:
    source: int  # a position in the config's sources
    paths: list[str]
    rows: int
    text_bytes: int
    texts: Blob  # one column, `text`, null for a quarantined record
    records: Blob
    columns: dict[str, Blob] = field(default_factory=dict)  # measurements, by family
    segments: int = 0  # how many of the rows are pieces of another row
    kinds: dict[str, list[str]] = field(default_factory=dict)  # of each carried column's values
    raw: list[Blob] = field(default_factory=list)  # cached copies of its input, which `gc` erases

    @property
    def about(self) -> str:
        more = f" and {len(self.paths) - 1} more files" if len(self.paths) > 1 else ""
        return self.paths[0] + more


def record_ids(records: pa.Table, fingerprints: pa.ChunkedArray) -> pa.ChunkedArray:
    """Upstream ids. A record without one is named by its text, which survives re-sharding."""
    derived = pc.utf8_slice_codeunits(fingerprints, 0, _DERIVED_ID_CHARS)
    return pc.coalesce(records["record_id"], derived)


def measurements(store: Store, families: list[Blob]) -> pa.Table:
    """Families of columns side by side."""
    tables = [store.table(blob) for blob in families]
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def nodes_of(block: int, rows: NDArray[Any]) -> NDArray[np.int64]:
    """A node is a record's number across the whole build: its block, then its row."""
    return np.int64(block << 32) | rows.astype(np.int64)


def block_of(nodes: NDArray[np.int64]) -> NDArray[np.int64]:
    return nodes >> 32


def row_of(nodes: NDArray[np.int64]) -> NDArray[np.int64]:
    return nodes & 0xFFFFFFFF
