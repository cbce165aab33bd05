"""Looks at the start of a source, so that a wrong text field is refused before any work."""

import json

from raycorpus import files
from raycorpus.config.sources import Source
from raycorpus.sources.compression import DamagedFileError, compression_of, pieces
from raycorpus.sources.reader import Unreadable, format_of, formats
from raycorpus.sources.records import text_fields, text_of
from raycorpus.sources.scan import chunks_of, options_of

_GLANCE_BYTES = 1 << 16


def keys_without_text(source: Source, url: str) -> list[str]:
    """The keys of a local JSON file's records, if its whole first chunk has no text field."""
    if files.is_remote(url) or format_of(url, source.format) != "jsonl" or _names_text(source, url):
        return []
    options = options_of(source)
    chunk = next(chunks_of(url, "jsonl", options, source.max_expansion), None)
    keys: dict[str, None] = {}
    for _, record in formats()["jsonl"].parse(chunk, options) if chunk else ():
        if not isinstance(record, Unreadable):
            text = text_of(record, source.fields)
            if not isinstance(text, Unreadable) or text.cause != "missing_text":
                return []
            keys |= dict.fromkeys(record)
    return list(keys)


def _names_text(source: Source, url: str) -> bool:
    """Every build asks, so this parses nothing. When in doubt, the real read is the judge."""
    try:
        with files.open_file(url) as raw:
            start = next(pieces(raw, compression_of(raw, url), _GLANCE_BYTES), b"")
    except (DamagedFileError, OSError):
        return True
    names = (path.rpartition(".")[2] for path in text_fields(source.fields))
    spellings = (json.dumps(name, ensure_ascii=plain) for name in names for plain in (True, False))
    return any(spelling.encode().lower() in start.lower() for spelling in spellings)
