"""Counts what a release holds, and says what its user should know before training on it."""

from typing import Any

from raycorpus.release.input_warnings import quarantined_files, unchecked_limits
from raycorpus.release.layout import SPLITS
from raycorpus.release.sql import Database, rows

_DOMINANT_SHARE = 0.5
_NOTABLE_LOSS = 0.001


def count(db: Database) -> dict[str, Any]:
    """The `counts` of `release.json` that come from the ledger."""
    table = rows(
        db,
        """SELECT source, status, split, count(*) AS records, coalesce(sum(bytes), 0) AS bytes,
        coalesce(sum(tokens), 0) AS tokens FROM ledger GROUP BY ALL ORDER BY ALL""",
    )
    reasons = rows(
        db,
        """SELECT source, reason.rule AS rule, count(*) AS records
        FROM (SELECT source, unnest(reasons) AS reason FROM ledger) GROUP BY ALL ORDER BY ALL""",
    )
    languages = rows(
        db,
        """SELECT source, split, language, sum(tokens) AS tokens FROM ledger
        WHERE status = 'kept' GROUP BY ALL ORDER BY ALL""",
    )
    return {
        "kept": sum(row["records"] for row in table if row["status"] == "kept"),
        "tokens": sum(row["tokens"] for row in table),
        "by_source": table,
        "by_reason": reasons,
        "by_language": languages,
    }


def warnings(db: Database, info: dict[str, Any]) -> list[str]:
    """What is allowed but probably unwanted, each with what to do about it."""
    config, counts = info["config"], info["counts"]
    kept = [row for row in counts["by_source"] if row["status"] == "kept"]
    found = []
    for name in (source["name"] for source in config["sources"]):
        reasons = [row for row in counts["by_reason"] if row["source"] == name]
        if not any(row["source"] == name for row in counts["by_source"]):
            found.append(f"Source '{name}' has no records. Check its `path`.")
        elif not any(row["source"] == name for row in kept):
            rule = max(reasons, key=lambda row: row["records"])["rule"]
            found.append(
                f"Source '{name}' has no kept record; the commonest reason is {rule}. "
                "Check that rule, or remove the source."
            )
    found += [*quarantined_files(db, info), *unchecked_limits(db, info)]
    found += [
        f"The tokenizer drops, or turns into its unknown token, {share:.1%} of the text of source "
        f"'{name}'. A byte-level tokenizer, or one with byte fallback, loses none."
        for name, share in info["tokenizer_loss"].items()
        if share >= _NOTABLE_LOSS
    ]
    for split in SPLITS if kept else ():  # or else the sources' reasons say it all
        tokens = sum(row["tokens"] for row in kept if row["split"] == split)
        if config["split"][split] and not tokens:
            found.append(
                f"The {split} split is empty. Add data, or raise `split.{split}`. Records keep "
                "the split that they had in an earlier release unless `split.inherit` is null."
            )
        elif tokens and split != "train":
            found += _dominant_group(db, split, tokens)
    [orphans] = rows(
        db,
        """SELECT count(*) AS records, min(unresolved_parents[1]) AS example FROM ledger
        WHERE len(unresolved_parents) > 0 AND status <> 'quarantined'""",
    )
    if orphans["records"]:
        found.append(
            f"{orphans['records']} records name a parent that is in no source, such as "
            f"'{orphans['example']}'. Children of one parent still share a split; add the "
            "parents' source to link them to it. The ledger lists them in `unresolved_parents`."
        )
    return found


def _dominant_group(db: Database, split: str, tokens: int) -> list[str]:
    query = """SELECT min(id) AS id, sum(tokens) AS tokens FROM ledger
        WHERE status = 'kept' AND split = ? GROUP BY group_id ORDER BY 2 DESC, 1 LIMIT 1"""
    [largest] = rows(db, query, split)
    if (share := largest["tokens"] / tokens) <= _DOMINANT_SHARE:
        return []
    return [
        f"One group, that of {largest['id']}, holds {share:.0%} of the {split} tokens, so scores "
        f"there mostly measure it. Add data, raise `split.{split}`, or declare smaller groups."
    ]
