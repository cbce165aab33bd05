"""Read: turns pinned files into blocks of cleaned text.

A large file is first cut into chunks, so that every core can extract from it. Small files are
read whole, in bundles.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import pyarrow as pa

from raycorpus.config.corpus import Config
from raycorpus.config.sources import Source
from raycorpus.engine.bundles import stable_bundles
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.sources.compression import without_compression
from raycorpus.sources.reader import CHUNK_BYTES, CHUNK_RECORDS, Chunk, Options, format_of, formats
from raycorpus.sources.scan import chunks_of, options_of
from raycorpus.stages.blocks import Block
from raycorpus.stages.extract import Batch, Extracted, Recipe, extract, recipe_for
from raycorpus.stages.pin import Input
from raycorpus.stages.source_checks import check_read, check_start
from raycorpus.versions import code_version

CUT_FIRST_BYTES = 8 << 20
_BUNDLE_BYTES = 4 << 20
_COST_OF_A_FILE = 4 << 10  # so that a bundle holds at most about a thousand


@dataclass(frozen=True, slots=True)
class Readable:
    """An input, and how it is read."""

    input: Input
    packed: bool  # whether its name says that it is compressed
    format: str
    format_code: str
    max_expansion: float = field(compare=False)


@dataclass(frozen=True, slots=True)
class StoredChunk:
    first: int
    count: int
    size: int
    blob: Blob


def read(runner: Runner, config: Config, inputs: list[list[Input]]) -> list[Block]:
    for source, own in zip(config.sources, inputs, strict=True):
        check_start(source, own)
    sources = [
        ([_readable(file, source) for file in own], options_of(source), recipe_for(config, source))
        for source, own in zip(config.sources, inputs, strict=True)
    ]
    used = {file.format for own, _, _ in sources for file in own}
    modules = runner.modules.setdefault("read", set())  # so the release names their versions
    modules.update(formats()[name].__name__ for name in used)
    cutters = [
        Cut(file, options, about=file.input.url)
        for own, options, _ in sources
        for file in own
        if _is_large(file)
    ]
    cuts = iter(runner.run("read", cutters))
    plan = [
        (index, bundle, task)
        for index, source in enumerate(sources)
        for bundle, task in _plan(*source, cuts)
    ]
    results = runner.run("read", [task for _, _, task in plan])
    blocks: list[Block] = []
    found: list[list[tuple[list[str], Extracted]]] = [[] for _ in config.sources]
    for (index, bundle, task), extracts in zip(plan, results, strict=True):
        paths = [file.input.path for file in bundle]
        raw = [task.chunk.blob] if isinstance(task, ReadChunk) else []
        for one in extracts:
            found[index].append((paths, one))
            rows = sum(one.rows.values()) + one.segments
            stored = (one.texts, one.records, one.columns, one.segments, one.kinds, raw)
            blocks.append(Block(index, paths, rows, one.text_bytes, *stored))
    for source, own, extracted in zip(config.sources, inputs, found, strict=True):
        check_read(config, source, own, extracted)
    return blocks


def _readable(file: Input, source: Source) -> Readable:
    name, packed = format_of(file.url, source.format), without_compression(file.path) != file.path
    code = code_version(formats()[name].__name__)
    return Readable(file, packed, name, code, source.max_expansion)


def _is_large(file: Readable) -> bool:
    return file.input.size > CUT_FIRST_BYTES


def _plan(
    source: list[Readable], options: Options, recipe: Recipe, cuts: Iterator[list[StoredChunk]]
) -> Iterator[tuple[list[Readable], Task[list[Extracted]]]]:
    for large, group in groupby(source, _is_large):
        run = list(group)
        if large:
            for file in run:
                for chunk in next(cuts):
                    how = (file.format, file.format_code, options, recipe)
                    yield [file], ReadChunk(chunk, *how, about=file.input.url)
            continue
        names, sizes = [f.input.path for f in run], [f.input.size + _COST_OF_A_FILE for f in run]
        for bundle in stable_bundles(run, names, sizes, _BUNDLE_BYTES):
            yield bundle, ReadFiles(bundle, options, recipe, about=bundle[0].input.url)


def _chunks(file: Readable, options: Options) -> Iterator[Chunk]:
    return chunks_of(file.input.url, file.format, options, file.max_expansion, file.input)


def _extract_all(
    store: Store, chunks: Iterable[tuple[int, str, Chunk]], options: Options, recipe: Recipe
) -> list[Extracted]:
    blocks, batch, size = [], Batch(), 0
    for file, format, chunk in chunks:
        if size >= CHUNK_BYTES or len(batch.records) >= CHUNK_RECORDS:
            blocks.append(extract(store, batch, recipe))
            batch, size = Batch(), 0
        for line, record in formats()[format].parse(chunk, options):
            batch.lines.append(line)
            batch.records.append(record)
        batch.files += [file] * (len(batch.lines) - len(batch.files))
        size += len(chunk.data)
    return list(filter(None, [*blocks, extract(store, batch, recipe)]))


@dataclass(frozen=True)
class Cut(Task[list[StoredChunk]]):
    file: Readable
    options: Options

    def weight(self) -> int:
        return self.file.input.size

    def run(self, store: Store) -> list[StoredChunk]:
        return [
            StoredChunk(c.first, c.count, len(c.data), store.put(memoryview(pa.compress(c.data))))
            for c in _chunks(self.file, self.options)
        ]


@dataclass(frozen=True)
class ReadChunk(Task[list[Extracted]]):
    chunk: StoredChunk
    format: str
    format_code: str
    options: Options
    recipe: Recipe

    def run(self, store: Store) -> list[Extracted]:
        data = pa.decompress(store.get(self.chunk.blob), self.chunk.size, asbytes=True)
        chunks = [(0, self.format, Chunk(self.chunk.first, self.chunk.count, data))]
        return _extract_all(store, chunks, self.options, self.recipe)


@dataclass(frozen=True)
class ReadFiles(Task[list[Extracted]]):
    bundle: list[Readable]
    options: Options
    recipe: Recipe

    def weight(self) -> int:
        return sum(f.input.size * (3 if f.packed else 1) + _COST_OF_A_FILE for f in self.bundle)

    def run(self, store: Store) -> list[Extracted]:
        chunks = (
            (index, file.format, chunk)
            for index, file in enumerate(self.bundle)
            for chunk in _chunks(file, self.options)
        )
        return _extract_all(store, chunks, self.options, self.recipe)
