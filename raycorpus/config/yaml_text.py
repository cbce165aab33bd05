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
