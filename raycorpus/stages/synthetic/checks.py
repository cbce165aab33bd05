"""The ways to verify a generated record. None of them runs its text."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from raycorpus.errors import UserError
from raycorpus.text.answers import check_answer
from raycorpus.usercode import UserFunction

UNVERIFIABLE = "unverifiable"
_FENCED = re.compile(r"\s*```(?i:json)?[ \t]*\n(.*)```\s*", re.DOTALL)

Fields = dict[str, str | None]  # upstream fields, by path
Failure = tuple[str, str | None]  # the rule and its detail
Check = Callable[[str, Fields], Failure | None]


@dataclass(frozen=True)
class Checks:
    output: str | None
    answer: str | None
    schema: str | None  # as JSON
    function: UserFunction | None
    fields: list[str]

    @contextmanager
    def opened(self) -> Iterator[Callable[[str, Fields], list[Failure]]]:
        """A function that gives every check that a record fails."""
        with ExitStack() as stack:
            checks: list[Check] = []
            if self.answer:
                checks.append(_answer_check(self.answer))
            if self.schema:
                checks.append(_schema_check(self.schema))
            if self.function:
                checks.append(self._function_check(stack.enter_context(self.function.loaded())))

            def failures(text: str, fields: Fields) -> list[Failure]:
                output = fields[self.output] if self.output else text
                if output is None:
                    return [(UNVERIFIABLE, f"no '{self.output}' to check")]
                return [failure for check in checks if (failure := check(output, fields))]

            yield failures

    def _function_check(self, function: Callable[..., Any]) -> Check:
        def check(output: str, fields: Fields) -> Failure | None:
            passed = function(output, {path: fields[path] for path in self.fields})
            if not isinstance(passed, bool | np.bool_):
                kind = type(passed).__name__
                raise UserError(f"{self.function} returned a {kind}. Return True or False.")
            return None if passed else ("failed_check", str(self.function))

        return check


def _answer_check(path: str) -> Check:
    def check(output: str, fields: Fields) -> Failure | None:
        if not (expected := (fields[path] or "").strip()):
            return UNVERIFIABLE, f"no '{path}' to compare with"
        is_right, given = check_answer(output, expected)
        return None if is_right else ("wrong_answer", f"gave: {given}")

    return check


def schema_validator(schema: Any) -> Any:
    """Raises UserError for a schema that is not one. It never fetches a `$ref`."""
    import jsonschema
    import referencing

    try:
        kind = jsonschema.validators.validator_for(schema)
        kind.check_schema(schema)
    except (jsonschema.SchemaError, TypeError) as error:
        message = getattr(error, "message", error)
        raise UserError(f"json_schema is not a valid JSON Schema: {message}.") from None
    return kind(schema, registry=referencing.Registry())


def _schema_check(schema: str) -> Check:
    from referencing.exceptions import Unresolvable

    validator = schema_validator(json.loads(schema))

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    def check(output: str, _: Fields) -> Failure | None:
        fenced = _FENCED.fullmatch(output)
        try:
            value = json.loads(fenced[1] if fenced else output, parse_constant=refuse)
            fault = next(validator.iter_errors(value), None)
        except Unresolvable as error:
            raise UserError(
                f"json_schema refers to '{error.ref}', which is not inside it. Put it under $defs."
            ) from None
        except (ValueError, OverflowError, RecursionError) as error:
            return "schema_violation", f"not usable JSON: {error}"
        return (
            ("schema_violation", f"{fault.json_path} fails '{fault.validator}'") if fault else None
        )

    return check
