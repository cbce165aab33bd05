"""Writes the pages that describe a release to people."""

from dataclasses import dataclass
from typing import Any

from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Store
from raycorpus.engine.task import Task
from raycorpus.release.folder import ReleaseFolder
from raycorpus.stages.publish.cached_texts import block_texts


@dataclass(frozen=True)
class RenderPages(Task[dict[str, str]]):
    cached = False
    folder: str
    info: dict[str, Any]
    build: dict[str, Any]

    def run(self, store: Store) -> dict[str, str]:
        from raycorpus.release.pages.report import release_pages
        from raycorpus.training.blend import megatron_arguments

        texts = block_texts(store, self.build, "texts")
        release = ReleaseFolder(self.folder, self.info)
        pages = release_pages(release, self.build, texts, megatron_arguments(self.info))
        return {name: content.decode() for name, content in pages.items()}


def render_pages(
    runner: Runner, folder: str, info: dict[str, Any], run: dict[str, Any]
) -> dict[str, bytes]:
    """The content of each page, by name, for the checked but uncommitted release in `folder`."""
    [pages] = runner.run("publish", [RenderPages(folder, info, run)])
    return {name: content.encode() for name, content in pages.items()}
