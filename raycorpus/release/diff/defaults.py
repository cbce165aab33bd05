"""Brings two releases' configs to the same defaults, so that an upgrade is no change of setting."""

from typing import Any

from pydantic import ValidationError

from raycorpus.config.corpus import Config
from raycorpus.release.folder import ReleaseFolder


def comparable_configs(old: ReleaseFolder, new: ReleaseFolder) -> list[dict[str, Any]]:
    configs = [_completed(release.info["config"]) for release in (old, new)]
    for release, own, other in zip((old, new), configs, configs[::-1], strict=True):
        # `split.inherit` came to default to `latest` when the mixture was first given a version.
        had_no_default = "format_version" not in release.info["mixture"]
        if had_no_default and (own["split"]["inherit"], other["split"]["inherit"]) == (
            None,
            "latest",
        ):
            own["split"] = own["split"] | {"inherit": "latest"}
    return configs


def _completed(stored: dict[str, Any]) -> dict[str, Any]:
    """A copy in which each setting that the release did not know has its default."""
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
