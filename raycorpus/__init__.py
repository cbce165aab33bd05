"""Traceable Chinese-first pretraining corpora on Ray Data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raycorpus.errors import UserError
    from raycorpus.pipeline import build
    from raycorpus.release.release import Release

__version__ = "0.1.0"
__all__ = ["Release", "UserError", "build"]

# Loaded on first use, so that a trainer or `--help` never pays for numba or Ray.
_HOMES = {"Release": "release.release", "UserError": "errors", "build": "pipeline"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raycorpus' has no attribute {name!r}")
    return getattr(import_module(f"raycorpus.{_HOMES[name]}"), name)
