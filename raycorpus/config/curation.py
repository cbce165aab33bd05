"""Decontamination, repeated passages and synthetic sources."""

from typing import Any, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from raycorpus.config.section import Location, Name, Section


class Benchmark(Section):
    name: Name
    path: Location
    fields: list[str] = Field(min_length=1)  # the first is the question
    share: float = Field(default=0.6, ge=0.3, le=1)  # of an item's units, to count as found
    min_units: int = Field(default=13, ge=8)  # a shorter item is not looked for


class RepeatedPassages(Section):
    min_texts: int = Field(default=10, ge=2)  # distinct texts of the source that hold a passage
    min_units: int = Field(default=5, ge=1)  # shorter ones are structure, such as `}` or a heading


class Verify(Section):
    """Every check that is given must pass."""

    answer: str | None = None  # the upstream field that holds the right final answer
    json_schema: Location | dict[str, Any] | None = None  # a JSON file, or the schema itself
    function: str | None = None  # MODULE:FUNCTION
    fields: list[str] = Field(default_factory=list)  # upstream fields that the function is given
    output: str | None = None  # the upstream field to check, if that is not the text

    @model_validator(mode="after")
    def _check_given(self) -> Self:
        if self.answer is None and self.json_schema is None and self.function is None:
            raise ValueError("give at least one of answer, json_schema and function")
        if self.fields and self.function is None:
            raise ValueError("fields are passed to a function, and none is given")
        return self

    def paths(self) -> list[str]:
        return [path for path in (self.answer, self.output, *self.fields) if path]


class SyntheticFields(Section):
    generator: str = "generator"
    prompt_version: str = "prompt_version"


class Synthetic(Section):
    generator: str | None = None  # for records that do not name their own
    prompt_version: str | None = None
    fields: SyntheticFields = Field(default_factory=SyntheticFields)
    verify: Verify | None = None
    max_children: int | None = Field(default=None, ge=1)

    def labels(self) -> dict[str, tuple[list[str], str | None]]:
        """For each label, where a record may state it, in order of precedence, and its default."""
        return {
            name: ([path, f"lineage.{path}"], getattr(self, name)) for name, path in self.fields
        }


def carried(path: str) -> str:
    """The column in which an upstream field reaches the checks. It stays out of the ledger."""
    return f"upstream.{path}"


class SourceCuration(Section):
    """The part of a source's settings that says how its records are edited and checked."""

    repeated_passages: RepeatedPassages | None = None
    synthetic: Synthetic | None = None

    @field_validator("repeated_passages", "synthetic", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        """`true` turns a section on with its defaults."""
        if not isinstance(given, bool | str):
            return given
        return {} if TypeAdapter(bool).validate_python(given) else None

    def fields_needed(self) -> dict[str, str]:
        """Upstream fields that these settings read: the column to carry each in, and its path."""
        if (synthetic := self.synthetic) is None:
            return {}
        paths = [path for own, _ in synthetic.labels().values() for path in own]
        paths += synthetic.verify.paths() if synthetic.verify else []
        return {carried(path): path for path in paths}
