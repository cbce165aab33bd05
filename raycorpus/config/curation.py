"""Decontamination, repeated passages and synthetic sources."""

from pydantic import Field

from raycorpus.config.section import Location, Name, Section


class Benchmark(Section):
    name: Name
    path: Location
    fields: list[str] = Field(min_length=1)  # the first is the question


class SourceCuration(Section):
    """The part of a source's settings that says how its records are edited and checked."""

    def fields_needed(self) -> dict[str, str]:
        """Upstream fields that these settings read: the column to carry each in, and its path."""
        return {}
