"""Estimates the storage that a build needs, from its inputs' sizes and the start of one of each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from raycorpus import files
from raycorpus.config.sources import Source
from raycorpus.engine.shuffle import FAN
from raycorpus.sources.compression import compression_of, pieces
from raycorpus.sources.reader import format_of
from raycorpus.sources.scan import chunks_of, options_of
from raycorpus.stages.read import CUT_FIRST_BYTES

# docs/scaling.md has the builds that these are fitted to.
_CACHE_PER_BYTE, _CACHE_PER_RECORD = 3.2, 2000
_RELEASE_PER_BYTE, _RELEASE_PER_RECORD = 0.97, 150
_MERGES_FROM_RECORDS, _MERGE_PER_RECORD = 4_000_000, 1700
_STAGED_PER_BYTE = 0.65  # a large input is first stored in chunks
_PARQUET_EXPANSION = 2.2
_TEXT_IN_MARKUP = 0.1
_SAMPLE_BYTES = 8 << 20


@dataclass(frozen=True)
class Footprint:
    """Bytes, for a build into an empty workspace that keeps every record."""

    text: int
    cache: int  # the intermediates
    release: int
    peak: int


def estimate_disk(
    sources: Iterable[tuple[Source, dict[str, int]]], *, remote: bool = False
) -> Footprint:
    """Each source comes with its files' sizes, by URL. `remote`: the workspace is on S3."""
    text = staged = records = 0.0
    for source, sizes in sources:
        if not sum(sizes.values()):
            continue
        sample = max(sizes, key=sizes.__getitem__)
        format = format_of(sample, source.format)
        record_bytes, expansion = _record_bytes(source, sample, format), _expansion(sample, format)
        unpacked = sum(sizes.values()) * expansion
        share = source.slice.share if source.slice else 1
        is_markup = format in ("html", "warc") and ".wet" not in sample.lower()
        text += unpacked * share * (_TEXT_IN_MARKUP if is_markup else 1)
        records += max(unpacked / record_bytes, len(sizes)) * share
        staged += sum(size for size in sizes.values() if size > CUT_FIRST_BYTES) * expansion
    merges = math.ceil(math.log(max(records / _MERGES_FROM_RECORDS, 1), FAN))
    per_record = _CACHE_PER_RECORD + merges * _MERGE_PER_RECORD
    cache = round(staged * _STAGED_PER_BYTE + text * _CACHE_PER_BYTE + records * per_record)
    release = round(text * _RELEASE_PER_BYTE + records * _RELEASE_PER_RECORD)
    # S3 cannot rename, so a release is there twice while it is published.
    return Footprint(round(text), cache, release, cache + release * (2 if remote else 1))


def _record_bytes(source: Source, url: str, format: str) -> float:
    chunk = next(chunks_of(url, format, options_of(source), source.max_expansion), None)
    return len(chunk.data) / chunk.count if chunk and chunk.count and chunk.data else math.inf


def _expansion(url: str, format: str) -> float:
    if format == "parquet":
        return _PARQUET_EXPANSION
    with files.open_file(url) as raw:
        start = next(pieces(raw, compression_of(raw, url), _SAMPLE_BYTES), b"")
        return len(start) / raw.tell()
