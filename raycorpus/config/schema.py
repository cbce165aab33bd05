"""The config as a JSON Schema, for completion and checks in an editor."""

from typing import Any

from raycorpus.config.corpus import Config

# Validators take these short forms, which the models' own types do not show.
_SHORT_FORMS: dict[tuple[str, str], dict[str, Any]] = {
    ("Fields", "carry"): {"type": ["array", "string"]},
    ("Source", "repeated_passages"): {"type": "boolean"},
    ("Source", "synthetic"): {"type": "boolean"},
    ("Filters", "classifiers"): {"type": "object", "additionalProperties": {"type": "string"}},
    ("Mixture", "tokens"): {"type": "string"},
    ("Phase", "tokens"): {"type": "string"},
}


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    for (model, key), short in _SHORT_FORMS.items():
        properties = schema["$defs"][model]["properties"]
        properties[key] = {"anyOf": [properties[key], short]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_as_written(schema)}


def _as_written(part: Any) -> Any:
    """A number may stand for text, and one text for a list of them."""
    if isinstance(part, list):
        return list(map(_as_written, part))
    if not isinstance(part, dict):
        return part
    written = {key: _as_written(value) for key, value in part.items()}
    if part.get("type") == "string":
        written["type"] = ["string", "number"]
    elif part.get("type") == "array" and part.get("items", {}).get("type") == "string":
        written["type"] = ["array", "string"]
    return written
