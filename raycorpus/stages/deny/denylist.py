"""The deny list's file: one JSON object for each line. It holds ids and hashes, never text."""

import hashlib
import re
from typing import Any, Self
from urllib.parse import quote, unquote

import orjson
from pydantic import Field, ValidationError, model_validator

from raycorpus import files
from raycorpus.config.load import describe
from raycorpus.config.section import Section
from raycorpus.errors import UserError, refuse_newer

FORMAT_VERSION = 1
MOST_ENTRIES = 1_000_000
_URL_PART = re.compile(
    r"%[c-f][\da-f](?:%[89ab][\da-f])+|.", re.IGNORECASE | re.DOTALL
)  # a character


class Entry(Section):
    """A pattern (`url` or `source`) or one record (`id`, with what is known of its text)."""

    format_version: int = FORMAT_VERSION
    url: str | None = Field(default=None, min_length=1)
    source: str | None = None
    id: str | None = None
    fingerprint: str | None = None
    sketch: str | None = Field(default=None, pattern="^[0-9a-f]{512}$")
    numbers: str | None = Field(default=None, pattern="^[0-9a-f]{16}$")
    copy_of: str | None = None  # a copy is denied, but its own near copies are not

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if [self.url, self.source, self.id].count(None) != 2:
            raise ValueError("give exactly one of id, url and source")
        return self


DenyList = list[Entry]


def deny_summary(entries: DenyList) -> dict[str, Any]:
    """What a release records of the list that it was built with."""
    return {"entries": len(entries), "sha256": hashlib.sha256(deny_list_bytes(entries)).hexdigest()}


def url_pattern(glob: str) -> str:
    """A regular expression for RE2. `*` is any text and `?` any character; case is ignored.

    An address copied from a browser may lack its scheme, and differ in what is percent-encoded.
    """
    scheme = "" if "://" in glob else "(?:[a-z]+://)?"
    return f"(?is)^{scheme}{_URL_PART.sub(_part_pattern, glob)}$"


def _part_pattern(part: re.Match[str]) -> str:
    written = part[0]
    if written.isascii() and len(written) == 1:
        return {"*": ".*", "?": "."}.get(written) or re.escape(written)
    plain = unquote(written)
    return f"(?:{written}|{re.escape(plain)}|{quote(plain)})"


def read_deny_list(url: str) -> list[Entry]:
    try:
        lines = files.read(url).removeprefix(b"\xef\xbb\xbf").splitlines()
    except FileNotFoundError:
        return []
    return [_parse(line, f"{url}, line {n}") for n, line in enumerate(lines, 1) if line.strip()]


def _parse(line: bytes, where: str) -> Entry:
    try:
        given = orjson.loads(line)
        refuse_newer(given, FORMAT_VERSION, where)
        return Entry.model_validate(given)
    except orjson.JSONDecodeError:
        problem = "not valid JSON"
    except ValidationError as error:
        problem = describe(error)
    raise UserError(f"{where}: {problem}. Mend the line; a build never skips part of a deny list.")


def deny_list_bytes(entries: list[Entry]) -> bytes:
    return b"".join(orjson.dumps(entry.model_dump(exclude_none=True)) + b"\n" for entry in entries)


def check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise UserError(
            f"A deny list holds at most {MOST_ENTRIES:,} entries, and this would make "
            f"{entries:,}. Remove a source that large from the config instead."
        )


def write_deny_list(url: str, entries: list[Entry]) -> None:
    check_size(len(entries))
    files.write(url, deny_list_bytes(entries))
