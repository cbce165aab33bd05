"""Finds the members of a folder of like things, so that adding one touches only its own file."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType


def names_in(package: str) -> list[str]:
    return sorted(found.name for found in pkgutil.iter_modules(import_module(package).__path__))


@cache
def modules_in(package: str) -> dict[str, ModuleType]:
    """Each module of `package`, by its short name, in alphabetical order."""
    return {name: import_module(f"{package}.{name}") for name in names_in(package)}
