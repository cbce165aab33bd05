"""Where records come from and how to read them."""

import codecs
import re
from typing import Any, Literal

from pydantic import Field, field_validator

from raycorpus.config.curation import SourceCuration
from raycorpus.config.filters import SourceFilters
from raycorpus.config.section import Location, Name, Section


class Fields(Section):
    """The upstream field that holds each part of a record. A dot goes into a nested object."""

    text: list[str] = Field(default=["text"], min_length=1)  # several are joined
    separator: str = "\n\n"
    id: str | None = "id"
    url: str | None = "url"
    date: str | None = "date"
    parent_ids: str | None = "parent_ids"
    group_id: str | None = "group_id"
    carry: dict[str, str] = Field(default_factory=dict)  # a ledger column, and its upstream field

    @field_validator("text", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("carry", mode="before")
    @classmethod
    def _name_by_last_step(cls, given: Any) -> Any:
        paths = [given] if isinstance(given, str) else given
        if not isinstance(paths, list):
            return given
        named = {str(path).rpartition(".")[2]: path for path in paths}
        if len(named) < len(paths):
            raise ValueError("two fields end in the same name; write them as {COLUMN: FIELD}")
        return named

    @field_validator("carry")
    @classmethod
    def _check_column_names(cls, carry: dict[str, str]) -> dict[str, str]:
        for name, path in carry.items():
            if not re.fullmatch(r"\w+", name):
                raise ValueError(
                    f"'{name}' cannot name a column; use letters, digits and '_', "
                    f"as in {{my_name: {path}}}"
                )
        return carry


class Html(Section):
    extractor: Literal["trafilatura", "resiliparse"] = "trafilatura"
    max_seconds: float = Field(default=30, gt=0)  # of CPU time, for one page


class Slice(Section):
    files: int | None = Field(default=None, ge=1)  # the first so many, by path
    share: float = Field(default=1, gt=0, le=1)  # of the records, by a hash of their ids
    seed: int = Field(default=0, ge=0, lt=1 << 63)


class Segment(Section):
    max_chars: int = Field(ge=16)


class Source(SourceCuration, SourceFilters):
    name: Name
    path: Location
    license: str | None = None
    revision: str | None = None
    domain: str | None = None
    format: str | None = None
    encoding: str | None = None
    fields: Fields = Field(default_factory=Fields)
    html: Html = Field(default_factory=Html)
    slice: Slice | None = None
    segment: Segment | None = None
    max_unreadable: float = Field(default=0.5, ge=0, le=1)  # of a file's records
    max_expansion: float = Field(default=200, ge=1)  # real text unpacks to 3 to 20 times its size

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "text".encode(name or "utf-8")
        except LookupError:
            raise ValueError(
                f"'{name}' is not an encoding; try utf-8, gb18030, big5 or utf-16"
            ) from None
        return codecs.lookup(name).name if name else None
