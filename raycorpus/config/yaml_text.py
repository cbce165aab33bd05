"""Parses YAML so that a value stays what its writer meant."""

import re
from typing import Any

import yaml

from raycorpus.errors import UserError

_EXACT = {
    "bool": re.compile(r"(?i)(true|false)$"),
    "int": re.compile(r"(0|-?[1-9]\d*)$"),
    "float": re.compile(r"-?(0|[1-9]\d{0,8})\.(\d{0,3}[1-9]|0)$"),
}
# Each looks right in an editor, and YAML's own message for it points elsewhere.
_LOOK_ALIKES = {
    r"^[ -]*\w+：|[{,] *\w+：": "a full-width colon; write ': '",
    r"^[ -]*(\w+:)?[\u00a0\u3000]": "a full-width or no-break space; write a plain one",
    r"^ *\t+ *[\w-]": "a tab; indent with spaces",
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


def parse_yaml(document: bytes | str, origin: str) -> Any:
    try:
        return yaml.load(document, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise UserError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None


def look_alike_in(document: bytes) -> str:
    """A hint to add to an error about `document`, or nothing."""
    for number, line in enumerate(document.decode("utf-8-sig", "replace").splitlines(), 1):
        for pattern, advice in _LOOK_ALIKES.items():
            if re.search(pattern, line.partition("#")[0]):
                return f"\nLine {number} has {advice}."
    return ""
