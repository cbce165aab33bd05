"""Reads one input file of any format, with no Ray and no workspace."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from raycorpus import files
from raycorpus.config.sources import Source
from raycorpus.errors import UserError
from raycorpus.sources import hub
from raycorpus.sources.compression import DamagedFileError, compression_of
from raycorpus.sources.pinned import Pin, open_pinned
from raycorpus.sources.reader import (
    Chunk,
    OpenFile,
    Options,
    Parsed,
    Unreadable,
    format_of,
    formats,
)
from raycorpus.sources.records import fields_read, text_fields

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def options_of(source: Source) -> Options:
    looked_up = (*fields_read(source.fields), *source.fields_needed().values())
    return Options(source.encoding, text_fields(source.fields), looked_up, source.html)


def chunks_of(
    url: str,
    format: str,
    options: Options,
    max_expansion: float = float("inf"),
    pin: Pin | None = None,
) -> Iterator[Chunk]:
    """With a `pin`, the chunks are of the pinned bytes if they come to an end without an error."""
    try:
        with (
            hub.errors_explained(url),
            open_pinned(url, pin) if pin else files.open_file(url) as raw,
        ):
            if raw.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise UserError("it is a Git LFS pointer, not the data. Run `git lfs pull`")
            size = raw.seek(0, 2)
            raw.seek(0)
            file = OpenFile(raw, size, compression_of(raw, url) if size else None, max_expansion)
            unpacked = 0
            for chunk in formats()[format].cut(file, options):
                unpacked += len(chunk.data)
                file.check_expansion(unpacked, chunk.first + chunk.count)
                yield chunk
    except DamagedFileError as error:
        raise UserError(f"{url} is truncated or corrupt ({error}). Fetch it again.") from None
    except UserError as error:
        raise UserError(f"{url}: {str(error).removesuffix('.')}.") from None


def read_records(
    url: str,
    *,
    fields: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    pin: Pin | None = None,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record of a file, with its number. An unreadable one is an error that names it.

    `fields` are those that the caller needs. They find a table's header, in any letter case.
    """
    name, options = format_of(url, format), Options(encoding, tuple(fields))
    for chunk in chunks_of(url, name, options, pin=pin):
        for number, record in formats()[name].parse(chunk, options):
            if isinstance(record, Unreadable):
                raise UserError(
                    f"{url}:{number} cannot be read ({record.cause}: {record.detail}). "
                    "Repair it or remove it."
                )
            yield number, record


def fetch_records(source: Source, url: str, numbers: Iterable[int]) -> Iterator[Parsed]:
    """The records that locators name, in the file's order: not cleaned, and not masked."""
    name, missing = format_of(url, source.format), set(numbers)
    options, wanted = replace(options_of(source), fields=None), sorted(missing)
    for chunk in chunks_of(url, name, options) if missing else ():
        if bisect_left(wanted, chunk.first) < bisect_left(wanted, chunk.first + chunk.count):
            for number, record in formats()[name].parse(chunk, options):
                if number in missing:
                    missing.remove(number)
                    yield number, record
                if not missing:
                    return
    if missing:
        raise UserError(
            f"{url} has no record {min(missing)}. Check that it is the file that was pinned."
        )
