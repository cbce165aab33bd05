"""What a release is made of, before and after its records were judged."""

from collections import Counter
from typing import Any

from raycorpus.release.diff.totals import sum_by
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS, STATUSES
from raycorpus.release.rules import edit_counts
from raycorpus.release.sql import Database, quoted, rows

_LARGEST_GROUPS = 10
_MOST_LABELS = 10
_MOST_LICENCES = 50
_LENGTHS = ("under 10", "10 to 99", "100 to 999", "1k to 10k", "10k to 100k", "100k or more")


def accounts(release: ReleaseFolder) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """For each source and for all: records by status and by reason, and tokens by split."""
    counts = release.info["counts"]

    def account(name: str, sources: Any) -> dict[str, Any]:
        own = [row for row in counts["by_source"] if row["source"] in sources]
        kept = [row for row in own if row["status"] == "kept"]
        reasons = (row for row in counts["by_reason"] if row["source"] in sources)
        return {
            "name": name,
            "rows": sum(row["records"] for row in own),
            "records": dict.fromkeys(STATUSES, 0) | sum_by(own, "status", "records"),
            "bytes": dict.fromkeys(STATUSES, 0) | sum_by(own, "status", "bytes"),
            "documents": dict.fromkeys(SPLITS, 0) | sum_by(kept, "split", "records"),
            "tokens": dict.fromkeys(SPLITS, 0) | sum_by(kept, "split", "tokens"),
            "all_tokens": sum(row["tokens"] for row in kept),
            "reasons": sum_by(reasons, "rule", "records").most_common(),
        }

    return [account(name, {name}) for name in release.sources], account("all", release.sources)


def before_and_after(db: Database) -> dict[str, list[dict[str, Any]]]:
    """Readable and kept records by language, domain and length. Pieces stand for a cut document."""
    cells = rows(
        db,
        f"""SELECT coalesce(language, 'unknown') AS language, coalesce(domain, 'none') AS domain,
        least(length(chars::TEXT), {len(_LENGTHS)}) - 1 AS length, count(*) AS before,
        count(*) FILTER (status = 'kept') AS after, coalesce(sum(tokens), 0) AS tokens
        FROM ledger WHERE status NOT IN ('quarantined', 'segmented') GROUP BY ALL ORDER BY ALL""",
    )
    tables = {}
    for key in ("language", "domain", "length"):
        sums = {amount: sum_by(cells, key, amount) for amount in ("before", "after", "tokens")}
        names = [name for name, _ in sums["before"].most_common()]
        labels = {name: [name] for name in names[:_MOST_LABELS]}
        if key == "length":
            labels = {_LENGTHS[place]: [place] for place in sorted(names)}
        elif rest := names[_MOST_LABELS:]:
            labels[f"{len(rest)} more"] = rest
        tables[key] = [
            {"name": label} | {amount: sum(own[n] for n in members) for amount, own in sums.items()}
            for label, members in labels.items()
        ]
    return tables


def groups(db: Database) -> tuple[list[dict[str, Any]], Counter[tuple[str, str]]]:
    """The largest groups, and how many groups have kept records in each source and split."""
    db.execute(
        """CREATE TEMP TABLE parts AS SELECT hash(group_id) AS name, source, split,
        count(*) AS records, bool_or(status = 'kept') AS has_kept
        FROM ledger WHERE group_id IS NOT NULL GROUP BY ALL"""
    )
    largest = rows(
        db,
        f"""SELECT group_id, split, count(*) AS records, count(*) FILTER (status = 'kept') AS kept,
        coalesce(sum(tokens), 0) AS tokens, list_sort(list(DISTINCT source)) AS sources,
        coalesce(min(id) FILTER (status = 'kept'), min(id)) AS example
        FROM ledger WHERE hash(group_id) IN (SELECT name FROM parts GROUP BY 1
            HAVING sum(records) > 1 ORDER BY sum(records) DESC, name LIMIT {_LARGEST_GROUPS})
        GROUP BY ALL ORDER BY records DESC, group_id""",
    )
    query = "SELECT source, split, count(*) FROM parts WHERE has_kept GROUP BY ALL"
    covered = Counter({(source, split): n for source, split, n in db.execute(query).fetchall()})
    return largest, covered


def edits(db: Database, release: ReleaseFolder) -> list[dict[str, Any]]:
    """Each kind of edit that cleaning made: in how many records, and how often."""
    names = edit_counts(db, "ledger", release)
    sums = [f"[count(*) FILTER ({quoted(name)} > 0), sum({quoted(name)})]" for name in names]
    [found] = db.execute(f"SELECT {', '.join(sums)} FROM ledger").fetchall()
    return [
        {"name": name, "records": records, "total": total}
        for name, (records, total) in zip(names, found, strict=True)
        if records
    ]


def licences(db: Database) -> list[dict[str, Any]]:
    """Kept records by licence, which a record may bring with it, for the commonest licences."""
    return rows(
        db,
        f"""SELECT license, count(*) AS records, sum(tokens) AS tokens,
        list_sort(list(DISTINCT source)) AS sources, count(*) OVER () AS kinds
        FROM ledger WHERE status = 'kept' GROUP BY 1
        ORDER BY tokens DESC, license LIMIT {_MOST_LICENCES}""",
    )
