"""When one record is dropped as a copy of another."""

from pydantic import Field

from raycorpus.config.section import Section


class Dedup(Section):
    threshold: float = Field(default=0.8, ge=0.5, le=1)
    across_scripts: bool = False  # whether a Traditional text and its Simplified twin are copies
