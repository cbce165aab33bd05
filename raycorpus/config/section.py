"""What every part of the config shares: unknown keys are errors, and locations hold no secrets."""

import re
from typing import Annotated, Any, Literal, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from raycorpus.errors import UserError, nearest


class UnknownKeyError(ValueError):
    def __init__(self, key: str, hint: str) -> None:
        super().__init__(f"unknown key; {hint}")
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise UnknownKeyError(str(key), nearest(str(key), cls.model_fields))
        # A heading with nothing under it, such as `filters:`, means that section's defaults.
        fields = cls.model_fields
        return {
            key: _in_any_case(value, fields[key].annotation)
            for key, value in given.items()
            if value is not None or not fields[key].default_factory
        }


def _in_any_case(value: Any, kind: Any) -> Any:
    """One of a fixed set of words may be written with capitals."""
    return value.lower() if isinstance(value, str) and get_origin(kind) is Literal else value


def _safe_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name) or len(name.encode()) > 128:
        raise ValueError(
            f"{name!r} cannot name a folder. Use up to 128 bytes of letters, digits, '_', '-' "
            "and '.', starting with a letter or digit"
        )
    return name


def check_name(what: str, name: str) -> None:
    try:
        _safe_name(name)
    except ValueError as error:
        raise UserError(f"{what}: {error}.") from None


def _without_credentials(location: str) -> str:
    if re.match(r"\w+://[^/]*@|\w+://[^/:]*:[^@]*@|https?://.*\?", location):
        raise ValueError(
            "a URL here may not hold credentials, because releases record it. "
            "Give them through the environment, such as AWS_ACCESS_KEY_ID"
        )
    return location


Name = Annotated[str, AfterValidator(_safe_name)]
Location = Annotated[str, AfterValidator(_without_credentials)]
