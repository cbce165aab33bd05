"""Writes the pages that describe a release to people."""

from typing import Any

from raycorpus.engine.runner import Runner


def render_pages(
    runner: Runner, folder: str, info: dict[str, Any], run: dict[str, Any]
) -> dict[str, bytes]:
    """The content of each page, by name, for the checked but uncommitted release in `folder`."""
    return {}
