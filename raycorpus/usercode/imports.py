"""Reads what a module imports, and what it adds to `sys.path`, without running it."""

import ast
import importlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from typing import Any

_PATH_MODULES = {"os", "os.path", "pathlib", "sys", "site", "importlib"}
# Only expressions that call nothing else are evaluated. None of these changes anything.
_PURE_CALLS = {
    *("str", "list", "fspath", "getcwd", "getenv", "get", "format", "join", "split", "dirname"),
    *("abspath", "realpath", "normpath", "expanduser", "expandvars", "Path", "PurePath", "cwd"),
    *("home", "resolve", "absolute", "joinpath", "with_name", "as_posix"),
}
_IMPORTERS = {"import_module", "__import__"}


@dataclass(frozen=True)
class PathChange:
    line: int
    folders: list[str] | None  # None if only running the module would tell
    in_front: bool


def imports_of(text: str, file: str, module: str, package: str) -> Iterator[str | PathChange]:
    """Module names and path changes, in the order in which they would run."""
    names: dict[str, Any] = {"__file__": file, "__name__": module, "__package__": package}
    for node in _in_order(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imported(node, package)
            names |= _bound_by(node)
        elif isinstance(node, ast.Call):
            yield from _called(node, names)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from _assigned(node, target, node.value, names)


def _in_order(tree: ast.AST) -> Iterator[ast.AST]:
    """The bodies of functions come last, when all that the module defines is known."""
    scopes = [tree]
    for scope in scopes:
        pending = list(ast.iter_child_nodes(scope))[::-1]
        while pending:
            if isinstance(node := pending.pop(), ast.FunctionDef | ast.AsyncFunctionDef):
                scopes.append(node)
            else:
                yield node
                pending += list(ast.iter_child_nodes(node))[::-1]


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    base = resolve_name("." * node.level + (node.module or ""), package)
    return [base, *(f"{base}.{alias.name}" for alias in node.names)]


def _bound_by(node: ast.Import | ast.ImportFrom) -> dict[str, Any]:
    """The names that an import takes from the standard modules for paths."""
    if isinstance(node, ast.ImportFrom):
        if node.level or node.module not in _PATH_MODULES:
            return {}
        module = importlib.import_module(node.module)
        return {a.asname or a.name: getattr(module, a.name, None) for a in node.names}
    own = [(a.asname, a.name if a.asname else a.name.partition(".")[0]) for a in node.names]
    return {alias or n: importlib.import_module(n) for alias, n in own if n in _PATH_MODULES}


def _called(call: ast.Call, names: dict[str, Any]) -> Iterator[str | PathChange]:
    name = _name_of(call.func, names)
    if name in _IMPORTERS:
        given = [_value(a, names) for a in (*call.args, *(k.value for k in call.keywords))]
        module, package = [*given, None, None][:2]
        if isinstance(module, str) and (isinstance(package, str) or module[:1] != "."):
            yield resolve_name(module, package)
    elif call.args and (
        name == "addsitedir"
        or (
            name in ("insert", "append", "extend")
            and isinstance(call.func, ast.Attribute)
            and _is_sys_path(call.func.value, names)
        )
    ):
        yield PathChange(call.lineno, _folders(_value(call.args[-1], names)), name == "insert")


def _assigned(
    node: ast.stmt, target: ast.expr, value: ast.expr, names: dict[str, Any]
) -> Iterator[PathChange]:
    if _is_sys_path(target.value if isinstance(target, ast.Subscript) else target, names):
        given = _folders(_value(value, names))
        added = given and [folder for folder in given if folder not in sys.path]
        is_last = isinstance(node, ast.AugAssign) or (given and given[:1] == sys.path[:1])
        yield PathChange(node.lineno, added, not is_last)
    elif isinstance(target, ast.Name):
        names[target.id] = None if isinstance(node, ast.AugAssign) else _value(value, names)


def _folders(value: Any) -> list[str] | None:
    given = value if isinstance(value, list | tuple) else [value]
    return list(given) if all(isinstance(folder, str) for folder in given) else None


def _is_sys_path(node: ast.expr, names: dict[str, Any]) -> bool:
    return isinstance(node, ast.Attribute | ast.Name) and _value(node, names) is sys.path


def _name_of(function: ast.expr, names: dict[str, Any]) -> str | None:
    if isinstance(function, ast.Name):
        return getattr(names.get(function.id), "__name__", function.id)
    return function.attr if isinstance(function, ast.Attribute) else None


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    """None unless the expression is made of constants, known names and functions on paths."""
    for part in ast.walk(node):
        if isinstance(part, ast.Call) and _name_of(part.func, names) not in _PURE_CALLS:
            return None
        if isinstance(part, ast.Mult | ast.Pow | ast.LShift | ast.comprehension):
            return None  # no path needs these, and they may take long
    known = {name: value for name, value in names.items() if value is not None}
    try:
        return eval(ast.unparse(node), known | {"__builtins__": {"str": str, "list": list}})
    except Exception:  # a name that only running the module would give
        return None
