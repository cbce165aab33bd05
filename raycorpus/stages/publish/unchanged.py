"""Tells that a build would only repeat a release, before it inherits from that very release."""

from raycorpus.config.corpus import LATEST, Config
from raycorpus.engine.admission import installed_versions
from raycorpus.engine.task import content_key
from raycorpus.release.folder import ReleaseFolder
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.blocks import Block
from raycorpus.stages.deny.denylist import DenyList
from raycorpus.stages.encode.tokenizer import Vocabulary
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.publish.draft import settings_and_inputs
from raycorpus.stages.publish.naming import compared_with


def recipe_of(
    config: Config,
    manifest: Manifest,
    denied: DenyList,
    vocabulary: Vocabulary | None,
    as_read: list[Block],
    measured: list[Measured],
) -> str:
    """A hash of all that decides a release, but for the release that it inherits from."""
    given = [*settings_and_inputs(config, manifest), denied.sha256, vocabulary]
    return content_key([given, as_read, measured, installed_versions()])


def repeated_release(
    config: Config, name: str | None, earlier: list[ReleaseFolder], recipe: str
) -> str | None:
    """Its URL. With any other `split.inherit`, the cache and the identity tell as much."""
    if config.split.inherit != LATEST:
        return None
    candidates = [ReleaseFolder(url) for url in [compared_with(config.releases_url, name)] if url]
    candidates += earlier[:1] if name is None else []
    return next((one.path for one in candidates if one.info.get("recipe") == recipe), None)
