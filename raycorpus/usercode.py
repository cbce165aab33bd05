"""A user's function as a value that a task can hold: its code is in the key and travels with it.

The function's module, and each module of the user's that it imports at any depth, are carried as
source. Installed packages are not: workers must have them, and the key holds their versions.
"""

import ast
import importlib
import importlib.machinery
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from raycorpus.errors import UserError, nearest
from raycorpus.versions import code_version


@dataclass(frozen=True)
class UserFunction:
    module: str
    name: str
    sources: tuple[tuple[str, str], ...]  # each file's path below the import root, and its text
    libraries: tuple[tuple[str, str], ...]  # each installed import, and its version

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The function, as it was when the build began. What it raises becomes a UserError."""
        with _importable(self.sources):
            try:
                module = importlib.import_module(self.module)
                function = getattr(module, self.name, None)
                if not callable(function):
                    names = [name for name, member in vars(module).items() if callable(member)]
                    hint = nearest(self.name, names)
                    raise UserError(f"{self.module} has no function '{self.name}'; {hint}")
                yield function
            except UserError:
                raise
            except Exception as error:
                raise UserError(f"{self} raised {type(error).__name__}: {error}") from None


def find_function(reference: str, folder: str) -> UserFunction:
    """`reference` is MODULE:FUNCTION or FILE.py:FUNCTION. Nothing of the user's is run.

    A module is looked for in `folder`, then on Python's path.
    """
    module, _, name = reference.rpartition(":")
    roots = [folder, *sys.path]
    if module.endswith(".py"):
        file = Path(folder, module)
        module, roots = file.stem, [str(file.parent), *(roots if file.is_file() else [])]
    if not (name.isidentifier() and re.fullmatch(r"[\w-]+(\.\w+)*", module)):
        raise UserError(f"'{reference}' names no function. Write MODULE:FUNCTION, as in my:score.")
    if _locate(module, roots) is None:
        raise UserError(f"{reference}: there is no such module in {folder} or on Python's path.")
    sources, libraries = _collect(module, roots)
    if defined := sources.get(f"{module.replace('.', '/')}.py"):
        words = set(re.findall(r"\w+", defined))
        if name not in words and "import *" not in defined:
            hint = nearest(name, re.findall(r"(?m)^def (\w+)", defined))
            raise UserError(f"{module} has no function '{name}'; {hint}")
    return UserFunction(module, name, *(tuple(sorted(d.items())) for d in (sources, libraries)))


def _locate(module: str, roots: list[str]) -> str | None:
    """A module's file, or "" for a package without one. Unlike find_spec, imports no parent."""
    spec, places = None, roots
    for part in module.split("."):
        spec = importlib.machinery.PathFinder.find_spec(part, places) if places else None
        if spec is None:
            return None
        places = list(spec.submodule_search_locations or [])
    return (spec.origin or "") if spec else None


def _collect(start: str, roots: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    importlib.invalidate_caches()
    sources: dict[str, str] = {}
    libraries: dict[str, str] = {}
    pending, seen = [start], {""}
    while pending:
        module = pending.pop()
        top = module.partition(".")[0]
        if module in seen or (top in sys.stdlib_module_names and module != start):
            continue
        seen.add(module)
        if top == "raycorpus":
            libraries[module] = code_version(module)
            continue
        origin = _locate(module, roots)
        pending.append(module.rpartition(".")[0])
        if not origin:
            continue
        file = Path(origin)
        if file.suffix != ".py" or {"site-packages", "dist-packages"} & set(file.parts):
            libraries[top] = _installed_version(top)
            if module == start and file.suffix == ".py":  # it may be reinstalled as one version
                libraries[module + file.suffix] = decode_source(file.read_bytes())
            continue
        is_package = file.name == "__init__.py"
        package = module if is_package else module.rpartition(".")[0]
        try:
            text = decode_source(file.read_bytes())
            pending.extend(_imports(ast.parse(text), package))
        except (SyntaxError, ValueError, ImportError) as error:
            raise UserError(f"{file} is not valid Python: {error}.") from None
        sources[module.replace(".", "/") + ("/__init__.py" if is_package else ".py")] = text
    return sources, libraries


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


@cache
def _installed_version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # its distribution has another name
        return " ".join(map(metadata.version, metadata.packages_distributions().get(library, [])))


@cache
def _unpacked(sources: tuple[tuple[str, str], ...]) -> tuple[Any, dict[str, ModuleType]]:
    """A folder that holds the sources, and the modules that this process has loaded from it."""
    folder = tempfile.TemporaryDirectory(prefix="raycorpus-code-")
    for name, text in sources:
        file = Path(folder.name, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(re.sub(r"\A((?:.*\n)?#.*coding[:=]\s*)[\w.-]+", r"\1utf-8", text), "utf-8")
    return folder, {}


@contextmanager
def _importable(sources: tuple[tuple[str, str], ...]) -> Iterator[None]:
    """Puts these modules in place of any of the same names: a worker outlives an edit."""
    folder, own = _unpacked(sources)
    tops = {name.removesuffix(".py").partition("/")[0] for name, _ in sources}

    def take() -> dict[str, ModuleType]:
        return {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in tops}

    others = take()
    sys.modules.update(own)
    sys.path.insert(0, folder.name)
    try:
        yield
    finally:
        sys.path.remove(folder.name)
        own.update(take())
        sys.modules.update(others)
