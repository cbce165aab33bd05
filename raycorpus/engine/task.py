"""A task: a pure function of its fields, cached under their content and its code's version."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, get_type_hints

import orjson
from pydantic import BaseModel, TypeAdapter

from raycorpus.engine.store import Blob, Store, digest_of
from raycorpus.versions import code_version

R = TypeVar("R")


@dataclass(frozen=True)
class Task(ABC, Generic[R]):
    """Subclasses are frozen dataclasses. A field with `compare=False` stays out of the key.

    A task may run twice, so it writes only through the store, or the same bytes each time.
    """

    about: str = field(default="", compare=False, kw_only=True)  # the input, for error messages
    cached: ClassVar[bool] = True

    @abstractmethod
    def run(self, store: Store) -> R:
        """Does the work. The return annotation says how the result is stored."""

    def weight(self) -> int:
        """Roughly how many bytes the task reads."""
        return sum(blob.size for blob in blobs_in(self))

    def shares(self) -> object:
        """Tasks that return the same value (not None) run in one process, in turn."""
        return None

    def quoting(self) -> list[Blob]:
        """Those of its inputs that may quote a record and that no block lists, for `gc`."""
        return []

    def key(self) -> str:
        kind = type(self)
        identity = [kind.__module__, kind.__qualname__, code_version(kind.__module__), self]
        return content_key(identity)


def _keyed(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return {name: getattr(value, name) for name in _keyed_fields(value.__class__)}


@cache
def _keyed_fields(kind: Any) -> list[str]:
    return [f.name for f in fields(kind) if f.compare]


def content_key(value: object) -> str:
    return digest_of(orjson.dumps(value, _keyed, orjson.OPT_PASSTHROUGH_DATACLASS))


def to_plain(value: object) -> Any:
    """What a key sees of `value`, as JSON data."""
    return orjson.loads(orjson.dumps(value, _keyed, orjson.OPT_PASSTHROUGH_DATACLASS))


def blobs_in(value: Any) -> Iterator[Blob]:
    """Every blob that a task or a result refers to."""
    if isinstance(value, Blob):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from blobs_in(item)
    elif is_dataclass(value):
        for member in fields(value):
            yield from blobs_in(getattr(value, member.name))


@cache
def result_codec(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(kind.run)["return"])
