"""Decides within families: what contamination and denial reach, and which copy is kept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.dedup import Dedup
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter
from raycorpus.engine.store import Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import LINK
from raycorpus.stages.blocks import block_of
from raycorpus.stages.decide.duplicates import duplicates
from raycorpus.stages.decide.members import Members
from raycorpus.stages.decide.reach import reach
from raycorpus.stages.decide.reasons import REASONS, SPREADING
from raycorpus.stages.relate.edges import EDGES, Kind

LINKS = pa.schema([("node", pa.int64()), *LINK])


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
    dedup: Dedup
    blocks: int

    def run(self, store: Store) -> Verdicts:
        table, outcomes = gather(store, self.members), gather(store, self.outcomes)
        own = pc.index_in(table["node"], outcomes["node"])
        table = table.append_column("seniority", outcomes["seniority"].take(own))
        members = Members(table, gather(store, self.sketches), self.dedup)
        outcomes = outcomes.take(np.argsort(members.positions(outcomes["node"])))
        edges = gather(store, self.edges, EDGES)
        lineage = edges.filter(values(edges["kind"]) == Kind.PARENT)
        reached = (table for rule in SPREADING for table in reach(members, lineage, rule, outcomes))
        spread = pa.concat_tables([REASONS.empty_table(), *reached])
        passed = values(outcomes["passed"]) & ~np.isin(members.nodes, values(spread["at"]))
        # A piece whose document is in another family is judged by itself.
        document = pc.index_in(outcomes["document"], members.table["node"])
        document = values(pc.coalesce(document, pa.array(np.arange(len(passed), dtype=np.int32))))
        tables = (spread, duplicates(members, passed, document), _links(members, edges))
        return Verdicts(*(scatter(store, t, block_of(values(t[0])), self.blocks) for t in tables))


def _links(members: Members, edges: pa.Table) -> pa.Table:
    others = members.ids.take(members.positions(edges["other"]))
    kinds = pa.array([kind.name.lower() for kind in Kind]).take(edges["kind"])
    columns = [edges["node"], others, kinds, edges["similarity"].cast(pa.float64())]
    return pa.table(columns, schema=LINKS)
