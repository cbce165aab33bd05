"""Read: turns pinned files into blocks of cleaned text.

A large file is first cut into chunks, so that every core can extract from it. Small files are
read whole, in bundles.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import pyarrow as pa

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.config.sources import Fields, Source
from raycorpus.engine.bundles import stable_bundles
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.errors import UserError
from raycorpus.sources.compression import DAMAGE, compression_of, decompressed
from raycorpus.sources.listing import stamp_of
from raycorpus.sources.reader import (
    CHUNK_BYTES,
    CHUNK_RECORDS,
    Chunk,
    Unreadable,
    format_of,
    formats,
)
from raycorpus.sources.records import Record, record_mapper
from raycorpus.stages.blocks import Block
from raycorpus.stages.extract import Batch, Extracted, Trouble, extract
from raycorpus.stages.pin import Input
from raycorpus.versions import code_version

_CUT_FIRST_BYTES = 8 << 20
_BUNDLE_BYTES = 4 << 20
_COST_OF_A_FILE = 4 << 10  # so that a bundle holds at most about a thousand

_ADVICE = {
    "missing_text": "Name the field that holds the text in the source's `fields: {text: ...}`.",
    "text_not_a_string": "Name a field that holds a string in the source's `fields: {text: ...}`.",
    "bad_utf8": "The file is in another encoding, or compressed under a name that does not say so.",
}


@dataclass(frozen=True, slots=True)
class Readable:
    """An input, and how it is read."""

    input: Input
    compression: str
    format: str
    format_code: str


@dataclass(frozen=True, slots=True)
class StoredChunk:
    first: int
    size: int
    blob: Blob


def read(runner: Runner, config: Config, inputs: list[list[Input]]) -> list[Block]:
    readables = [[_readable(file) for file in source if file.size] for source in inputs]
    large = [file for source in readables for file in source if _is_large(file)]
    cuts = runner.run("read", [Cut(file, about=file.input.url) for file in large])
    chunks = dict(zip(large, cuts, strict=True))
    plan = [
        (index, bundle, task)
        for index, source in enumerate(config.sources)
        for bundle, task in _plan(readables[index], chunks, source.fields, config.clean)
    ]
    results = runner.run("read", [task for _, _, task in plan])
    blocks: list[Block] = []
    found: list[list[tuple[list[str], Extracted]]] = [[] for _ in config.sources]
    for (index, bundle, _), extracts in zip(plan, results, strict=True):
        paths = [file.input.path for file in bundle]
        for one in extracts:
            found[index].append((paths, one))
            rows, edits = sum(one.rows.values()), {"edits": one.edits}
            blocks.append(Block(index, paths, rows, one.text_bytes, one.texts, one.records, edits))
    for source, extracted in zip(config.sources, found, strict=True):
        _refuse_mostly_unreadable(source, extracted)
    return blocks


def _readable(file: Input) -> Readable:
    name = format_of(file.url)
    return Readable(file, compression_of(file.path), name, code_version(formats()[name].__name__))


def _is_large(file: Readable) -> bool:
    return file.input.size > _CUT_FIRST_BYTES


def _plan(
    source: list[Readable], chunks: dict[Readable, list[StoredChunk]], fields: Fields, clean: Clean
) -> Iterator[tuple[list[Readable], Task[list[Extracted]]]]:
    for large, group in groupby(source, _is_large):
        run = list(group)
        if large:
            for file in run:
                for chunk in chunks[file]:
                    how = (file.format, file.format_code, fields, clean)
                    yield [file], ReadChunk(chunk, *how, about=file.input.url)
            continue
        names, sizes = [f.input.path for f in run], [f.input.size + _COST_OF_A_FILE for f in run]
        for bundle in stable_bundles(run, names, sizes, _BUNDLE_BYTES):
            yield bundle, ReadFiles(bundle, fields, clean, about=bundle[0].input.url)


def _refuse_mostly_unreadable(source: Source, found: list[tuple[list[str], Extracted]]) -> None:
    records: Counter[str] = Counter()
    troubles: dict[str, list[Trouble]] = {}
    for paths, extracted in found:
        records.update({paths[file]: rows for file, rows in extracted.rows.items()})
        for file, trouble in extracted.troubles.items():
            troubles.setdefault(paths[file], []).append(trouble)
    for path, own in troubles.items():
        unreadable = sum(trouble.unreadable for trouble in own)
        if unreadable > source.max_unreadable * records[path]:
            worst = max(own, key=lambda trouble: trouble.unreadable)
            advice = _ADVICE.get(worst.cause, "Check that the file is in the format its name says.")
            raise UserError(
                f"Source '{source.name}': {unreadable} of the {records[path]} records in {path} "
                f"are unreadable, mostly {worst.cause} (line {worst.line}: {worst.detail}). "
                f"{advice} To quarantine them and go on, raise the source's `max_unreadable`."
            )


def _chunks(file: Readable) -> Iterator[Chunk]:
    url = file.input.url
    try:
        with files.open_file(url) as stream:
            yield from formats()[file.format].cut(decompressed(stream, file.compression))
    except DAMAGE as error:
        raise UserError(f"{url} is truncated or corrupt ({error}). Fetch it again.") from None
    except UserError as error:
        raise UserError(f"{url}: {error}.") from None
    finally:
        if not files.exists(url) or stamp_of(files.filesystem(url).info(url)) != file.input.stamp:
            raise UserError(f"{url} changed during the build. Run `raycorpus pin`, then build.")


def _extract_all(
    store: Store, chunks: Iterable[tuple[int, str, Chunk]], fields: Fields, clean: Clean
) -> list[Extracted]:
    to_record = record_mapper(fields)
    blocks, batch, size = [], Batch(), 0
    for file, format, chunk in chunks:
        if batch.records and (size >= CHUNK_BYTES or len(batch.records) >= CHUNK_RECORDS):
            blocks.append(extract(store, batch, clean))
            batch, size = Batch(), 0
        for line, parsed in formats()[format].parse(chunk):
            batch.lines.append(line)
            batch.records.append(
                Record(parsed) if isinstance(parsed, Unreadable) else to_record(parsed)
            )
        batch.files += [file] * (len(batch.lines) - len(batch.files))
        size += len(chunk.data)
    return [*blocks, extract(store, batch, clean)] if batch.records else blocks


@dataclass(frozen=True)
class Cut(Task[list[StoredChunk]]):
    file: Readable

    def weight(self) -> int:
        return self.file.input.size

    def run(self, store: Store) -> list[StoredChunk]:
        return [
            StoredChunk(
                chunk.first, len(chunk.data), store.put(memoryview(pa.compress(chunk.data)))
            )
            for chunk in _chunks(self.file)
        ]


@dataclass(frozen=True)
class ReadChunk(Task[list[Extracted]]):
    chunk: StoredChunk
    format: str
    format_code: str
    fields: Fields
    clean: Clean

    def run(self, store: Store) -> list[Extracted]:
        data = pa.decompress(store.get(self.chunk.blob), self.chunk.size, asbytes=True)
        chunks = [(0, self.format, Chunk(self.chunk.first, data))]
        return _extract_all(store, chunks, self.fields, self.clean)


@dataclass(frozen=True)
class ReadFiles(Task[list[Extracted]]):
    bundle: list[Readable]
    fields: Fields
    clean: Clean

    def weight(self) -> int:
        return sum(
            f.input.size * (3 if f.compression else 1) + _COST_OF_A_FILE for f in self.bundle
        )

    def run(self, store: Store) -> list[Extracted]:
        chunks = ((i, f.format, chunk) for i, f in enumerate(self.bundle) for chunk in _chunks(f))
        return _extract_all(store, chunks, self.fields, self.clean)
