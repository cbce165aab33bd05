"""Assembles a release from the cache, unless an identical one is there."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from raycorpus import __version__, files
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task, content_key, to_plain
from raycorpus.release import layout
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.blocks import Block
from raycorpus.stages.decide.limits import rules_for
from raycorpus.stages.encode.stage import Encoded
from raycorpus.stages.publish import naming
from raycorpus.stages.publish.inspect import Inspect
from raycorpus.stages.publish.pages import render_pages
from raycorpus.stages.publish.training import describe_training, plan_training
from raycorpus.versions import code_version, ingredients

STAGE = "publish"
# Where things are kept, which is no part of what a release holds.
_PLACES = {
    "resources": True,
    "workspace": True,
    "manifest": True,
    "deny": True,
    "sources": {"__all__": {"path"}},
}


@dataclass(frozen=True)
class Copy(Task[None]):
    cached = False
    blob: Blob
    url: str

    def run(self, store: Store) -> None:
        files.write(self.url, store.get(self.blob))


def publish(
    runner: Runner,
    config: Config,
    manifest: Manifest,
    blocks: list[Block],
    encoded: Encoded,
    name: str | None,
    describe_run: Callable[[], dict[str, Any]],
) -> tuple[str, bool]:
    """The release's URL, and whether it is new."""
    indexes, training = plan_training(runner, config, encoded)
    encoded = replace(encoded, files=encoded.files | indexes)
    draft = _draft(runner, config, manifest, blocks, encoded) | training
    while True:
        url, exists = naming.choose(config.releases_url, name, draft["identity"])
        if exists:
            return url, False
        try:
            with naming.staged(url, draft["identity"]) as folder:
                copies = [Copy(f.blob, f"{folder}/{path}") for path, f in encoded.files.items()]
                runner.run(STAGE, copies)
                [info] = runner.run(STAGE, [Inspect(folder, draft)])
                info |= describe_training(info)
                _add(folder, info, layout.MANIFEST, files.json_bytes(manifest))
                for page, content in render_pages(runner, folder, info, describe_run()).items():
                    _add(folder, info, page, content)
                _add(folder, info, layout.RUN, files.json_bytes(describe_run()))
                files.write_json(f"{folder}/{layout.INFO}", info)
        except naming.NameTakenError:
            continue
        return url, True


def _add(folder: str, info: dict[str, Any], name: str, data: bytes) -> None:
    files.write(f"{folder}/{name}", data)
    info["files"][name] = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def _draft(
    runner: Runner, config: Config, manifest: Manifest, blocks: list[Block], encoded: Encoded
) -> dict[str, Any]:
    checksums = {
        path: {"size": f.blob.size, "sha256": f.sha256} for path, f in encoded.files.items()
    }
    settings = config.model_dump(mode="json", exclude=_PLACES)  # type: ignore[arg-type]
    settings["tokenizer"] = config.tokenizer.eos  # the rest shows in tokenizer.json
    inputs = [source.files for source in manifest.sources.values()]
    modules = sorted(set().union(*runner.modules.values()))
    used = {n: v for module in modules for n, v in ingredients(module).items()}
    vocabulary = encoded.vocabulary
    return {
        "format_version": layout.FORMAT_VERSION,
        "name": config.name,
        "identity": content_key([checksums, settings, inputs]),
        "config": config.model_dump(mode="json"),
        "rules": {source.name: to_plain(rules_for(config, source)) for source in config.sources},
        "versions": {"raycorpus": __version__}
        | {name: used[name] for name in sorted(used) if not name.startswith("raycorpus")},
        "code": {module: code_version(module) for module in modules},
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
    }
