"""A release's mixture in the terms of other trainers. They have no phases, so these are merged."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from raycorpus.release.layout import ShardInfo

_MEGATRON_OPTIONS = {
    "train": "--train-data-path",
    "validation": "--valid-data-path",
    "test": "--test-data-path",
}


def source_shares(info: Mapping[str, Any]) -> dict[str, float]:
    """The share of training that each source has, for those that have one."""
    return {row["source"]: row["actual"] for row in info["mixture"]["sources"] if row["actual"]}


def megatron_arguments(info: Mapping[str, Any], root: str = "$RELEASE") -> str:
    """Shell text. Validation and test get no weights, so Megatron reads them as they are."""
    shards, shares = [ShardInfo(**shard) for shard in info["shards"]], source_shares(info)
    tokens: Counter[tuple[str, str]] = Counter()
    for shard in shards:
        tokens[shard.split, shard.source] += shard.tokens
    lines = []
    for split, option in _MEGATRON_OPTIONS.items():
        paths = []
        for shard in shards:
            if shard.split == split != "train":
                paths.append(f'  "{root}/{shard.prefix}"')
            elif shard.split == split and shard.source in shares:
                weight = shares[shard.source] * shard.tokens / tokens[split, shard.source]
                paths.append(f'  {weight:.6g} "{root}/{shard.prefix}"')
        lines += [option, *paths] if paths else []
    return " \\\n".join(lines)
