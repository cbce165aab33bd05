"""A dry run: what a build would compute, and why. It starts no Ray and publishes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from raycorpus import files, pipeline
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.engine.runner import Runner, WorkPendingError
from raycorpus.engine.store import digest_of
from raycorpus.release.diff.defaults import with_present_defaults
from raycorpus.release.diff.leaves import changed_leaves
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import latest_of, releases_in
from raycorpus.release.layout import MANIFEST, TOKENIZER
from raycorpus.sources.manifest import differences, read_manifest
from raycorpus.stages.deny.denylist import deny_summary
from raycorpus.stages.footprint import estimate_disk
from raycorpus.versions import code_version, library_version

_INPUTS_SHOWN = 20


def forecast(
    config: ConfigLike, *, release: str | None = None, overrides: Sequence[str] = ()
) -> dict[str, Any]:
    """`stages` is exact up to the first wave that has work to do. What follows it depends on that
    work's results, so its counts are null. `release` is set only if nothing would be built.
    """
    settings = load_config(config, overrides)
    runner = pipeline.new_runner(settings, dry_run=True)
    prepared = pipeline.prepare(settings, release, write=False)
    unchanged, pending = None, None
    try:
        unchanged = pipeline.run_stages(runner, prepared).path
    except WorkPendingError as error:
        pending = error
    latest = latest_of(releases_in(settings.releases_url))
    sizes = [{file.url: file.size for file in own} for own in prepared.pinned.inputs]
    disk = estimate_disk(
        zip(settings.sources, sizes, strict=True), remote=files.is_remote(settings.cache_url)
    )
    return {
        "dry_run": True,
        "release": unchanged,
        "stages": dict(_stages(runner, pending)),
        "inputs": sorted({task.about for task in pending.tasks} - {""}) if pending else [],
        "disk": asdict(disk),
        "compared_with": latest.path if latest else None,
        "why": _why(latest, prepared) if pending else [],
    }


def _stages(
    runner: Runner, pending: WorkPendingError | None
) -> Iterator[tuple[str, dict[str, int | None]]]:
    is_later = False
    for name, cost in runner.costs.items():
        if pending and name == pending.stage:
            is_later = True
            yield name, {"computed": len(pending.tasks), "reused": cost.reused}
        elif is_later or (pending and name not in runner.modules):
            yield name, {"computed": None, "reused": None}
        else:
            yield name, {"computed": 0, "reused": cost.reused}


def _why(latest: ReleaseFolder | None, prepared: pipeline.Prepared) -> list[str]:
    if latest is None:
        return ["the workspace has no release yet"]
    info, settings = latest.info, prepared.config.model_dump(mode="json")
    inputs = differences(read_manifest(latest.url(MANIFEST)), prepared.pinned.manifest)
    found = [f"inputs: {change}" for change in inputs[:_INPUTS_SHOWN]]
    if len(inputs) > _INPUTS_SHOWN:
        found.append(f"inputs: and {len(inputs) - _INPUTS_SHOWN} more")
    found += _changed_settings(with_present_defaults(latest), settings)
    if (now := deny_summary(prepared.denied)) != info["deny"]:
        found.append(
            f"deny: the list had {info['deny']['entries']} entries and has {now['entries']}"
        )
    given = prepared.vocabulary
    if given and digest_of(files.read(latest.url(TOKENIZER))) != given.file.digest:
        found.append("tokenizer: its file differs")
    for library, version in info["versions"].items():
        if library != "raycorpus" and library_version(library) != version:
            found.append(f"code: {library} was {version} and is {library_version(library)}")
    if edited := [
        module for module, version in info["code"].items() if code_version(module) != version
    ]:
        found.append(f"code: {', '.join(edited)} changed")
    return found or ["a word list, model or function changed, or the cache no longer has this work"]


def _changed_settings(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    old, new = ([source["name"] for source in side["sources"]] for side in (before, after))
    yield from (f"sources.{name}: added" for name in new if name not in old)
    yield from (f"sources.{name}: removed" for name in old if name not in new)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "sources: their order changed"
    for keys, was, now in changed_leaves(before, after):
        if keys[0] != "sources" or (keys[1] in old and keys[1] in new):
            yield f"{'.'.join(keys)}: {_shown(was)} -> {_shown(now)}"


def _shown(value: object) -> str:
    return "not set" if value is None else str(value)
