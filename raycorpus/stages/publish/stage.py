"""Assembles a release from the cache, unless an identical one is there."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from raycorpus import files
from raycorpus.engine.runner import Runner, WorkPendingError
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release import layout
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.encode.shards import ReleaseFile
from raycorpus.stages.publish import naming
from raycorpus.stages.publish.inspect import Inspect
from raycorpus.stages.publish.pages import render_pages
from raycorpus.stages.publish.training import describe_training

STAGE = "publish"


@dataclass(frozen=True)
class Copy(Task[None]):
    cached = False
    blob: Blob
    url: str

    def run(self, store: Store) -> None:
        files.write(self.url, store.get(self.blob))


def publish(
    runner: Runner,
    releases: str,
    name: str | None,
    contents: dict[str, ReleaseFile],
    draft: dict[str, Any],
    manifest: Manifest,
    describe_run: Callable[[], dict[str, Any]],
    check_current: Callable[[], None],
) -> tuple[str, bool]:
    """The release's URL, and whether it is new. `check_current` raises if the draft is outdated."""
    while True:
        check_current()
        url, exists = naming.choose(releases, name, draft["identity"])
        if exists:
            return url, False
        if runner.dry_run:
            raise WorkPendingError(
                STAGE, [Copy(file.blob, path) for path, file in contents.items()]
            )
        try:
            with naming.staged(url, draft["identity"]) as folder:
                copies = [Copy(f.blob, f"{folder}/{path}") for path, f in contents.items()]
                runner.run(STAGE, copies)
                [info] = runner.run(STAGE, [Inspect(folder, draft)])
                info["warnings"] = draft["warnings"] + info["warnings"]
                info |= describe_training(info)
                _add(folder, info, layout.MANIFEST, files.json_bytes(manifest))
                for page, content in render_pages(runner, folder, info, describe_run()).items():
                    _add(folder, info, page, content)
                _add(folder, info, layout.RUN, files.json_bytes(describe_run()))
                info["checksum"] = layout.info_checksum(info)
                files.write_json(f"{folder}/{layout.INFO}", info)
                check_current()
        except naming.NameTakenError:
            continue
        return url, True


def _add(folder: str, info: dict[str, Any], name: str, data: bytes) -> None:
    files.write(f"{folder}/{name}", data)
    info["files"][name] = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
