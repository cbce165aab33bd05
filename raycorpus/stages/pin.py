"""Pin: resolves each source to files with sizes and SHA-256, and holds a build to its manifest."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import orjson

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.config.curation import Benchmark
from raycorpus.config.sources import Source
from raycorpus.engine.store import Store
from raycorpus.engine.task import content_key
from raycorpus.errors import UserError
from raycorpus.sources import hub
from raycorpus.sources.listing import Listed, list_files, root_of, stamp_of_open
from raycorpus.sources.manifest import (
    Manifest,
    PinnedFile,
    PinnedSource,
    differences,
    read_manifest,
)
from raycorpus.sources.reader import format_of
from raycorpus.stages.encode.tokenizer import pin_tokenizer

_CHANGES_SHOWN = 20
_HASH_IN_A_THREAD_BYTES = 1 << 18  # for a smaller local file, handing it over costs more


@dataclass(frozen=True, slots=True)
class Input:
    """A pinned file. Tasks are keyed on its content alone, so moving it costs nothing."""

    sha256: str
    size: int
    path: str = field(compare=False)  # relative to the source's root
    url: str = field(compare=False)
    stamp: str = field(compare=False)  # empty where only the content can show a change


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
    known = earlier or Manifest()
    inputs, sources = _pin_all(config, config.sources, known.sources)
    benchmark_inputs, benchmarks = _pin_all(config, config.decontaminate, known.benchmarks)
    tokenizer = pin_tokenizer(config.tokenizer, known.tokenizer)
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


def _pin_all(
    config: Config, sources: Sequence[Source | Benchmark], earlier: dict[str, PinnedSource]
) -> tuple[list[list[Input]], dict[str, PinnedSource]]:
    inputs, pinned = [], {}
    for entry in sources:
        source = entry if isinstance(entry, Source) else Source(name=entry.name, path=entry.path)
        what = f"{'Source' if entry is source else 'decontaminate'} '{source.name}'"
        try:
            if hub.is_on_hub(source.path):
                own, found = _pin_hub(source, earlier)
            else:
                own, found = _pin_files(config, source)
        except UserError as error:
            raise UserError(f"{what}: {error}") from None
        except PermissionError as error:
            raise UserError(f"{what} cannot be read: {error}") from None
        inputs.append(own)
        pinned[source.name] = replace(found, slice=_slice_of(source))
    return inputs, pinned


def _slice_of(source: Source) -> dict[str, int | float | None] | None:
    return source.slice.model_dump() if source.slice else None


def _taken(source: Source, listed: list[Listed]) -> list[Listed]:
    taken = listed[: source.slice.files if source.slice else None]
    for file in taken:
        format_of(file.path, source.format)  # refused now, before anything is hashed
    return taken


def _pin_hub(source: Source, earlier: dict[str, PinnedSource]) -> tuple[list[Input], PinnedSource]:
    """A commit cannot change, so what is pinned already needs no request."""
    path = hub.with_revision(source.path, source.revision)
    same = (p for p in earlier.values() if p.hub == path and p.slice == _slice_of(source))
    if (pinned := next(same, None)) is None:
        commit, root, listed = hub.resolve(path, source.format is not None)
        listed = _taken(source, listed)
        # The hub lists the SHA-256 of its large files. Only the small ones are fetched.
        with hub.errors_explained(path):
            digests = files.overlapped(
                root, lambda file: file.sha256 or files.sha256(f"{root}/{file.path}"), listed
            )
        own = [PinnedFile(f.path, f.size, sha) for f, sha in zip(listed, digests, strict=True)]
        pinned = PinnedSource(root, own, hub=path, commit=commit)
    inputs = [Input(f.sha256, f.size, f.path, f"{pinned.root}/{f.path}", "") for f in pinned.files]
    return inputs, pinned


def _pin_files(config: Config, source: Source) -> tuple[list[Input], PinnedSource]:
    url = config.locate(source.path)
    written_root = root_of(source.path, url)
    root = config.locate(written_root)
    ours = (config.cache_url, config.releases_url, config.manifest_url, config.deny_url)
    listed = _taken(source, list_files(url, root, source.format is not None, ours))
    store, key = Store(config.cache_url), content_key(["hashed files", url])
    known: dict[str, list[str]] = orjson.loads(store.committed(key) or b"{}")
    if fresh := [
        file for file in listed if not file.stamp or known.get(file.path, [None])[0] != file.stamp
    ]:
        digests = _hash_files(root, fresh)
        known |= {file.path: [file.stamp, digests[file.path]] for file in fresh}
        store.commit(key, orjson.dumps({file.path: known[file.path] for file in listed}))
    inputs = [Input(known[f.path][1], f.size, f.path, f"{root}/{f.path}", f.stamp) for f in listed]
    return inputs, PinnedSource(
        written_root, [PinnedFile(f.path, f.size, f.sha256) for f in inputs]
    )


def _hash_files(root: str, listed: list[Listed]) -> dict[str, str]:
    with ThreadPoolExecutor() as pool:
        slow = {
            file.path: pool.submit(_hash_file, root, file)
            for file in listed
            if file.size > _HASH_IN_A_THREAD_BYTES or files.is_remote(root)
        }
        quick = {f.path: _hash_file(root, f) for f in listed if f.path not in slow}
        return quick | {path: digest.result() for path, digest in slow.items()}


def _hash_file(root: str, file: Listed) -> str:
    """The digest is remembered by the file's stamp, so it must be of the version that has it."""
    url, digest = f"{root}/{file.path}", hashlib.sha256()
    with files.open_file(url) as stream:
        while data := stream.read(1 << 20):
            digest.update(data)
        if stamp_of_open(url, stream) != file.stamp:
            raise UserError(f"{url} changed while it was pinned. Run again once it is complete.")
    return digest.hexdigest()
