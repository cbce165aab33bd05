"""Where records come from and how to read them."""

from pydantic import Field

from raycorpus.config.curation import SourceCuration
from raycorpus.config.filters import SourceFilters
from raycorpus.config.section import Location, Name, Section


class Fields(Section):
    """The upstream field that holds each part of a record. A dot goes into a nested object."""

    text: str = "text"
    id: str | None = "id"
    url: str | None = "url"
    date: str | None = "date"
    parent_ids: str | None = "parent_ids"
    group_id: str | None = "group_id"


class Source(SourceCuration, SourceFilters):
    name: Name
    path: Location
    license: str | None = None
    revision: str | None = None
    domain: str | None = None
    fields: Fields = Field(default_factory=Fields)
    max_unreadable: float = Field(
        default=0.5, ge=0, le=1
    )  # of a file's records; more stops the build
