"""Limits on measured columns, and the presets that users' limits are merged over."""

from typing import Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from raycorpus.config.section import Section


class Limit(Section):
    """Inclusive bounds. A bound that is left out is inherited; a null one is lifted."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}, so nothing would pass")
        return self

    @model_serializer
    def given(self) -> dict[str, Any]:
        return {bound: getattr(self, bound) for bound in sorted(self.model_fields_set)}


Limits = dict[str, Limit | None]

DEFAULT_LANGUAGES = ["zh", "en"]
DEFAULT_LIMITS: Limits = {
    "units": Limit(min=10),
    "broken_share": Limit(max=0.02),
    "markup_share": Limit(max=0.3),
    "repeated_passage_share": Limit(max=0.7),
}


class SourceFilters(Section):
    """The part of a source's settings that overrides `filters`."""

    limits: Limits = Field(default_factory=dict)


class Filters(Section):
    preset: Literal["default", "none"] = "default"
    languages: list[str] | None = None  # null: any language
    limits: Limits = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _preset_languages(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset") != "none":
            return {"languages": DEFAULT_LANGUAGES} | given
        return given

    def limits_for(self, source_limits: Limits) -> dict[str, Limit]:
        """The preset, then these limits, then a source's own."""
        merged: dict[str, dict[str, Any]] = {}
        for layer in (
            DEFAULT_LIMITS if self.preset == "default" else {},
            self.limits,
            source_limits,
        ):
            for column, limit in layer.items():
                merged[column] = merged.get(column, {}) | limit.given() if limit else {}
        bounds = {c: {k: v for k, v in b.items() if v is not None} for c, b in merged.items()}
        return {column: Limit.model_construct(**b) for column, b in sorted(bounds.items()) if b}
