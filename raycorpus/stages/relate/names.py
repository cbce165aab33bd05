"""Matches records by name: repeated ids, parents, exact copies and declared groups."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, run_heads, run_starts, single, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, kernel
from raycorpus.stages.blocks import block_of, nodes_of, record_ids
from raycorpus.stages.origins import origins_of
from raycorpus.stages.relate.edges import Kind, edges, star
from raycorpus.text.fingerprint import BLANK
from raycorpus.text.texts import utf8_of

_CONTENT_CHARS = 12
# A parent id that more records share names only this many as parents; all still share the group.
MOST_PARENTS = 64


class Role(IntEnum):
    ID = 0
    PARENT = 1
    QUALIFIED_PARENT = 2  # written as SOURCE:RECORD_ID
    TEXT = 3
    GROUP = 4


# `note` is the content that tells an id's holders apart, or a parent id as it was declared.
NAMES = pa.schema(
    {
        "role": pa.int8(),
        "name": pa.string(),
        "source": pa.int32(),
        "node": pa.int64(),
        "note": pa.string(),
    }
)
SUFFIXES = pa.schema({"node": pa.int64(), "suffix": pa.string()})
RESOLVED = pa.schema({"node": pa.int64(), "parent": pa.string()})


def text_names(fingerprints: pa.ChunkedArray) -> pa.ChunkedArray:
    """What exact copies share. An empty text matches nothing."""
    return pc.if_else(pc.equal(fingerprints, BLANK), None, fingerprints)


def partition_of(names: pa.ChunkedArray, partitions: int) -> Array:
    return spread(hash_strings(names), partitions)


def hash_strings(names: pa.ChunkedArray) -> Array:
    return _hash_strings(*utf8_of(single(names).cast(pa.large_string())))


@kernel
def _hash_strings(data: Array, offsets: Array) -> Array:
    hashes = np.full(len(offsets) - 1, 0xCBF29CE484222325, np.uint64)
    for row in range(len(hashes)):
        for byte in data[offsets[row] : offsets[row + 1]]:
            hashes[row] = (hashes[row] ^ np.uint64(byte)) * np.uint64(0x100000001B3)
    return hashes


@dataclass(frozen=True)
class Named:
    names: Scattered
    edges: Blob  # from each piece to its document, whose id other documents may have too


@dataclass(frozen=True)
class SendNames(Task[Named]):
    block: int
    source: int
    source_names: list[str]
    records: Blob
    fingerprints: Blob
    partitions: int

    def run(self, store: Store) -> Named:
        records = linking_columns(store, self.records)
        fingerprints = store.table(self.fingerprints)["fingerprint"]
        nodes, readable = nodes_of(self.block, np.arange(len(records))), fingerprints.is_valid()
        own = records.append_column("node", [nodes]).filter(readable)
        parents = pc.list_flatten(own["parent_ids"])
        children = own["node"].take(pc.list_parent_indices(own["parent_ids"]))
        content = pc.utf8_slice_codeunits(fingerprints, 0, _CONTENT_CHARS)
        parts = [
            _names(Role.ID, record_ids(records, fingerprints), self.source, nodes, content),
            _names(Role.TEXT, text_names(fingerprints), self.source, nodes),
            _names(Role.GROUP, own["declared_group"], self.source, own["node"]),
            _names(Role.PARENT, parents, self.source, children, parents),
        ]
        for source, name in enumerate(self.source_names if len(parents) else []):
            rest = pc.utf8_slice_codeunits(parents, len(name) + 1)
            inside = pc.if_else(pc.starts_with(parents, f"{name}:"), rest, None)
            parts.append(_names(Role.QUALIFIED_PARENT, inside, source, children, parents))
        table = pa.concat_tables(parts)
        documents = nodes[origins_of(records)]
        pieces = edges(nodes[documents != nodes], documents[documents != nodes], Kind.PARENT)
        to = partition_of(table["name"], self.partitions)
        return Named(scatter(store, table, to, self.partitions), store.put_table(pieces))


def linking_columns(store: Store, records: Blob) -> pa.Table:
    """`parent_ids` are those that upstream declared, so a piece has none."""
    table = store.table(records, ["record_id", "parent_ids", "declared_group", "segments"])
    is_piece = origins_of(table) != np.arange(len(table))
    return table.set_column(1, "parent_ids", pc.if_else(is_piece, None, table["parent_ids"]))


def _names(
    role: Role, names: pa.ChunkedArray, source: int, nodes: Array, notes: pa.ChunkedArray = None
) -> pa.Table:
    size = len(names)
    notes = pa.nulls(size, pa.string()) if notes is None else notes
    columns = [np.full(size, role, np.int8), names, np.full(size, source, np.int32), nodes, notes]
    return pa.table(columns, schema=NAMES).filter(names.is_valid())


@dataclass(frozen=True)
class Matched:
    edges: Blob
    suffixes: Scattered
    resolved: Scattered


@dataclass(frozen=True)
class MatchNames(Task[Matched]):
    names: Inbox
    blocks: int

    def run(self, store: Store) -> Matched:
        table = gather(store, self.names)
        name = codes(table["name"])
        table = table.append_column("key", [name << 32 | values(table["source"])])
        role, nodes = values(table["role"]), values(table["node"])
        ids = table.filter(role == Role.ID)
        references = table.filter((role == Role.PARENT) | (role == Role.QUALIFIED_PARENT))
        lineage, resolved = _find_parents(references, ids.filter(ids["note"].is_valid()))
        texts, groups = role == Role.TEXT, role == Role.GROUP
        exact = star(name[texts], nodes[texts], Kind.EXACT, 1.0)
        declared = star(name[groups], nodes[groups], Kind.DECLARED)
        replies = (
            scatter(store, reply, block_of(values(reply["node"])), self.blocks)
            for reply in (_tell_apart(ids), resolved)
        )
        return Matched(store.put_table(pa.concat_tables([exact, lineage, declared])), *replies)


def _tell_apart(ids: pa.Table) -> pa.Table:
    """Suffixes for repeated ids: `#CONTENT` where contents differ, and `.N` for the Nth copy."""
    _, key, holders = np.unique(values(ids["key"]), return_inverse=True, return_counts=True)
    ids = ids.filter(holders[key] > 1)
    ids = ids.set_column(4, "note", pc.fill_null(ids["note"], "unreadable"))
    key, content, nodes = values(ids["key"]), codes(ids["note"]), values(ids["node"])
    order = np.lexsort((nodes, content, key))
    key, new_content = key[order], run_starts(key[order], content[order])
    copy = np.arange(len(key)) - run_heads(new_content) + 1
    varied = np.isin(key, key[new_content & ~run_starts(key)])
    numbered = pc.if_else(copy > 1, pa.array(copy).cast(pa.string()), None)
    marked = pc.binary_join_element_wise("#", ids["note"].take(order), "")
    suffix = pc.binary_join_element_wise(marked, numbered, ".", null_handling="skip")
    return pa.table([nodes[order], suffix], schema=SUFFIXES).filter(varied | (copy > 1))


def _find_parents(references: pa.Table, ids: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Edges for parent ids, and which of them resolved: in the own source first, then in all."""
    ids = ids.sort_by([("key", "ascending"), ("note", "ascending"), ("node", "ascending")])
    known, holder = values(ids["key"]), np.append(values(ids["node"]), -1)
    key, child = values(references["key"]), values(references["node"])
    plain, name = values(references["role"]) == Role.PARENT, key >> 32

    def holders(lowest: Array, highest: Array) -> tuple[Array, Array]:
        first = np.searchsorted(known, lowest)
        count = np.searchsorted(known, highest, "right") - first
        # A rewrite often keeps its original's id, and is not its own parent.
        return first, np.where((count == 1) & (holder[first] == child), 0, count)

    own, anywhere = holders(key, key), holders(name << 32, name << 32 | 0xFFFFFFFF)
    first, count = np.where((own[1] == 0) & plain, anywhere, own)
    named = np.minimum(count, MOST_PARENTS)
    reference = np.repeat(np.arange(len(key)), named)
    parent = holder[first[reference] + np.arange(len(reference)) - run_heads(run_starts(reference))]
    other = parent != child[reference]
    orphans = plain & (count == 0)
    parts = [
        edges(child[reference][other], parent[other], Kind.PARENT),
        star(name[orphans], child[orphans], Kind.SIBLING),
    ]
    crowded = count > MOST_PARENTS
    for start, size in sorted(set(zip(first[crowded], count[crowded], strict=True))):
        parts.append(star(np.zeros(size), holder[start : start + size], Kind.SIBLING))
    resolved = pa.table([child, references["note"]], schema=RESOLVED).filter(count > 0)
    return pa.concat_tables(parts), resolved
