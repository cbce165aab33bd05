"""What a format provides, and how a file finds its format.

A module in `formats/` declares `EXTENSIONS` and two functions. `cut(stream)` yields chunks and does
little else, because it runs on one core for a whole file. `parse(chunk)` yields each record's
number with its fields, or with why it cannot be read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, Protocol, cast

from raycorpus.errors import UserError
from raycorpus.plugins import modules_in
from raycorpus.sources.compression import without_compression

CHUNK_BYTES = 16 << 20
CHUNK_RECORDS = 1 << 16
MAX_RECORD_BYTES = 128 << 20


@dataclass(frozen=True, slots=True)
class Chunk:
    first: int  # the number of its first record, from 1
    data: bytes


@dataclass(frozen=True, slots=True)
class Unreadable:
    cause: str  # a snake_case rule for the ledger
    detail: str
    raw: str = ""  # the start of what was there


Parsed = tuple[int, dict[str, Any] | Unreadable]


class Format(Protocol):
    __name__: str
    EXTENSIONS: tuple[str, ...]

    def cut(self, stream: IO[bytes]) -> Iterator[Chunk]: ...

    def parse(self, chunk: Chunk) -> Iterator[Parsed]: ...


def formats() -> dict[str, Format]:
    return cast(dict[str, Format], modules_in("raycorpus.sources.formats"))


def known_format(path: str) -> str | None:
    name = without_compression(path).lower()
    return next(
        (key for key, format in formats().items() if name.endswith(format.EXTENSIONS)), None
    )


def format_of(path: str) -> str:
    if (name := known_format(path)) is None:
        known = ", ".join(sorted(e for format in formats().values() for e in format.EXTENSIONS))
        raise UserError(f"{path} has no extension that names a format ({known}).")
    return name
