"""Decides within families: what contamination and denial reach, and which copy is kept.

Grouping is transitive but deletion is not: a record is dropped only in favour of a kept record
that it is itself similar to.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, run_starts, to_matrix, values
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter
from raycorpus.engine.store import Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array, frozen
from raycorpus.release.layout import LINK
from raycorpus.stages.blocks import block_of
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF, REASONS, SPREADING, reasons
from raycorpus.stages.relate.edges import Kind
from raycorpus.text.fingerprint import BLANK
from raycorpus.text.similarity import find_originals

DUPLICATES = pa.schema(
    {
        "node": pa.int64(),
        "duplicate_of": pa.string(),
        "similarity": pa.float64(),
        "exact": pa.bool_(),
    }
)
LINKS = pa.schema([("node", pa.int64()), *LINK])
_PRIORITY = [
    ("family", "ascending"),
    ("source", "ascending"),
    ("chars", "descending"),
    ("id", "ascending"),
]


class Members:
    """The records of some families, each family in order of priority."""

    def __init__(self, table: pa.Table, sketches: pa.Table, threshold: float) -> None:
        self.table = table.sort_by(_PRIORITY)
        self.nodes, self.ids = values(self.table["node"]), self.table["id"]
        self.threshold = threshold
        blank = values(pc.equal(self.table["fingerprint"], BLANK))
        self.text = np.where(blank, -1 - np.arange(len(blank)), codes(self.table["fingerprint"]))
        self._sketches = to_matrix(sketches["sketch"], np.uint16)
        self._sketch = values(pc.index_in(self.table["sketch_hash"], sketches["sketch_hash"]))

    def positions(self, nodes: pa.ChunkedArray) -> Array:
        return values(pc.index_in(nodes, self.table["node"]))

    def originals(self, rows: Array, given: Array | None = None) -> tuple[Array, Array]:
        """For each of `rows`, the one among them that it copies (or -1), and how similar it is.

        Originals are those that `given` marks, or else every row that is not itself a copy.
        """
        family = values(self.table["family"])
        if given is not None:
            rows = rows[np.lexsort((~given[rows], family[rows]))]
        _, first, text = np.unique(self.text[rows], return_index=True, return_inverse=True)
        head = rows[first][text]  # exact copies collapse first, however many they are
        heads = rows[np.sort(first)]
        heads = heads[values(self.table["sketch_hash"])[heads] != 0]
        found, scores = find_originals(
            frozen(self._sketches[self._sketch[heads]]),
            values(self.table["numbers"])[heads],
            values(self.table["short"])[heads],
            np.append(np.flatnonzero(run_starts(family[heads])), len(heads)),
            self.threshold,
            None if given is None else given[heads],
        )
        original, similarity = np.full(len(family), -1), np.ones(len(family))
        near = found >= 0
        original[heads[near]], similarity[heads[near]] = heads[found[near]], scores[near]
        is_original = original[head] < 0 if given is None else given[head]
        original[rows] = np.where(is_original & (head != rows), head, original[head])
        similarity[rows] = similarity[head]
        return original, similarity


@dataclass(frozen=True)
class Verdicts:
    """Each goes to its record's block."""

    reasons: Scattered
    duplicates: Scattered
    links: Scattered


@dataclass(frozen=True)
class DecideFamilies(Task[Verdicts]):
    members: Inbox
    sketches: Inbox
    edges: Inbox
    outcomes: Inbox
    threshold: float
    blocks: int

    def run(self, store: Store) -> Verdicts:
        members = Members(gather(store, self.members), gather(store, self.sketches), self.threshold)
        outcomes = gather(store, self.outcomes)
        outcomes = outcomes.take(np.argsort(members.positions(outcomes["node"])))
        edges = gather(store, self.edges)
        lineage = edges.filter(values(edges["kind"]) == Kind.PARENT)
        reached = [_reach(members, lineage, rule, outcomes) for rule in SPREADING]
        spread = pa.concat_tables(
            [REASONS.empty_table(), *(t for tables in reached for t in tables)]
        )
        passed = values(outcomes["passed"]) & ~np.isin(members.nodes, values(spread["at"]))
        original, similarity = members.originals(np.flatnonzero(passed))
        copies = np.flatnonzero(original >= 0)
        kept = original[copies]
        exact = members.text[copies] == members.text[kept]
        duplicates = [members.nodes[copies], members.ids.take(kept), similarity[copies], exact]
        kinds = pa.array([kind.name.lower() for kind in Kind]).take(edges["kind"])
        others = members.ids.take(members.positions(edges["other"]))
        links = [edges["node"], others, kinds, edges["similarity"].cast(pa.float64())]
        tables = (spread, pa.table(duplicates, schema=DUPLICATES), pa.table(links, schema=LINKS))
        return Verdicts(*(scatter(store, t, block_of(values(t[0])), self.blocks) for t in tables))


def _reach(members: Members, lineage: pa.Table, rule: str, outcomes: pa.Table) -> list[pa.Table]:
    """Reasons for the copies and descendants of struck records. A copy's own copies are spared."""
    struck, known_copies = values(outcomes[rule]), values(outcomes[f"{rule} copy"])
    if not (struck | known_copies).any():
        return []
    children = defaultdict(list)
    pairs = zip(
        members.positions(lineage["other"]), members.positions(lineage["node"]), strict=True
    )
    for parent, child in pairs:
        children[parent].append(child)
    family, found = values(members.table["family"]), []
    reached, carriers = struck | known_copies, struck.copy()
    fresh = np.flatnonzero(reached)

    def record(rows: Array, relation: str, relatives: Array) -> None:
        detail = pc.binary_join_element_wise(relation, members.ids.take(relatives), "")
        found.append(reasons(members.nodes[rows], rule, detail=detail))
        reached[rows] = True

    while len(fresh):
        original, _ = members.originals(np.flatnonzero(np.isin(family, family[fresh])), carriers)
        copies = np.flatnonzero((original >= 0) & ~reached)
        record(copies, COPY_OF, original[copies])
        pending, parent_of = [*fresh, *copies], {}
        for parent in pending:
            for child in children[parent]:
                if not carriers[child]:
                    carriers[child], parent_of[child] = True, parent
                    pending.append(child)
        fresh, parents = (np.array(list(c), np.int64) for c in (parent_of, parent_of.values()))
        record(fresh[~reached[fresh]], DESCENDANT_OF, parents[~reached[fresh]])
    return found
