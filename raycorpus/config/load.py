"""Turns a config file or mapping, and any overrides, into a validated `Config`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.config.faults import describe
from raycorpus.config.overrides import with_overrides
from raycorpus.config.yaml_text import look_alike_in, parse_yaml
from raycorpus.errors import UserError, nearest

ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | Config


def load_config(config: ConfigLike, overrides: Sequence[str] = ()) -> Config:
    """`config` is a YAML file or a mapping. Each override is `a.b=VALUE`, with VALUE in YAML."""
    if isinstance(config, Config):
        if not overrides:
            return config
        return _validated(config.model_dump(), overrides, "config", config.locate("."))
    if isinstance(config, Mapping):
        return _validated(dict(config), overrides, "config", files.absolute("."))
    url = files.absolute(config)
    try:
        document = files.read(url)
    except (FileNotFoundError, IsADirectoryError):
        raise UserError(f"There is no config file at {url}. {_where(url)}") from None
    try:
        return _validated(parse_yaml(document, url), overrides, url, files.parent(url))
    except UserError as error:
        raise UserError(f"{error}{look_alike_in(document)}") from None


def _validated(settings: Any, overrides: Sequence[str], origin: str, folder: str) -> Config:
    if not isinstance(settings, dict):
        raise UserError(f"{origin} must be a YAML mapping with at least `name` and `sources`.")
    settings = with_overrides(settings, overrides)
    try:
        loaded = Config.model_validate(settings)
    except ValidationError as error:
        raise UserError(f"{origin}: {describe(error, settings)}") from None
    loaded._folder = folder
    return loaded


def _where(missing: str) -> str:
    """Points to a config in the folder that was given, or beside a mistyped name."""
    folder = missing if files.filesystem(missing).isdir(missing) else files.parent(missing)
    if names := [n for n in files.names_in(folder) if n.endswith((".yaml", ".yml"))]:
        return f"Of those in {folder}, {nearest(missing.rpartition('/')[2], names)}"
    return "`raycorpus init DIR` writes one."
