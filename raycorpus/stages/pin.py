"""Pin: resolves each source to files with sizes and SHA-256, and holds a build to its manifest."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import orjson

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.config.curation import Benchmark
from raycorpus.config.sources import Source
from raycorpus.engine.store import Store
from raycorpus.engine.task import content_key
from raycorpus.errors import UserError
from raycorpus.sources.listing import list_files, root_of
from raycorpus.sources.manifest import (
    Manifest,
    PinnedFile,
    PinnedSource,
    differences,
    read_manifest,
)
from raycorpus.sources.reader import known_format
from raycorpus.stages.encode.tokenizer import pin_tokenizer

_CHANGES_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Input:
    """A pinned file. Tasks are keyed on its content alone, so moving it costs nothing."""

    sha256: str
    size: int
    path: str = field(compare=False)  # relative to the source's root
    url: str = field(compare=False)
    stamp: str = field(compare=False)


@dataclass(frozen=True)
class Pinned:
    manifest: Manifest
    inputs: list[list[Input]]  # for each source, in the config's order
    benchmarks: list[list[Input]]  # likewise, for each entry of `decontaminate`


def pin(config: Config, *, again: bool = False, write: bool = True) -> Pinned:
    """Pins the inputs if there is no manifest, or `again`. Otherwise refuses any that changed."""
    earlier = None
    if not again and files.exists(config.manifest_url):
        earlier = read_manifest(config.manifest_url)
    inputs, sources = _hash_all(config, config.sources)
    benchmark_inputs, benchmarks = _hash_all(config, config.decontaminate)
    tokenizer = pin_tokenizer(config.tokenizer, earlier.tokenizer if earlier else None)
    manifest = Manifest(sources=sources, benchmarks=benchmarks, tokenizer=tokenizer)
    if earlier and (changes := differences(earlier, manifest)):
        more = len(changes) - _CHANGES_SHOWN
        shown = changes[:_CHANGES_SHOWN] + ([f"and {more} more"] if more > 0 else [])
        raise UserError(
            f"The inputs differ from {config.manifest_url}:\n  "
            + "\n  ".join(shown)
            + "\nRestore them, or accept them with `raycorpus pin`."
        )
    if write and (earlier is None or (tokenizer and tokenizer != earlier.tokenizer)):
        files.write_json(config.manifest_url, manifest)
    return Pinned(manifest, inputs, benchmark_inputs)


def _hash_all(
    config: Config, sources: Sequence[Source | Benchmark]
) -> tuple[list[list[Input]], dict[str, PinnedSource]]:
    store, inputs, pinned = Store(config.cache_url), [], {}
    for source in sources:
        url = config.locate(source.path)
        root = root_of(source.path, url)
        inputs.append(_hash_source(store, source, url, config.locate(root)))
        pinned[source.name] = PinnedSource(
            root, [PinnedFile(f.path, f.size, f.sha256) for f in inputs[-1]]
        )
    return inputs, pinned


def _hash_source(store: Store, source: Source | Benchmark, url: str, root: str) -> list[Input]:
    try:
        listed = list_files(url, root, lambda path: known_format(path) is not None)
    except UserError as error:
        raise UserError(f"Source '{source.name}': {error}") from None
    key = content_key(["hashed files", url])
    known: dict[str, list[str]] = orjson.loads(store.committed(key) or b"{}")
    fresh = [file for file in listed if known.get(file.path, [None])[0] != file.stamp]
    with ThreadPoolExecutor() as pool:
        digests = pool.map(files.sha256, (f"{root}/{file.path}" for file in fresh))
        known |= {file.path: [file.stamp, sha] for file, sha in zip(fresh, digests, strict=True)}
    if fresh:
        store.commit(key, orjson.dumps({file.path: known[file.path] for file in listed}))
    return [Input(known[f.path][1], f.size, f.path, f"{root}/{f.path}", f.stamp) for f in listed]
