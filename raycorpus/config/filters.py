"""Limits on measured columns, the preset that they are merged over, and users' own signals."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from raycorpus.config.section import Location, Section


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
# docs/filters.md has what each limit costs on real text.
DEFAULT_LIMITS: Limits = {
    "units": Limit(min=10),  # below this: bare titles and "X may refer to:"
    "menu_score": Limit(max=0.6),  # few articles pass 0.5, and most furniture is over 0.7
    "top_phrase_share": Limit(max=0.3),  # a stub on one long name reaches 0.2
    "repeated_phrase_share": Limit(max=0.75),  # shuffled keywords; long laws stay below
    "repeated_passage_share": Limit(max=0.6),  # a text said twice is 0.5, and so is a song
    "distinct_unit_share": Limit(min=0.25),  # prose is near 0.7, and code listings over 0.3
    "mojibake_share": Limit(max=0.03),  # leaves room for an article that quotes some
    "rare_han_share": Limit(max=0.6),  # a line of Cantonese reaches 0.45; random Han is near 0.7
    "broken_share": Limit(max=0.02),  # old typesetting puts a few rare names in private use
    "blob_share": Limit(max=0.4),  # checksums and sample keys in a tutorial stay under 0.3
    "markup_share": Limit(max=0.3),  # a <br> on each short line stays below
    "web_code_share": Limit(max=0.7),  # an article that is half unfenced CSS stays below
}
WORD_LIST_LIMIT = Limit(max=0.01)  # a passing mention is not what a list is meant to catch


def _column_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise ValueError(f"{name!r} cannot name a column. Use lower-case letters, digits and '_'")
    return name


def _language_code(code: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}", code.lower()):
        raise ValueError(
            f"{code!r} is no language code. Use ISO 639 with no region, as in zh or en"
        )
    return code.lower()


ColumnName = Annotated[str, AfterValidator(_column_name)]
Language = Annotated[str, AfterValidator(_language_code)]
_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Languages = Annotated[list[Language], _ONE_OR_MORE, Field(min_length=1)]
_ANY_LANGUAGE = "any"
AllowedLanguages = Annotated[
    Languages | None, BeforeValidator(lambda given: None if given == _ANY_LANGUAGE else given)
]


class Classifier(Section):
    path: Location  # a model from `raycorpus classifier`, or a fastText model
    label: str | None = None  # for fastText: the label whose probability is the score
    languages: Languages | None = None  # records in other languages are left unscored
    split_han: bool = False  # for fastText: put spaces around each Han character

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given


class SourceFilters(Section):
    """The part of a source's settings that overrides `filters`."""

    languages: AllowedLanguages = None  # null: any language. Left out: those of `filters`
    limits: Limits = Field(default_factory=dict)
    limits_by_language: dict[Language, Limits] = Field(default_factory=dict)

    @model_serializer(mode="wrap")
    def _languages_as_given(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Never null, which stands for "those of `filters`" in the first releases' configs."""
        settings: dict[str, Any] = dump(self)
        if "languages" not in self.model_fields_set:
            settings.pop("languages", None)
        elif self.languages is None and "languages" in settings:
            settings["languages"] = _ANY_LANGUAGE
        return settings


class Filters(Section):
    preset: Literal["default", "none"] = "default"
    languages: AllowedLanguages = None  # null: any language
    limits: Limits = Field(default_factory=dict)
    limits_by_language: dict[Language, Limits] = Field(default_factory=dict)
    licenses: Annotated[list[str], _ONE_OR_MORE, Field(min_length=1)] | None = None  # null: any
    block_urls: Annotated[list[str], _ONE_OR_MORE] = Field(default_factory=list)
    block_url_files: Annotated[list[Location], _ONE_OR_MORE] = Field(default_factory=list)
    word_lists: dict[ColumnName, Location] = Field(default_factory=dict)
    classifiers: dict[ColumnName, Classifier] = Field(default_factory=dict)
    signals: dict[ColumnName, str] = Field(default_factory=dict)  # MODULE:FUNCTION

    @model_validator(mode="before")
    @classmethod
    def _preset_languages(cls, given: Any) -> Any:
        if isinstance(given, dict) and str(given.get("preset", "")).lower() != "none":
            return {"languages": DEFAULT_LANGUAGES} | given
        return given

    def languages_for(self, source: SourceFilters) -> list[str] | None:
        return source.languages if "languages" in source.model_fields_set else self.languages

    def limits_for(self, source: SourceFilters, language: str | None = None) -> dict[str, Limit]:
        """The preset, then these limits, then a source's own; at each level a language's last."""
        layers: list[Limits] = [
            DEFAULT_LIMITS if self.preset == "default" else {},
            {f"{name}_share": WORD_LIST_LIMIT for name in self.word_lists},
        ]
        for level in (self, source):
            layers += [level.limits, level.limits_by_language.get(language or "", {})]
        merged: dict[str, dict[str, Any]] = {}
        for layer in layers:
            for column, limit in layer.items():
                merged[column] = merged.get(column, {}) | limit.given() if limit else {}
        bounds = {c: {k: v for k, v in b.items() if v is not None} for c, b in merged.items()}
        return {column: Limit.model_construct(**b) for column, b in sorted(bounds.items()) if b}
