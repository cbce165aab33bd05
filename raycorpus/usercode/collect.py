"""Finds all the code that a user's module stands on."""

import hashlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path

from raycorpus.errors import UserError
from raycorpus.usercode.imports import PathChange, imports_of
from raycorpus.versions import code_version


@dataclass(frozen=True)
class Code:
    sources: tuple[tuple[str, str], ...]  # each file's path below the import root, and its text
    libraries: tuple[tuple[str, str], ...]  # each import that is not carried, and its version
    unfollowed: tuple[str, ...]  # where `sys.path` gets a folder that is known only at run time
    # The user's compiled modules and their files. Workers need them in the same place.
    compiled: tuple[tuple[str, str], ...] = field(compare=False)


def is_installed(file: str) -> bool:
    return bool({"site-packages", "dist-packages"}.intersection(Path(file).parts))


def locate(module: str, roots: Sequence[str]) -> str | None:
    """A module's file, or "" for a package without one. Unlike find_spec, imports no parent."""
    spec, places, steps = None, list(roots), module.split(".")
    for depth, step in enumerate(steps, 1):
        spec = PathFinder.find_spec(step, places) if places else None
        if spec is None or spec.origin is None:
            spec = _from_hooks(".".join(steps[:depth]), places if depth > 1 else None) or spec
        places = list(spec.submodule_search_locations or []) if spec else []
    return (spec.origin or "") if spec else None


def _from_hooks(module: str, places: list[str] | None) -> ModuleSpec | None:
    """An editable install may be on no path, and known only to a finder of its own."""
    for finder in sys.meta_path:
        # Some finders expect the parent package to be imported already.
        with suppress(Exception):
            spec = None if finder is PathFinder else finder.find_spec(module, places)
            if spec and spec.origin and os.path.isfile(spec.origin):
                return spec
    return None


def collect(start: str, roots: list[str]) -> Code:
    sources, libraries, unfollowed = dict[str, str](), dict[str, str](), list[str]()
    pending: list[str | tuple[str, PathChange]] = [start]
    seen, missing, compiled = {""}, list[str](), dict[str, str]()
    while pending:
        if isinstance(module := pending.pop(), tuple):
            owner, change = module
            if change.folders is None:
                unfollowed.append(f"{owner}, line {change.line}")
            added = list(map(os.path.abspath, change.folders or ()))
            roots = [*added, *roots] if change.in_front else [*roots, *added]
            seen.difference_update(missing)
            pending, missing = [*missing, *pending], []
            continue
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        if module in seen or (top in sys.stdlib_module_names and top != start.partition(".")[0]):
            continue
        if parent not in seen:  # Python runs a package before its modules
            pending += [module, parent]
            continue
        seen.add(module)
        if top == "raycorpus":
            libraries[module] = code_version(module)
        elif not (origin := locate(module, roots)):
            missing.append(module)
        elif origin.endswith(".py") and not is_installed(origin):
            name, text, found = _read(module, origin)
            sources[name] = text
            pending += [(name, f) if isinstance(f, PathChange) else f for f in reversed(found)]
        else:
            libraries |= _versions(module, origin, module == start)
            compiled |= {} if is_installed(origin) else {module: origin}
    return Code(_pairs(sources), _pairs(libraries), tuple(unfollowed), _pairs(compiled))


def _pairs(mapping: dict[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(mapping.items()))


def _read(module: str, file: str) -> tuple[str, str, list[str | PathChange]]:
    is_package = Path(file).name == "__init__.py"
    package = module if is_package else module.rpartition(".")[0]
    try:
        text = decode_source(Path(file).read_bytes())
        found = list(imports_of(text, file, module, package))
    except (SyntaxError, ValueError, ImportError) as error:
        raise UserError(f"{file} is not valid Python: {error}.") from None
    return module.replace(".", "/") + ("/__init__.py" if is_package else ".py"), text, found


def _versions(module: str, file: str, is_start: bool) -> dict[str, str]:
    """What tells one state of a module that is not carried from another."""
    top = module.partition(".")[0]
    version = _installed_version(top) if is_installed(file) else ""
    found = {top: version} if version else {}
    # The function's own module may be installed again as the same version.
    if is_start or not version:
        path = Path(file)
        own = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
        digests = (hashlib.sha256(one.read_bytes()).digest() for one in own if one.is_file())
        found[f"{module} content"] = hashlib.sha256(b"".join(digests)).hexdigest()
    return found


def _installed_version(library: str) -> str:
    try:
        found = [metadata.distribution(library)]
    except metadata.PackageNotFoundError:  # its distribution has another name
        found = [one for name in _providers(library) for one in metadata.distributions(name=name)]
    return " ".join(map(_version_of, found))


@cache
def _providers(library: str) -> list[str]:
    return metadata.packages_distributions().get(library, [])


def _version_of(distribution: metadata.Distribution) -> str:
    """One that came from a folder or a repository changes without a new version number."""
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    listed = (distribution.read_text("RECORD") or "").encode()
    return f"{distribution.version} {hashlib.sha256(listed).hexdigest()}"
