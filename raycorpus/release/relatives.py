"""The other members of a record's group, and the edges that lead from the record to each."""

from typing import Any

from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.sql import Database, add_view, rows

MOST_RELATIVES = 50

# In order of interest. What `id` is to `other`, then what `other` is to `id`.
_RELATIONS = {
    "duplicate": ("dropped in favour of", "kept in place of"),
    "parent": ("child of", "parent of"),
    "segment": ("segment of", "cut into"),
    "exact": ("exact copy of", "exact copy of"),
    "near": ("near copy of", "near copy of"),
    "excerpt": ("mostly contained in", "contains most of"),
    "declared_group": ("in the same declared group as", "in the same declared group as"),
    "missing_parent": ("has the same missing parent as", "has the same missing parent as"),
}

# The ledger keeps an edge on one end only, and none for a name that several records share. Those
# are joined to one of them, which is the explained record where it can be.
_EDGES = """CREATE TEMP TABLE edges AS
    WITH shared AS (
        SELECT id, 'declared_group' AS kind, declared_group AS name FROM members
        WHERE declared_group IS NOT NULL
        UNION ALL SELECT id, 'missing_parent', unnest(unresolved_parents) FROM members),
    centres AS (SELECT kind, name, if(bool_or(id = $1), $1, min(id)) AS other FROM shared
        GROUP BY kind, name),
    one_way AS (
        SELECT id, duplicate_of AS other, 'duplicate' AS kind, similarity, NULL::TEXT AS name
        FROM members WHERE duplicate_of IS NOT NULL
        UNION ALL SELECT child.id, link.id, if(link.kind = 'parent' AND is_segment
            AND parent.status = 'segmented', 'segment', link.kind), link.similarity, NULL
        FROM (SELECT id, segment_start IS NOT NULL AS is_segment, unnest(links) AS link
            FROM members) child JOIN members parent ON parent.id = link.id
        UNION ALL SELECT id, other, kind, NULL, name FROM shared JOIN centres USING (kind, name))
    SELECT *, 0 AS direction FROM one_way
    UNION ALL SELECT other, id, kind, similarity, name, 1 FROM one_way"""

_NEXT_STEP = """SELECT id, status, other AS joined_to, kind, edges.similarity, name, direction
    FROM edges JOIN members USING (id)
    WHERE list_contains($1, other) AND NOT list_contains($2, id)
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY list_position($3, kind), other, name) = 1
    ORDER BY list_position($3, kind), direction DESC, edges.similarity DESC, id LIMIT $4"""


def describe_group(db: Database, release: ReleaseFolder, record: dict[str, Any]) -> dict[str, Any]:
    """The `group` of a readable record, and its nearest `relatives`."""
    add_view(db, "ledger", release, release.ledger_files)
    db.execute(
        """CREATE TEMP TABLE members AS SELECT id, status, tokens, duplicate_of, similarity, links,
        declared_group, unresolved_parents, segment_start FROM ledger WHERE group_id = ?""",
        [record["group_id"]],
    )
    [size] = rows(
        db,
        """SELECT count(*) AS records, count(*) FILTER (status = 'kept') AS kept,
        coalesce(sum(tokens), 0) AS tokens FROM members""",
    )
    group = {"id": record["group_id"], "split_basis": record["split_basis"]} | size
    return {"group": group, "relatives": _walk(db, record["id"]) if size["records"] > 1 else []}


def _walk(db: Database, start: str) -> list[dict[str, Any]]:
    """Breadth first, so each relative is joined to the record or to a relative listed earlier."""
    db.execute(_EDGES, [start])
    found: list[dict[str, Any]] = []
    seen, frontier = [start], [start]
    while frontier and len(found) < MOST_RELATIVES:
        step = rows(db, _NEXT_STEP, frontier, seen, list(_RELATIONS), MOST_RELATIVES - len(found))
        for relative in step:
            relative["relation"] = _RELATIONS[relative["kind"]][relative.pop("direction")]
        frontier = [relative["id"] for relative in step]
        found, seen = found + step, seen + frontier
    # Holders of an id that very many records share are grouped, but have no edge in the ledger.
    rest = """SELECT id, status, NULL AS joined_to, 'group' AS kind, NULL AS similarity,
        NULL AS name, 'in the same group' AS relation FROM members
        WHERE NOT list_contains(?, id) ORDER BY id LIMIT ?"""
    return found + rows(db, rest, seen, MOST_RELATIVES - len(found))
