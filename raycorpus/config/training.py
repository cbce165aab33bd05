"""How stored tokens become training sequences."""

from typing import Literal

from pydantic import Field

from raycorpus.config.section import Section


class Packing(Section):
    length: int = Field(default=2048, ge=1)
    method: Literal["concat", "best_fit"] = "concat"


class Mixture(Section):
    alpha: float = Field(default=1.0, ge=0)
