"""Versions of code, derived from its source, so that nobody has to remember to bump one.

A module's version covers its own source, every raycorpus module it imports (at any depth) and the
installed version of every library that those import.
"""

import re
import sys
import unicodedata
from functools import cache
from importlib import metadata
from pathlib import Path

import xxhash

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
# A folder of like things that is loaded as the module is imported counts as imported whole.
_FOLDER = re.compile(r'^\w.*modules_in\("([\w.]+)"\)', re.MULTILINE)
# These cannot change what a task computes. They carry bytes and settings around, or run on the
# driver alone, and what they give a task is in its fields.
_CARRIERS = {
    *("filelock", "platformdirs", "raycorpus"),
    *(f"raycorpus.{name}" for name in ("cpu_time", "errors", "files", "versions")),
    *("raycorpus.config", "raycorpus.config.corpus"),
    *("raycorpus.engine.runner", "raycorpus.engine.store"),
    *("raycorpus.stages.pin", "raycorpus.stages.source_checks"),
    *("raycorpus.stages.measure.stage", "raycorpus.stages.encode.stage"),
}
_DISTRIBUTIONS = {
    "backports": "backports.zstd",
    "fasttext": "fasttext-community",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}


def _source_file(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next((p for p in (base.with_suffix(".py"), base / "__init__.py") if p.is_file()), None)


@cache
def _read_module(module: str) -> tuple[str, frozenset[str]]:
    """The digest of one of our modules, and the modules and libraries it imports."""
    file = _source_file(module)
    source = file.read_text("utf-8") if file else ""
    imported: set[str] = set()
    for plain, package, names in _IMPORT.findall(source):
        imported.add(plain or package)
        if package.startswith("raycorpus"):
            members = (f"{package}.{name}" for name in re.findall(r"\w+", names))
            imported.update(member for member in members if _source_file(member))
    for folder in _FOLDER.findall(source):
        found = _ROOT.joinpath(*folder.split(".")).glob("[!_]*.py")
        imported.update(f"{folder}.{member.stem}" for member in found)
    return xxhash.xxh3_64_hexdigest(source.encode()), frozenset(imported)


@cache
def library_version(library: str) -> str | None:
    if library == "unicodedata":
        return unicodedata.unidata_version
    if library in sys.stdlib_module_names:
        return None
    try:
        return metadata.version(_DISTRIBUTIONS.get(library, library))
    except metadata.PackageNotFoundError:
        return None


@cache
def ingredients(module: str) -> dict[str, str]:
    """Every module and library that `module` depends on, with its digest or version."""
    found: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        library = name.partition(".")[0]
        if name in found or name in _CARRIERS:
            continue
        if library != "raycorpus":
            if version := library_version(library):
                found[library] = version
        else:
            found[name], imported = _read_module(name)
            # A task may call methods of a config section that it imports, but of no other.
            pending.extend(() if name.startswith("raycorpus.config.") else imported)
    return dict(sorted(found.items()))


@cache
def code_version(module: str) -> str:
    return xxhash.xxh3_64_hexdigest(repr(ingredients(module)).encode())
