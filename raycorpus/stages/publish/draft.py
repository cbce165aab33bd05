"""The parts of `release.json` that are known before its files are in place."""

from dataclasses import asdict
from typing import Any

from raycorpus import __version__
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.task import content_key, to_plain
from raycorpus.plugins import names_in
from raycorpus.release.layout import FORMAT_VERSION
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.blocks import Block
from raycorpus.stages.cleaning import cleaning_columns
from raycorpus.stages.decide.limits import rules_for
from raycorpus.stages.deny.denylist import DenyList, deny_summary
from raycorpus.stages.encode.stage import Encoded
from raycorpus.stages.measure.stage import measured_columns
from raycorpus.stages.passages.stage import passage_columns
from raycorpus.versions import code_version, ingredients

# Where things are kept and run, which is no part of what a release holds.
_PLACES: dict[str, Any] = {
    **dict.fromkeys(("resources", "workspace", "manifest", "deny"), True),
    "sources": {"__all__": {"path"}},
    "decontaminate": {"__all__": {"path"}},
    "tokenizer": {"file", "hub", "release"},  # tokenizer.json itself is compared
}
# Tasks load these by name, so their imports do not show them.
_PLUGIN_PACKAGES = ("raycorpus.text.signals", "raycorpus.sources.formats")


def settings_and_inputs(config: Config, manifest: Manifest) -> list[Any]:
    inputs = [s.files for s in (*manifest.sources.values(), *manifest.benchmarks.values())]
    return [config.model_dump(mode="json", exclude=_PLACES), inputs]


def draft_info(
    runner: Runner,
    config: Config,
    manifest: Manifest,
    denied: DenyList,
    blocks: list[Block],
    encoded: Encoded,
) -> dict[str, Any]:
    checksums = {p: {"size": f.blob.size, "sha256": f.sha256} for p, f in encoded.files.items()}
    # History follows from earlier releases, and its files are cut as theirs were.
    data = {path: file for path, file in checksums.items() if not path.startswith("history/")}
    plugins = {f"{package}.{name}" for package in _PLUGIN_PACKAGES for name in names_in(package)}
    modules = sorted(plugins.union(*runner.modules.values()))
    used = {name: version for module in modules for name, version in ingredients(module).items()}
    libraries = {name: used[name] for name in sorted(used) if not name.startswith("raycorpus")}
    vocabulary = encoded.vocabulary
    return {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "identity": content_key([data, *settings_and_inputs(config, manifest)]),
        "config": config.model_dump(mode="json"),
        "rules": {source.name: to_plain(rules_for(config, source)) for source in config.sources},
        "deny": deny_summary(denied),
        "versions": {"raycorpus": __version__} | libraries,
        "code": {module: code_version(module) for module in modules},
        "columns": {name: column.meaning for name, column in measured_columns(config).items()},
        "edit_columns": [*cleaning_columns(config.clean), *passage_columns(config)],
        "tokenizer": {
            "eos": config.tokenizer.eos,
            "eos_id": vocabulary.eos_id,
            "vocab_size": vocabulary.largest_id + 1,
            "dtype": vocabulary.dtype,
        },
        "counts": {
            "input_records": sum(block.rows - block.segments for block in blocks),
            "segments": sum(block.segments for block in blocks),
        },
        "shards": [asdict(shard) for shard in encoded.shards],
        "files": checksums,
    } | runner.notes
