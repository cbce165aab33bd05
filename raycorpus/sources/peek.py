"""Looks at the start of a source, so that a mistyped field is refused before any work."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from raycorpus import files
from raycorpus.config.sources import Source
from raycorpus.sources.compression import DamagedFileError, compression_of, pieces
from raycorpus.sources.reader import Unreadable, format_of, formats
from raycorpus.sources.scan import chunks_of, options_of

_GLANCE_BYTES = 1 << 16


def first_records(source: Source, url: str) -> tuple[list[dict[str, Any]], bool]:
    """Those of a local JSON or CSV file's first chunk, and whether they show all of its fields."""
    format, options = format_of(url, source.format), options_of(source)
    if files.is_remote(url) or format not in ("jsonl", "csv"):
        return [], False
    chunks = list(islice(chunks_of(url, format, options, source.max_expansion), 2))
    parsed = formats()[format].parse(chunks[0], options) if chunks else ()
    records = [record for _, record in parsed if not isinstance(record, Unreadable)]
    return records, len(chunks) == 1


def unmentioned(url: str, paths: Iterable[str]) -> set[str]:
    """The fields whose name is not near the start of a local file. It parses nothing."""
    if files.is_remote(url):
        return set()
    try:
        with files.open_file(url) as raw:
            start = next(pieces(raw, compression_of(raw, url), _GLANCE_BYTES), b"")
    except (DamagedFileError, OSError):
        return set()  # the real read reports it

    def is_mentioned(name: str) -> bool:
        spellings = (json.dumps(name, ensure_ascii=plain) for plain in (True, False))
        in_header = name.encode() in start.partition(b"\n")[0].rstrip().split(b",")
        return in_header or any(spelling.encode() in start for spelling in spellings)

    return {path for path in paths if not is_mentioned(path.rpartition(".")[2])}
