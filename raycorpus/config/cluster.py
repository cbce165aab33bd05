"""What each stage's tasks ask of the cluster. None of it changes a release."""

from typing import Literal

from pydantic import Field

from raycorpus.config.section import Section

Stage = Literal["read", "measure", "relate", "decide", "encode", "publish"]


class StageResources(Section):
    cpus: float = Field(default=1, gt=0)
    concurrency: int | None = Field(default=None, ge=1)
