"""What a format provides, and how a file finds its format.

A module in `formats/` declares `EXTENSIONS` and two functions. `cut(file, options)` yields chunks
and does little else, because it runs on one core for a whole file. `parse(chunk, options)` gives
each record's number with its fields, or with why it cannot be read.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any, Protocol, cast

from raycorpus.config.sources import Html
from raycorpus.errors import UserError, nearest
from raycorpus.plugins import modules_in
from raycorpus.sources.compression import PIECE_BYTES, pieces, without_compression

CHUNK_BYTES = PIECE_BYTES
CHUNK_RECORDS = 1 << 16
MAX_RECORD_BYTES = 128 << 20
_FREE_BYTES, _FREE_RECORDS = 1 << 30, 2_000_000  # no file is taken for a bomb before either
_COST_OF_A_RECORD = 100  # in bytes, so that a bomb of very short lines counts too
_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[ _-](?=[^\W_])")
RAW_CHARS = 4096  # how much of an unreadable record is kept for its excerpt


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    text_fields: tuple[str, ...] = ()  # a table's header names at least one of them
    fields: tuple[str, ...] | None = None  # every field that will be looked up; None for all
    html: Html = field(default_factory=Html)

    def respelled(self, names: Collection[str]) -> dict[str, str]:
        """Those of a file's field names that the config spells otherwise, as in `Group ID`."""
        exact, by_plain_name = _spellings((*(self.fields or ()), *self.text_fields))
        found: dict[str, str] = {}  # of several spellings the exact one wins, else the first
        for name in names:
            other = name if name in exact else by_plain_name.get(plain_name(name), name)
            if other not in names:
                found.setdefault(other, name)
        return {name: other for other, name in found.items()}


@cache
def _spellings(paths: tuple[str, ...]) -> tuple[set[str], dict[str, str]]:
    names = [name for path in paths for name in (path.partition(".")[0], path)]
    return set(names), {plain_name(name): name for name in names}


def plain_name(name: str) -> str:
    """A field's name without its letter case and what joins its words. `_id` is not `id`."""
    return _BETWEEN_WORDS.sub("", name.strip().casefold())


@dataclass(frozen=True, slots=True)
class OpenFile:
    raw: IO[bytes]
    size: int
    compression: str | None
    max_expansion: float

    def check_expansion(self, unpacked: int, records: int = 0) -> None:
        packed = self.raw.tell() if self.compression else self.size
        is_large = unpacked > _FREE_BYTES or records > _FREE_RECORDS
        if is_large and unpacked + records * _COST_OF_A_RECORD > self.max_expansion * packed:
            raise UserError(
                f"it unpacks to over {self.max_expansion:g} times its size, as a decompression "
                "bomb does. If it is real text, raise the source's `max_expansion`"
            )

    def pieces(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        for number, piece in enumerate(pieces(self.raw, self.compression, size)):
            self.check_expansion(number * size + len(piece))
            yield piece

    def whole(self) -> bytes:
        """The content of a file that is one record."""
        content = bytearray()
        for piece in self.pieces():
            content += piece
            if len(content) > MAX_RECORD_BYTES:
                raise too_long("the file, which is one record unless `format` is `lines`,")
        return bytes(content)


@dataclass(frozen=True, slots=True)
class Chunk:
    first: int  # the number of its first record, from 1
    count: int  # how many numbers it covers
    data: bytes


class Document(dict[str, Any]):
    """A record whose fields the format names itself: `text`, and `id`, `url`, `date`, `source`."""


class Cells(dict[str, Any]):
    """A record from a table without types, where a number is written as text."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    cause: str  # a snake_case rule for the ledger
    detail: str
    raw: str = ""  # the start of what was there
    known: Document | None = None  # what is known of a document that gave no text


Parsed = tuple[int, dict[str, Any] | Unreadable]


class Format(Protocol):
    __name__: str
    EXTENSIONS: tuple[str, ...]

    def cut(self, file: OpenFile, options: Options) -> Iterator[Chunk]: ...

    def parse(self, chunk: Chunk, options: Options) -> Iterable[Parsed]: ...


def too_long(what: str) -> UserError:
    limit = MAX_RECORD_BYTES >> 20
    return UserError(f"{what} is over the limit of {limit} MiB for a record. Split it or remove it")


def start_of(data: bytes) -> str:
    return data[: RAW_CHARS * 4].decode("utf-8", "replace")[:RAW_CHARS]


def formats() -> dict[str, Format]:
    return cast(dict[str, Format], modules_in("raycorpus.sources.formats"))


@cache
def _by_extension() -> dict[str, str]:
    return {e[1:]: name for name, format in formats().items() for e in format.EXTENSIONS}


def known_format(path: str) -> str | None:
    _, dot, extension = without_compression(path).rpartition(".")
    return _by_extension().get(extension.lower()) if dot else None


def format_named(given: str) -> str:
    """The format that a source's `format:` means: its name, or one of its extensions."""
    names = _by_extension() | {name: name for name in formats()}
    if (name := names.get(given.lower().lstrip("."))) is None:
        raise UserError(f"format: '{given}' is not a format; {nearest(given, names)}")
    return name


def format_of(path: str, given: str | None = None) -> str:
    if (name := format_named(given) if given else known_format(path)) is None:
        raise UserError(
            f"{path} has no extension that names a format ({', '.join(sorted(_by_extension()))}). "
            "Unpack it if it is an archive, leave it out of `path`, or set the source's `format`."
        )
    return name
