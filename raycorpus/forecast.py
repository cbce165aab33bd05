"""A dry run: what a build would compute, and why. It starts no Ray and publishes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from raycorpus import files, pipeline
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.engine.runner import WorkPendingError
from raycorpus.engine.store import digest_of
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import releases_in
from raycorpus.release.layout import MANIFEST, RUN, TOKENIZER
from raycorpus.sources.manifest import differences, read_manifest
from raycorpus.stages.footprint import estimate_disk
from raycorpus.stages.publish.draft import deny_summary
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
    stages = {name: {"computed": 0, "reused": cost.reused} for name, cost in runner.costs.items()}
    known: dict[str, Any] = dict(stages)
    if pending:
        stages[pending.stage]["computed"] = len(pending.tasks)
        later = list(stages)[list(stages).index(pending.stage) + 1 :]
        known |= {name: {"computed": None, "reused": None} for name in later}
    latest = max(releases_in(settings.releases_url), key=_started, default=None)
    inputs = [(file.path, file.size) for source in prepared.pinned.inputs for file in source]
    return {
        "dry_run": True,
        "release": unchanged,
        "stages": known,
        "inputs": sorted({task.about for task in pending.tasks} - {""}) if pending else [],
        "disk": asdict(estimate_disk(inputs, remote=files.is_remote(settings.cache_url))),
        "compared_with": latest.path if latest else None,
        "why": _why(latest, prepared) if pending else [],
    }


def _started(release: ReleaseFolder) -> tuple[str, int, str]:
    return files.read_json(release.url(RUN))["started"], len(release.path), release.path


def _why(latest: ReleaseFolder | None, prepared: pipeline.Prepared) -> list[str]:
    if latest is None:
        return ["the workspace has no release yet"]
    info, settings = latest.info, prepared.config.model_dump(mode="json")
    inputs = differences(read_manifest(latest.url(MANIFEST)), prepared.pinned.manifest)
    found = [f"inputs: {change}" for change in inputs[:_INPUTS_SHOWN]]
    found += [f"inputs: and {len(inputs) - _INPUTS_SHOWN} more"] * (len(inputs) > _INPUTS_SHOWN)
    found += _changed_keys(info["config"], settings, "")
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


def _changed_keys(before: Any, after: Any, key: str) -> Iterator[str]:
    before, after = (_by_name(value) for value in (before, after))
    if before == after:
        return
    if not all(isinstance(value, dict | None) for value in (before, after)):
        yield f"{key}: {_shown(before)} -> {_shown(after)}"
    elif key.count(".") == 1 and key.startswith("sources.") and None in (before, after):
        yield f"{key}: {'added' if before is None else 'removed'}"
    else:
        before, after = before or {}, after or {}
        for name in before | after:
            yield from _changed_keys(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))


def _by_name(value: Any) -> Any:
    named = (
        value
        and isinstance(value, list)
        and all(isinstance(v, dict) and "name" in v for v in value)
    )
    if named:
        return {item["name"]: item for item in value}
    return None if value == {} else value


def _shown(value: object) -> str:
    return "not set" if value is None else str(value)
