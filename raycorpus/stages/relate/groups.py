"""Unites linked records into families and groups, and names each group."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import nest, place, run_starts, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, partitions_for, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.blocks import block_of, nodes_of, record_ids, row_of
from raycorpus.stages.relate.edges import EDGES, Kind, span
from raycorpus.stages.relate.names import RESOLVED, SUFFIXES, linking_columns, text_names

_MEMBER_BYTES = 400
# `family` is null for a record that only a declared group or a missing parent links to others.
MEMBERSHIPS = pa.schema({"node": pa.int64(), "family": pa.int64(), "group": pa.int64()})
GROUP_NAMES = pa.schema({"group": pa.int64(), "group_id": pa.string()})


@dataclass(frozen=True)
class United:
    partitions: int
    memberships: Scattered  # to blocks
    family_edges: Scattered  # to partitions, by family


@dataclass(frozen=True)
class Unite(Task[United]):
    """The one global step. It holds integers, and only for linked records."""

    edges: list[Blob]
    blocks: int
    absent: int  # blocks after those, of texts that only an earlier release has
    as_read: list[int]  # for each block after those, the one whose texts it has before their edits

    def run(self, store: Store) -> United:
        tables = files.overlapped(store.root, store.table, self.edges)
        found = pa.concat_tables([EDGES.empty_table(), *tables])
        forest = span(self._between_records(found) if self.as_read else found)
        del tables, found
        latest = np.maximum(values(forest.edges["node"]), values(forest.edges["other"]))
        is_listed = values(forest.edges["kind"]) <= Kind.EXCERPT
        close = forest.edges.filter(is_listed & (block_of(latest) < self.blocks))
        alone = forest.family == forest.nodes
        alone[np.searchsorted(forest.nodes, forest.family[~alone])] = False
        columns = [forest.nodes, pa.array(forest.family, mask=alone), forest.group]
        family = forest.family[np.searchsorted(forest.nodes, values(close["node"]))]
        partitions = partitions_for(len(forest.nodes) * _MEMBER_BYTES)
        memberships = pa.table(columns, schema=MEMBERSHIPS)
        return United(
            partitions,
            scatter(store, memberships, block_of(forest.nodes), self.blocks + self.absent),
            scatter(store, close, spread(family, partitions), partitions),
        )

    def _between_records(self, found: pa.Table) -> pa.Table:
        """An edge of a text as read is an edge of its record."""
        home = np.append(np.arange(self.blocks + self.absent), self.as_read)
        for column, name in enumerate(("node", "other")):
            nodes = values(found[name])
            found = found.set_column(column, name, [home[block_of(nodes)] << 32 | row_of(nodes)])
        return found.filter(pc.not_equal(found["node"], found["other"]))


@dataclass(frozen=True)
class Identified:
    relations: Blob  # for each row: id, record_id, unresolved_parents, family, group
    members: Scattered  # to partitions, by family
    sketches: Scattered  # likewise, one for each distinct sketch
    proposals: Scattered  # to partitions, by group


@dataclass(frozen=True)
class Identify(Task[Identified]):
    """Settles a block's ids, and sends its linked records to where their relatives are."""

    block: int
    source: int
    source_name: str
    records: Blob
    fingerprints: Blob
    sketches: Blob
    suffixes: Inbox
    resolved: Inbox
    memberships: Inbox
    partitions: int

    def run(self, store: Store) -> Identified:
        records = linking_columns(store, self.records)
        fingerprints = store.table(self.fingerprints)["fingerprint"]
        suffix = _by_row(gather(store, self.suffixes, SUFFIXES), len(records))["suffix"]
        linked = _by_row(gather(store, self.memberships, MEMBERSHIPS), len(records))
        record_id = record_ids(records, fingerprints)
        ids = pc.binary_join_element_wise(
            f"{self.source_name}:", record_id, suffix.fill_null(""), ""
        )
        relations = {
            "id": ids,
            "record_id": record_id,
            "unresolved_parents": self._unresolved(store, records["parent_ids"]),
            "family": linked["family"],
            "group": linked["group"],
        }
        members = (
            store.table(self.sketches)
            .append_column("node", linked["node"])
            .append_column("family", linked["family"])
            .append_column("id", ids)
            .append_column("source", [np.full(len(ids), self.source, np.int32)])
            .append_column("fingerprint", fingerprints)
            .filter(linked["family"].is_valid())
        )
        # For each family: texts too short for a sketch all hash alike, in any number of families.
        family, hashes = values(members["family"]), values(members["sketch_hash"])
        order = np.lexsort((hashes, family))
        distinct = order[run_starts(family[order], hashes[order])]
        sketches = members.select(["family", "sketch_hash", "sketch"]).take(distinct)
        candidates = {
            "declared": records["declared_group"],
            "fingerprint": text_names(fingerprints),
        }
        proposals = _smallest(pa.table({"group": linked["group"], **candidates}))
        proposals = proposals.append_column("block", [np.full(len(proposals), self.block)])
        return Identified(
            store.put_table(pa.table(relations)),
            self._send(store, members.drop_columns("sketch"), "family"),
            self._send(store, sketches, "family"),
            self._send(store, proposals, "group"),
        )

    def _send(self, store: Store, table: pa.Table, by: str) -> Scattered:
        return scatter(store, table, spread(values(table[by]), self.partitions), self.partitions)

    def _unresolved(self, store: Store, declared: pa.ChunkedArray) -> pa.Array:
        parents, rows = pc.list_flatten(declared), values(pc.list_parent_indices(declared))
        resolved = gather(store, self.resolved, RESOLVED)
        found = set(zip(*resolved.to_pydict().values(), strict=True))
        asked = zip(nodes_of(self.block, rows).tolist(), parents.to_pylist(), strict=True)
        missing = np.array([reference not in found for reference in asked], bool)
        return nest(parents.filter(missing), rows[missing], len(declared))


def _by_row(replies: pa.Table, size: int) -> pa.Table:
    rows = row_of(values(replies["node"]))
    return pa.table({name: place(replies[name], rows, size) for name in replies.column_names})


def _smallest(table: pa.Table) -> pa.Table:
    """For each group, its smallest declared id and its smallest fingerprint."""
    grouped = table.filter(table["group"].is_valid()).group_by("group", use_threads=False)
    least = grouped.aggregate([("declared", "min"), ("fingerprint", "min")])
    return least.rename_columns({"declared_min": "declared", "fingerprint_min": "fingerprint"})


@dataclass(frozen=True)
class NameGroups(Task[Scattered]):
    proposals: Inbox
    blocks: int

    def run(self, store: Store) -> Scattered:
        proposals = gather(store, self.proposals)
        least = _smallest(proposals)
        names = pc.coalesce(least["declared"], least["fingerprint"])
        group_ids = names.take(pc.index_in(proposals["group"], least["group"]))
        replies = pa.table([proposals["group"], group_ids], schema=GROUP_NAMES)
        return scatter(store, replies, values(proposals["block"]), self.blocks)
