"""Read: turns pinned files into blocks of cleaned text.

A large file is first cut into chunks, so that every core can extract from it. Small files are
read whole, in bundles.
"""

from collections import Counter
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
from raycorpus.errors import UserError
from raycorpus.sources.compression import without_compression
from raycorpus.sources.listing import stamp_of
from raycorpus.sources.peek import keys_without_text
from raycorpus.sources.reader import CHUNK_BYTES, CHUNK_RECORDS, Chunk, Options, format_of, formats
from raycorpus.sources.records import fields_named
from raycorpus.sources.scan import chunks_of, options_of
from raycorpus.stages.blocks import Block
from raycorpus.stages.carry import FORMATTED, NUMERIC_KINDS
from raycorpus.stages.extract import Batch, Extracted, Recipe, Trouble, extract, recipe_for
from raycorpus.stages.pin import Input
from raycorpus.versions import code_version

_CUT_FIRST_BYTES = 8 << 20
_BUNDLE_BYTES = 4 << 20
_COST_OF_A_FILE = 4 << 10  # so that a bundle holds at most about a thousand

_KEYS_SHOWN = 20
_SET_ENCODING = "Set the source's `encoding`, such as gb18030, big5 or utf-16."
_ADVICE = {
    "missing_text": "Name the field that holds the text in the source's `fields: {text: ...}`.",
    "text_not_a_string": "Name a field that holds a string in the source's `fields: {text: ...}`.",
    "bad_utf8": _SET_ENCODING,
    "bad_encoding": _SET_ENCODING,
    "bad_csv": "Put quotes around cells that hold the separator, and double the quotes in them.",
}
_OTHER_ADVICE = "If the file is not in the format that its name says, set the source's `format`."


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
        if own and source.max_unreadable < 1:
            _refuse_wrong_text_field(source, own[0])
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
    for source, extracted in zip(config.sources, found, strict=True):
        _refuse_mostly_unreadable(source, extracted)
        _refuse_idle_limits(config, source, [one for _, one in extracted])
        _refuse_absent_fields(source, [one for _, one in extracted])
    return blocks


def _readable(file: Input, source: Source) -> Readable:
    name, packed = format_of(file.url, source.format), without_compression(file.path) != file.path
    code = code_version(formats()[name].__name__)
    return Readable(file, packed, name, code, source.max_expansion)


def _is_large(file: Readable) -> bool:
    return file.input.size > _CUT_FIRST_BYTES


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


def _refuse_wrong_text_field(source: Source, first: Input) -> None:
    if keys := keys_without_text(source, first.url):
        raise UserError(
            f"Source '{source.name}': {first.path} has no '{', '.join(source.fields.text)}' text; "
            f"the fields are: {', '.join(keys[:_KEYS_SHOWN])}. {_ADVICE['missing_text']} "
            "To quarantine such records and go on, set its `max_unreadable` to 1."
        )


def _refuse_absent_fields(source: Source, found: list[Extracted]) -> None:
    """A mistyped group or parent field would otherwise let relatives into different splits."""
    for path, key in fields_named(source.fields).items():
        if found and all(path in one.absent for one in found):
            raise UserError(
                f"Source '{source.name}': fields.{key} names the field '{path}', which no record "
                "has. Correct its name, or remove it."
            )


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
            raise UserError(
                f"Source '{source.name}': {unreadable} of the {records[path]} records in {path} "
                f"are unreadable, mostly {worst.cause} ({path}:{worst.line}: {worst.detail}). "
                f"{_ADVICE.get(worst.cause, _OTHER_ADVICE)} "
                "To quarantine them and go on, raise the source's `max_unreadable`."
            )


def _refuse_idle_limits(config: Config, source: Source, found: list[Extracted]) -> None:
    """An unknown value passes a limit, so a mistyped field would let every record through."""
    languages = (None, *config.filters.limits_by_language, *source.limits_by_language)
    limited = {name for one in languages for name in config.filters.limits_for(source, one)}
    for name, path in source.fields.carry.items():
        kinds = {kind for one in found for kind in one.kinds[name]}
        if name in limited and FORMATTED in kinds:
            raise UserError(
                f"Source '{source.name}': a limit names '{name}', but the field '{path}' has "
                "numbers with separators or a per cent sign, like 1,200 or 3,5, which can be read "
                "in two ways. Save them as plain numbers, like 1200 or 3.5."
            )
        if found and name in limited and not kinds & NUMERIC_KINDS:
            raise UserError(
                f"Source '{source.name}': a limit names '{name}', but no record has a number in "
                f"the field '{path}'. Correct `fields.carry`, or lift the limit with null."
            )


def _chunks(file: Readable, options: Options) -> Iterator[Chunk]:
    url, stamp = file.input.url, file.input.stamp
    try:
        yield from chunks_of(url, file.format, options, file.max_expansion)
    finally:
        if stamp and _stamp_now(url) != stamp:
            raise UserError(f"{url} changed during the build. Run `raycorpus pin`, then build.")


def _stamp_now(url: str) -> str | None:
    try:
        return stamp_of(url)
    except FileNotFoundError:
        return None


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
