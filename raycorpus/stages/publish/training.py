"""Adds the packing and the mixture to a release. Both are indexes over the stored tokens."""

from dataclasses import dataclass
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release import megatron
from raycorpus.stages.encode.shards import ReleaseFile, release_file
from raycorpus.stages.encode.stage import Encoded
from raycorpus.training import summary
from raycorpus.training.mixture import Domains, check_mixture
from raycorpus.training.packing import Cutting, Extent, index_path, pack


@dataclass(frozen=True)
class PackShard(Task[tuple[ReleaseFile, Extent]]):
    idx: Blob
    cutting: Cutting

    def run(self, store: Store) -> tuple[ReleaseFile, Extent]:
        index, extent = pack(megatron.document_lengths(store.get(self.idx)), self.cutting)
        return release_file(store, index), extent


def check_training(config: Config) -> None:
    """Refuses what cannot work whatever the data, before any work is done."""
    check_mixture(config.mixture, _domains(config))


def plan_training(
    runner: Runner, config: Config, encoded: Encoded
) -> tuple[dict[str, ReleaseFile], dict[str, Any]]:
    """More files for the release, by path, and more entries for `release.json`."""
    cutting, indexes = Cutting.of(config.packing), {}
    extents = {shard: Extent(shard.tokens, shard.tokens) for shard in encoded.shards}
    if cutting.needs_index:
        tasks = [PackShard(encoded.files[s.idx].blob, cutting, about=s.idx) for s in encoded.shards]
        for shard, packed in zip(encoded.shards, runner.run("publish", tasks), strict=True):
            indexes[index_path(shard)], extents[shard] = packed
    return indexes, summary.summarize(extents, config.packing, config.mixture, _domains(config))


def describe_training(info: dict[str, Any]) -> dict[str, Any]:
    """More entries for `release.json` that need its finished counts."""
    languages = summary.language_shares(info)
    return {
        "mixture": info["mixture"] | {"languages": languages},
        "warnings": info["warnings"] + summary.warnings(info, languages),
    }


def _domains(config: Config) -> Domains:
    return {source.name: source.domain for source in config.sources}
