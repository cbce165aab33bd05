"""How the kept tokens moved, from the counts that each release carries."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS


def sum_by(rows: Iterable[dict[str, Any]], key: str, amount: str) -> Counter[Any]:
    sums: Counter[Any] = Counter()
    for row in rows:
        sums[row[key]] += row[amount]
    return sums


def token_changes(old: ReleaseFolder, new: ReleaseFolder) -> dict[str, Any]:
    """Tokens before and after: in `total`, and by source, language and split."""
    changes: dict[str, Any] = {"total": _change(*(r.info["counts"]["tokens"] for r in (old, new)))}
    orders: dict[str, Any] = {"source": old.sources | new.sources, "language": (), "split": SPLITS}
    for key, order in orders.items():
        was, now = (sum_by(r.info["counts"]["by_language"], key, "tokens") for r in (old, new))
        names = order or [name for name, _ in (was + now).most_common()]
        changes[f"by_{key}"] = [{key: name} | _change(was[name], now[name]) for name in names]
    # Records and bytes do not depend on the tokenizer, so they compare across any two.
    for amount in ("records", "bytes"):
        was, now = (sum_by(_kept(release), "source", amount) for release in (old, new))
        for row in changes["by_source"]:
            row[f"kept_{amount}"] = _change(was[row["source"]], now[row["source"]])
    return changes


def _kept(release: ReleaseFolder) -> list[dict[str, Any]]:
    return [row for row in release.info["counts"]["by_source"] if row["status"] == "kept"]


def _change(before: int, after: int) -> dict[str, Any]:
    return {"before": before, "after": after, "change": after - before}
