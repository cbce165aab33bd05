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
from raycorpus.stages.deny.denylist import DenyList, has_changed
from raycorpus.stages.deny.stage import deny
from raycorpus.stages.deny.witness import deny_list_of
from raycorpus.stages.encode.stage import encode
from raycorpus.stages.encode.tokenizer import Vocabulary, given_tokenizer
from raycorpus.stages.measure.stage import measure, measured_columns
from raycorpus.stages.passages.stage import remove_passages
from raycorpus.stages.pin import Pinned, pin
from raycorpus.stages.publish.draft import draft_info
from raycorpus.stages.publish.naming import remember_names
from raycorpus.stages.publish.run_record import (
    Place,
    keep_later_run,
    locate_results,
    locate_texts,
    run_record,
)
from raycorpus.stages.publish.split_info import split_info
from raycorpus.stages.publish.stage import publish
from raycorpus.stages.publish.training import check_training, plan_training
from raycorpus.stages.publish.unchanged import recipe_of, repeated_release
from raycorpus.stages.read import read
from raycorpus.stages.relate.stage import relate
from raycorpus.stages.split.earlier import earlier_releases
from raycorpus.stages.split.past import recall_past
from raycorpus.stages.split.stage import history_files, split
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
    earlier: list[ReleaseFolder]
    started: float


class _OutdatedError(Exception):
    """The build must start again. Nearly all its work is cached."""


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
        repairs = 0
        while repairs < _REPAIRS:
            try:
                return run_stages(runner, prepare(settings, release))
            except DamagedBlobError:
                runner.discard_damaged()
                repairs += 1
            except _OutdatedError:
                continue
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
    denied, earlier = deny_list_of(config), earlier_releases(config)
    pinned = pin(config, write=write)
    check_evaluations(config, pinned)
    vocabulary = given_tokenizer(config, pinned.manifest.tokenizer)
    return Prepared(config, name, pinned, vocabulary, denied, earlier, started)


def run_stages(runner: Runner, given: Prepared) -> Built:
    config, manifest = given.config, given.pinned.manifest

    as_read = read(runner, config, given.pinned.inputs)
    blocks = remove_passages(runner, config, as_read)
    measured = measure(runner, config, given.pinned, blocks)
    recipe = recipe_of(config, manifest, given.denied, given.vocabulary, as_read, measured)
    if repeated := repeated_release(config, given.name, given.earlier, recipe):
        _check_current(given)
        return _built(runner, given, repeated, False, locate_texts(config, as_read, measured))

    past = recall_past(runner, config, measured, given.earlier)
    related = relate(runner, config, as_read, measured, past.absent)
    splits = split(runner, config, measured, related, past)
    denials = deny(runner, config, given.denied, given.pinned, as_read, blocks, related.relations)
    measured = cap_children(runner, config, measured, related, splits, denials)
    decided = decide(runner, config, measured, related, splits, denials)
    history = history_files(runner, measured, past, [one.kept for one in decided])
    encoded = encode(runner, config, measured, decided, given.vocabulary)

    indexes, training = plan_training(runner, config, encoded)
    encoded = replace(encoded, files=encoded.files | indexes | history)
    draft = draft_info(runner, config, manifest, given.denied, blocks, encoded) | training
    draft |= {"recipe": recipe} | split_info(
        config, draft["identity"], given.earlier, past, decided
    )
    located = locate_results(locate_texts(config, as_read, measured), denials, decided, encoded)
    describe_run = partial(run_record, runner, config, manifest, located, given.started)
    target, check = (config.releases_url, given.name), partial(_check_current, given)
    url, is_new = publish(runner, *target, encoded.files, draft, manifest, describe_run, check)
    return _built(runner, given, url, is_new, located)


def _check_current(given: Prepared) -> None:
    """A takedown, or another build's release, may have come while this one ran."""
    then, now = (
        [r.info["identity"] for r in own] for own in (given.earlier, earlier_releases(given.config))
    )
    if then != now or has_changed(given.denied):
        raise _OutdatedError


def _built(runner: Runner, given: Prepared, url: str, is_new: bool, located: list[Place]) -> Built:
    built = Built(url, is_new, {stage: asdict(cost) for stage, cost in runner.costs.items()})
    if not (is_new or runner.dry_run):
        run = run_record(runner, given.config, given.pinned.manifest, located, given.started)
        keep_later_run(runner.store.root, built, run)
        remember_names(given.config.releases_url)
    return built
