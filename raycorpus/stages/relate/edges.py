"""Edges between records, and union-find over them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import run_heads, run_starts, values
from raycorpus.kernels import Array, kernel


class Kind(IntEnum):
    """Copies, lineage and excerpts make a *family*, within which records are compared.

    The later kinds only put families into one group.
    """

    EXACT = 0
    NEAR = 1
    PARENT = 2  # from the child to its parent
    EXCERPT = 3  # to a text that holds most of it
    SIBLING = 4
    DECLARED = 5
    BOILERPLATE = 6  # to the longest of the many texts that hold most of it


EDGES = pa.schema(
    {"node": pa.int64(), "other": pa.int64(), "kind": pa.int8(), "similarity": pa.float32()}
)


def edges(nodes: Array, others: Array, kind: Kind, similarity: Array | float = np.nan) -> pa.Table:
    scores = np.broadcast_to(similarity, len(nodes)).astype(np.float32)
    columns = [
        nodes,
        others,
        np.full(len(nodes), kind, np.int8),
        pa.array(scores, from_pandas=True),
    ]
    return pa.table(columns, schema=EDGES)


def star(keys: Array, nodes: Array, kind: Kind, similarity: float = np.nan) -> pa.Table:
    """Joins the nodes that share a key to the first of them: linear, however many there are."""
    order = np.lexsort((nodes, keys))
    nodes, starts = nodes[order], run_starts(keys[order])
    return edges(nodes[~starts], nodes[run_heads(starts)][~starts], kind, similarity)


class Forest(NamedTuple):
    """`family` and `group` name each linked node's set by its smallest node."""

    nodes: Array
    family: Array
    group: Array
    edges: pa.Table  # the strongest that are enough to connect each set, and every parent edge


def span(all_edges: pa.Table) -> Forest:
    left, right, kind = (all_edges[name].to_numpy() for name in ("node", "other", "kind"))
    order = np.lexsort((right, left, -values(all_edges["similarity"]), kind))
    # Sorted in place: `np.unique` would need several times the memory.
    nodes = np.concatenate([left, right])
    nodes.sort()
    nodes = nodes[run_starts(nodes)]
    left = np.searchsorted(nodes, left)[order]
    right = np.searchsorted(nodes, right)[order]
    kind = kind[order]
    roots = np.arange(len(nodes))
    close = int(np.searchsorted(kind, Kind.EXCERPT, "right"))
    joined = _unite(roots, left[:close], right[:close])
    family = nodes[roots]
    joined = np.concatenate([joined, _unite(roots, left[close:], right[close:])])
    return Forest(
        nodes, family, nodes[roots], all_edges.take(order[joined | (kind == Kind.PARENT)])
    )


@kernel
def _unite(roots: Array, left: Array, right: Array) -> Array:
    """Marks the edges that joined two sets, and leaves each node pointing at its root."""
    joined = np.zeros(len(left), np.bool_)
    for edge in range(len(left)):
        a, b = _root(roots, left[edge]), _root(roots, right[edge])
        roots[max(a, b)] = min(a, b)
        joined[edge] = a != b
    for node in range(len(roots)):
        roots[node] = roots[roots[node]]
    return joined


@kernel
def _root(roots: Array, node: int) -> int:
    while roots[node] != node:
        roots[node] = roots[roots[node]]
        node = roots[node]
    return node
