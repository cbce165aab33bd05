"""Words the faults that validation finds in a config."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from raycorpus.config.section import UnknownKeyError

_EXAMPLES = {  # for the sections that are most often given as one value
    "Limit": ", such as {min: 50} or {max: 0.3}",
    "Tokenizer": ", such as {hub: OWNER/NAME} or {file: tokenizer.json}",
    "Source": ", such as {name: wiki, path: data/wiki}",
}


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
