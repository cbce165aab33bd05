"""The whole build: pin, read, measure, relate, decide, encode, publish."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.config.section import check_name
from raycorpus.engine.runner import Progress, Runner, StageCost
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.release.release import Release
from raycorpus.stages.decide.limits import check_rules
from raycorpus.stages.decide.stage import decide
from raycorpus.stages.encode.stage import encode
from raycorpus.stages.encode.tokenizer import given_tokenizer
from raycorpus.stages.measure.stage import measure, measured_columns
from raycorpus.stages.passages.stage import remove_passages
from raycorpus.stages.pin import pin
from raycorpus.stages.publish.stage import publish
from raycorpus.stages.publish.training import check_training
from raycorpus.stages.read import read
from raycorpus.stages.relate.stage import relate

STAGES = ("read", "measure", "relate", "decide", "encode", "publish")
_REPAIRS = 10


class Built(Release):
    """A release, with what this call did to get it."""

    def __init__(self, path: str, is_new: bool, stages: dict[str, dict[str, Any]]) -> None:
        super().__init__(path)
        self.is_new, self.stages = is_new, stages


def build(
    config: ConfigLike,
    *,
    release: str | None = None,
    workers: int | None = None,
    overrides: Sequence[str] = (),
    progress: Progress | None = None,
) -> Built:
    """Builds `WORKSPACE/releases/NAME`, reusing whatever the workspace has cached.

    `config` is a YAML file or a mapping, and each override is `a.b=VALUE`.
    """
    settings = load_config(config, overrides)
    if release is not None:
        check_name("--release", release)
    costs = {stage: StageCost() for stage in STAGES}
    runner = Runner(
        Store(settings.cache_url), workers, progress, costs=costs, resources=settings.resources
    )
    with closing(runner):
        for _ in range(_REPAIRS):
            try:
                return _run(runner, settings, release)
            except DamagedBlobError:
                runner.discard_damaged()
        return _run(runner, settings, release)


def _run(runner: Runner, config: Config, name: str | None) -> Built:
    started = time.time()
    check_rules(config, measured_columns(config))
    check_training(config)
    pinned = pin(config)
    vocabulary = given_tokenizer(config, pinned.manifest.tokenizer)

    blocks = read(runner, config, pinned.inputs)
    blocks = remove_passages(runner, config, blocks)
    measured = measure(runner, config, pinned, blocks)
    related = relate(runner, config, measured)
    decided = decide(runner, config, measured, related)
    encoded = encode(runner, config, measured, decided, vocabulary)

    def describe_run() -> dict[str, Any]:
        return {
            "started": datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
            "seconds": time.time() - started,
            "workers": runner.workers or runner.cpus,
            "stages": {stage: asdict(cost) for stage, cost in runner.costs.items()},
            "workspace": config.locate(config.workspace),
            "roots": {n: config.locate(s.root) for n, s in pinned.manifest.sources.items()},
            "tasks": sorted(runner.keys),
        }

    url, is_new = publish(runner, config, pinned.manifest, blocks, encoded, name, describe_run)
    return Built(url, is_new, describe_run()["stages"])
