"""Estimates the storage that a build needs, from the names and sizes of its inputs alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

# Typical ratios for Chinese and English prose. docs/scaling.md has the measurements.
_EXPANSION = {".gz": 2.8, ".zst": 3.3, ".zstd": 3.3, ".bz2": 3.8, ".xz": 3.7, ".parquet": 2.2}
_MARKUP = {".warc", ".html", ".htm"}
_TEXT_IN_MARKUP = 0.1
_TYPICAL_RECORD_BYTES = 3200
_STAGED_CHUNKS = 0.65  # a large input is first stored in compressed chunks
_STAGED_FROM_BYTES = 8 << 20
_CACHE_PER_BYTE, _CACHE_PER_RECORD = 2.1, 1750
_RELEASE_PER_BYTE, _RELEASE_PER_RECORD = 0.97, 150


@dataclass(frozen=True)
class Footprint:
    """Bytes, for a build into an empty workspace that keeps every record."""

    text: int
    cache: int  # the intermediates
    release: int
    peak: int


def estimate_disk(
    inputs: Iterable[tuple[str, int]], *, remote: bool = False, records: int | None = None
) -> Footprint:
    """`inputs` are paths with their sizes. `remote` says that the workspace is on S3.

    Without `records`, a record is taken to hold 3.2 KB. Very short ones need several times more.
    """
    text = chunks = 0.0
    for path, size in inputs:
        suffixes = PurePosixPath(path.lower()).suffixes[-2:]
        expansion = _EXPANSION.get(suffixes[-1], 1) if suffixes else 1
        content = [suffix for suffix in suffixes if suffix not in _EXPANSION][-1:]
        text += size * expansion * (_TEXT_IN_MARKUP if _MARKUP.intersection(content) else 1)
        chunks += size * expansion * _STAGED_CHUNKS if size > _STAGED_FROM_BYTES else 0
    count = text / _TYPICAL_RECORD_BYTES if records is None else records
    cache = round(chunks + text * _CACHE_PER_BYTE + count * _CACHE_PER_RECORD)
    release = round(text * _RELEASE_PER_BYTE + count * _RELEASE_PER_RECORD)
    # S3 cannot rename, so a release is there twice while it is published.
    return Footprint(round(text), cache, release, cache + release * (2 if remote else 1))
