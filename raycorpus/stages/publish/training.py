"""Adds the packing and the mixture to a release. Both are indexes over the stored tokens."""

from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.stages.encode.shards import ReleaseFile
from raycorpus.stages.encode.stage import Encoded


def check_training(config: Config) -> None:
    """Refuses what cannot work whatever the data, before any work is done."""


def plan_training(
    runner: Runner, config: Config, encoded: Encoded
) -> tuple[dict[str, ReleaseFile], dict[str, Any]]:
    """More files for the release, by path, and more entries for `release.json`."""
    return {}, {}


def describe_training(info: dict[str, Any]) -> dict[str, Any]:
    """More entries for `release.json` that need its finished counts."""
    return {}
