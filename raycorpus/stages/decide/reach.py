"""What contamination and denial reach within a family."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.release.layout import DENIED
from raycorpus.stages.decide.members import Members
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF, reasons


def reach(members: Members, lineage: pa.Table, rule: str, outcomes: pa.Table) -> list[pa.Table]:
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
    document = values(outcomes["document"])
    is_segment = document != members.nodes
    is_cut = np.isin(members.nodes, document[is_segment])

    def record(rows: Array, relation: str, relatives: Array) -> None:
        detail = pc.binary_join_element_wise(relation, members.ids.take(relatives), "")
        found.append(reasons(members.nodes[rows], rule, detail=detail))
        reached[rows] = True

    while len(fresh):
        rows = np.flatnonzero(np.isin(family, family[fresh]))
        original, _ = members.originals(rows, carriers, loosely=rule == DENIED)
        if rule == DENIED:
            # A document can be near its own largest segment, whose denial must spare the others.
            original[is_cut & is_segment[original]] = -1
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
