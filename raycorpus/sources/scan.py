"""Reads one input file of any format, with no Ray and no workspace."""

from collections.abc import Iterator, Sequence
from typing import Any

from raycorpus import files
from raycorpus.config.sources import Source
from raycorpus.errors import UserError
from raycorpus.sources.compression import DamagedFileError, compression_of
from raycorpus.sources.reader import (
    Chunk,
    OpenFile,
    Options,
    Unreadable,
    format_of,
    formats,
)


def chunks_of(
    url: str, format: str, options: Options, max_expansion: float = float("inf")
) -> Iterator[Chunk]:
    try:
        with files.open_file(url) as raw:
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
        raise UserError(f"{url}: {error}.") from None


def read_records(
    url: str,
    *,
    fields: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record of a file, with its number. An unreadable one is an error that names it.

    `fields` are those that the caller needs. They find a table's header, in any letter case.
    """
    name, options = format_of(url, format), Options(encoding, tuple(fields))
    for chunk in chunks_of(url, name, options):
        for number, record in formats()[name].parse(chunk, options):
            if isinstance(record, Unreadable):
                raise UserError(
                    f"{url}:{number} cannot be read ({record.cause}: {record.detail}). "
                    "Repair it or remove it."
                )
            yield number, record


def fetch_record(source: Source, url: str, number: int) -> dict[str, Any] | Unreadable:
    """The record that a locator names, as the file holds it: not cleaned, and not masked."""
    name = format_of(url, source.format)
    options = Options(source.encoding, tuple(source.fields.text), html=source.html)
    for chunk in chunks_of(url, name, options):
        if chunk.first <= number < chunk.first + chunk.count:
            for found, record in formats()[name].parse(chunk, options):
                if found == number:
                    return record
    raise UserError(f"{url} has no record {number}. Check that it is the file that was pinned.")
