"""The whole build: pin, read, measure, relate, decide, encode, publish."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.config.section import check_name
from raycorpus.engine.runner import Progress, Runner, StageCost
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.release import Release
from raycorpus.stages.decide.limits import check_rules
from raycorpus.stages.decide.stage import decide
from raycorpus.stages.decontaminate.evaluations import check_evaluations
from raycorpus.stages.deny.denylist import DenyList
from raycorpus.stages.deny.stage import deny
from raycorpus.stages.deny.witness import deny_list_of
from raycorpus.stages.encode.stage import encode
from raycorpus.stages.encode.tokenizer import Vocabulary, given_tokenizer
from raycorpus.stages.measure.stage import measure, measured_columns
from raycorpus.stages.passages.stage import remove_passages
from raycorpus.stages.pin import Pinned, pin
from raycorpus.stages.publish.draft import draft_info
from raycorpus.stages.publish.run_record import locate_blocks, run_record
from raycorpus.stages.publish.stage import publish
from raycorpus.stages.publish.training import check_training, plan_training
from raycorpus.stages.read import read
from raycorpus.stages.relate.stage import relate
from raycorpus.stages.synthetic.cap import cap_children

STAGES = ("read", "measure", "relate", "decide", "encode", "publish")
_REPAIRS = 10


@dataclass(frozen=True)
class Prepared:
    """All that is read and checked before any work starts."""

    config: Config
    name: str | None
    pinned: Pinned
    vocabulary: Vocabulary | None
    denied: DenyList
    earlier: ReleaseFolder | None
    started: float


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
    with closing(new_runner(settings, workers, progress)) as runner:
        for _ in range(_REPAIRS):
            try:
                return run_stages(runner, prepare(settings, release))
            except DamagedBlobError:
                runner.discard_damaged()
    raise UserError(
        f"Files in {settings.cache_url} keep vanishing or changing. Check that storage."
    )


def new_runner(
    config: Config,
    workers: int | None = None,
    progress: Progress | None = None,
    dry_run: bool = False,
) -> Runner:
    costs = {stage: StageCost() for stage in STAGES}
    return Runner(
        Store(config.cache_url), workers, progress, dry_run, config.resources, costs=costs
    )


def prepare(config: Config, name: str | None, write: bool = True) -> Prepared:
    started = time.time()
    if name is not None:
        check_name("--release", name)
    check_rules(config, measured_columns(config))
    check_training(config)
    denied, inherit = deny_list_of(config), config.split.inherit
    earlier = ReleaseFolder(config.locate_release(inherit)) if inherit else None
    pinned = pin(config, write=write)
    check_evaluations(config, pinned)
    vocabulary = given_tokenizer(config, pinned.manifest.tokenizer)
    return Prepared(config, name, pinned, vocabulary, denied, earlier, started)


def run_stages(runner: Runner, given: Prepared) -> Built:
    config, manifest = given.config, given.pinned.manifest

    as_read = read(runner, config, given.pinned.inputs)
    blocks = remove_passages(runner, config, as_read)
    measured = measure(runner, config, given.pinned, blocks)
    related = relate(runner, config, measured, given.earlier)
    denials = deny(runner, config, given.denied, as_read, related.relations)
    measured = cap_children(runner, config, measured, related, denials)
    decided = decide(runner, config, measured, related, denials)
    encoded = encode(runner, config, measured, decided, given.vocabulary)

    indexes, training = plan_training(runner, config, encoded)
    encoded = replace(encoded, files=encoded.files | indexes)
    draft = draft_info(runner, config, manifest, given.denied, blocks, encoded) | training
    located = locate_blocks(config, as_read, measured, denials, decided, encoded)
    describe_run = partial(run_record, runner, config, manifest, located, given.started)
    url, is_new = publish(
        runner, config.releases_url, given.name, encoded.files, draft, manifest, describe_run
    )
    return Built(url, is_new, {stage: asdict(cost) for stage, cost in runner.costs.items()})
