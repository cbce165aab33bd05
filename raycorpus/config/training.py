"""How stored tokens become training sequences."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from raycorpus.config.section import Section

_MULTIPLIERS = {"": 1, "K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}


def _spelled_count(given: Any) -> Any:
    """Token counts as people write them: `2.5B`, `300M`, `1e9`."""
    pattern = r"(\d+(?:\.\d+)?(?:E\+?\d\d?)?) ?([KMBT]?)"
    if isinstance(given, str) and (match := re.fullmatch(pattern, given.upper())):
        return Decimal(match[1]) * _MULTIPLIERS[match[2]]
    return given


def _not_all_zero(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()):
        raise ValueError("at least one weight must be above 0")
    return weights


TokenCount = Annotated[int, Field(ge=1, le=10**17), BeforeValidator(_spelled_count)]
Share = Annotated[float, Field(ge=0, le=1)]
Epochs = Annotated[float, Field(gt=0, le=1e9)]
Weights = Annotated[
    dict[str, Annotated[float, Field(ge=0, le=1e18)]], AfterValidator(_not_all_zero)
]


class Packing(Section):
    length: int = Field(default=2048, ge=1, le=1 << 24)
    method: Literal["concat", "best_fit"] = "concat"
    long_documents: Literal["split", "truncate", "drop"] = "split"
    last_block: Literal["pad", "drop"] = "pad"
    reset_positions: bool = True
    reset_attention: bool = True
    mask_boundary_loss: bool = True


class Phase(Section):
    """A stretch of training. With neither `weights` nor `alpha`, it has the mixture's."""

    name: str | None = None
    tokens: TokenCount | None = None
    share: float | None = Field(default=None, gt=0, le=1)  # of the mixture's tokens
    weights: Weights | None = None
    alpha: float | None = Field(default=None, ge=0, le=10)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        for pair in (("tokens", "share"), ("weights", "alpha")):
            if all(getattr(self, key) is not None for key in pair):
                raise ValueError(f"{' and '.join(pair)} are both given; keep one")
        return self


class Mixture(Section):
    by: Literal["source", "domain"] = "source"
    alpha: float = Field(default=1.0, ge=0, le=10)
    weights: Weights | None = None
    tokens: TokenCount | None = None
    max_epochs: Epochs | dict[str, Epochs] | None = None
    phases: list[Phase] = Field(default_factory=list)
    languages: dict[str, Share] = Field(default_factory=dict)  # a target to report against

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if self.weights and self.alpha != 1:
            raise ValueError("weights and alpha are both given; keep one")
        if sum(phase.tokens is None and phase.share is None for phase in self.phases) > 1:
            raise ValueError("give each phase its `tokens` or `share`; only one may take the rest")
        if sum(self.languages.values()) > 1.001:
            raise ValueError("the shares in `languages` add up to more than 1")
        return self
