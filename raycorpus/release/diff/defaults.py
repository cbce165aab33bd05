"""Brings two releases' configs to the same defaults, so that an upgrade is no change of setting."""

from typing import Any

from pydantic import ValidationError

from raycorpus.config.corpus import LATEST, Config
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import generation_of


def comparable_configs(old: ReleaseFolder, new: ReleaseFolder) -> list[dict[str, Any]]:
    configs = [with_present_defaults(release) for release in (old, new)]
    for release, own, other in zip((old, new), configs, configs[::-1], strict=True):
        # Version 0.1.0 wrote no generation, and null for a `split.inherit` that was left out.
        was_left_out = not generation_of(release) and own["split"]["inherit"] is None
        if was_left_out and other["split"]["inherit"] == LATEST:
            own["split"] = own["split"] | {"inherit": LATEST}
    return configs


def with_present_defaults(release: ReleaseFolder) -> dict[str, Any]:
    """Its config, in which each setting that it did not know has its default."""
    stored = release.info["config"]
    try:
        defaults = Config.model_validate(stored).model_dump(mode="json")
    except ValidationError:  # a newer version wrote it
        return dict(stored)
    return dict(_filled(stored, defaults))


def _filled(stored: Any, defaults: Any) -> Any:
    if isinstance(stored, dict) and isinstance(defaults, dict):
        return defaults | {key: _filled(value, defaults.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(defaults, list) and len(stored) == len(defaults):
        return list(map(_filled, stored, defaults))
    return stored
