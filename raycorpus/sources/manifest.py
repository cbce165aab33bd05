"""The manifest: exactly which files a build reads."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from raycorpus import files
from raycorpus.errors import UserError, refuse_newer

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class PinnedFile:
    path: str  # relative to the source's root
    size: int
    sha256: str


@dataclass(frozen=True)
class PinnedSource:
    root: str  # as the config writes it, so a manifest moves with its config
    files: list[PinnedFile]
    slice: dict[str, int | float | None] | None = None
    hub: str | None = None  # the hf:// path that was resolved
    commit: str | None = None


@dataclass(frozen=True)
class PinnedTokenizer:
    hub: str
    commit: str


@dataclass(frozen=True)
class Manifest:
    format_version: int = FORMAT_VERSION
    sources: dict[str, PinnedSource] = field(default_factory=dict)
    benchmarks: dict[str, PinnedSource] = field(default_factory=dict)
    tokenizer: PinnedTokenizer | None = None


def read_manifest(url: str) -> Manifest:
    stored = files.read_json(url)
    refuse_newer(stored, FORMAT_VERSION, url)
    try:
        return TypeAdapter(Manifest).validate_python(stored)
    except ValidationError:
        raise UserError(f"{url} is not a manifest. `raycorpus pin` writes a new one.") from None


def differences(pinned: Manifest, found: Manifest) -> list[str]:
    """Each input that is not as pinned. Dropping a whole source from the config is no change."""
    return _changes(pinned.sources, found.sources) + _changes(pinned.benchmarks, found.benchmarks)


def _changes(pinned: dict[str, PinnedSource], found: dict[str, PinnedSource]) -> list[str]:
    changes = []
    for name, source in found.items():
        if name not in pinned:
            if source not in pinned.values():  # else it was only renamed
                changes.append(f"{name} is not pinned")
            continue
        if source.slice != pinned[name].slice:
            changes.append(f"{name}: its slice is changed")
        if source.hub != pinned[name].hub:
            changes.append(f"{name}: its path or revision on the hub is changed")
        if source.files == pinned[name].files:
            continue
        before = {file.path: file for file in pinned[name].files}
        after = {file.path: file for file in source.files}
        for path in sorted(before.keys() | after.keys()):
            if before.get(path) != after.get(path):
                verb = "added" if path not in before else "changed" if path in after else "missing"
                changes.append(f"{name}: {path} is {verb}")
    return changes
