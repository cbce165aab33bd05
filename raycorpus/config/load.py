"""Reads a config file, applies `--set` overrides, and words its errors."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from pydantic import ValidationError

from raycorpus import files
from raycorpus.config.corpus import TOKENIZER_KINDS, Config
from raycorpus.config.section import UnknownKeyError
from raycorpus.errors import UserError, nearest

ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | Config

_EXACT = {
    "bool": re.compile(r"(?i)(true|false)$"),
    "int": re.compile(r"(0|-?[1-9]\d*)$"),
    "float": re.compile(r"-?(0|[1-9]\d{0,8})\.(\d{0,3}[1-9]|0)$"),
}
_EXAMPLES = {  # for the sections that are most often given as one value
    "Limit": ", such as {min: 50} or {max: 0.3}",
    "Tokenizer": ", such as {hub: OWNER/NAME} or {file: tokenizer.json}",
    "Source": ", such as {name: wiki, path: data/wiki}",
}


class _Loader(yaml.SafeLoader):
    """Types a scalar only if nothing is lost: `1.10` stays a revision, and `no` a language."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [
            (tag, _EXACT.get(tag.rpartition(":")[2], pattern))
            for tag, pattern in entries
            if not tag.endswith((":timestamp", ":value"))
        ]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key '{key.value}' is given twice; merge the two"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def load_config(config: ConfigLike, overrides: Sequence[str] = ()) -> Config:
    """`config` is a YAML file or a mapping. Each override is `a.b=VALUE`, with VALUE in YAML."""
    if isinstance(config, Config):
        if not overrides:
            return config
        origin, folder, settings = "config", config.locate("."), config.model_dump()
    elif isinstance(config, Mapping):
        origin, folder, settings = "config", files.absolute("."), dict(config)
    else:
        origin = files.absolute(config)
        try:
            folder, settings = files.parent(origin), _parse(files.read(origin), origin)
        except (FileNotFoundError, IsADirectoryError):
            raise UserError(f"There is no config file at {origin}. {_where(origin)}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{origin} must be a YAML mapping with at least `name` and `sources`.")
    settings = with_overrides(settings, overrides)
    try:
        loaded = Config.model_validate(settings)
    except ValidationError as error:
        raise UserError(f"{origin}: {describe(error, settings)}") from None
    loaded._folder = folder
    return loaded


def with_overrides(settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise UserError(f"--set {override}: write it as KEY=VALUE, as in dedup.threshold=0.9.")
        path = key.strip().split(".")
        if (
            path[0] == "tokenizer"
            and path[1:2]
            and path[1] in TOKENIZER_KINDS
            and value.strip() != "null"
        ):
            for other in set(TOKENIZER_KINDS) - {path[1]}:  # choosing one kind drops the others
                settings = _with(settings, ["tokenizer", other], None, key)
        settings = _with(settings, path, _parse(value, f"--set {key}"), key)
    return settings


def describe(error: ValidationError, settings: Any = None) -> str:
    """Each fault as `key: what is wrong`. Values are left out, since one may be a secret."""
    lines = []
    for fault in error.errors():
        cause = fault.get("ctx", {}).get("error")
        path = [*fault["loc"], cause.key] if isinstance(cause, UnknownKeyError) else fault["loc"]
        message = "this key is required" if fault["type"] == "missing" else cause or fault["msg"]
        if fault["type"] == "model_type":
            message = "expected a mapping of keys to values"
            message += _EXAMPLES.get(fault["ctx"]["class_name"], "")
        lines.append(f"{_key_of(path, settings)}: {message}" if path else str(message))
    return "\n".join(lines)


def _key_of(path: Sequence[int | str], settings: Any) -> str:
    """As `--set` would spell it: a list item goes by its name, if it has one."""
    steps = []
    for step in path:
        if isinstance(settings, list) and isinstance(step, int):
            settings = settings[step]
            name = settings.get("name") if isinstance(settings, dict) else None
            steps.append(name if name and isinstance(name, str) else str(step))
        elif step != "[key]":
            settings = settings.get(step) if isinstance(settings, dict) else None
            steps.append(str(step))
    return ".".join(steps)


def _where(missing: str) -> str:
    """Points to a config in the folder that was given, or beside a mistyped name."""
    folder = missing if files.filesystem(missing).isdir(missing) else files.parent(missing)
    if names := [n for n in files.names_in(folder) if n.endswith((".yaml", ".yml"))]:
        return f"Of those in {folder}, {nearest(missing.rpartition('/')[2], names)}"
    return "`raycorpus init DIR` writes one."


def _parse(document: bytes | str, origin: str) -> Any:
    try:
        return yaml.load(document, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise UserError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None


def _with(settings: Any, path: list[str], value: Any, key: str) -> Any:
    """A copy of `settings` with `value` at `path`. A list item goes by its name or position."""
    if not path:
        return value
    step, *rest = path
    if isinstance(settings, list):
        places = {str(i): i for i in range(len(settings))}
        places |= {
            s["name"]: i for i, s in enumerate(settings) if isinstance(s, dict) and "name" in s
        }
        if step not in places:
            raise UserError(f"--set {key}: the list has no item '{step}'; {nearest(step, places)}")
        return [
            _with(s, rest, value, key) if i == places[step] else s for i, s in enumerate(settings)
        ]
    section = settings if isinstance(settings, dict) else {}
    return section | {step: _with(section.get(step), rest, value, key)}
