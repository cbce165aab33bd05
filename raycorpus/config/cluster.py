"""What each stage's tasks ask of the cluster. None of it changes a release."""

from typing import Literal

from pydantic import Field

from raycorpus.config.section import Section

Stage = Literal["read", "measure", "relate", "decide", "encode", "publish"]


class StageResources(Section):
    cpus: float = Field(default=1, gt=0)
    memory_gb: float | None = Field(default=None, gt=0)  # reserved when placing, not enforced
    concurrency: int | None = Field(default=None, ge=1)
