"""Applies `--set KEY=VALUE` to a config that is not yet validated."""

from collections.abc import Sequence
from typing import Any

from raycorpus.config.corpus import TOKENIZER_KINDS
from raycorpus.config.yaml_text import parse_yaml
from raycorpus.errors import UserError, nearest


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
        settings = _with(settings, path, parse_yaml(value, f"--set {key}"), key)
    return settings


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
