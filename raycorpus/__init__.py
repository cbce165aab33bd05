"""Traceable Chinese-first pretraining corpora on Ray Data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raycorpus.engine.session import ray_session as session
    from raycorpus.errors import UserError
    from raycorpus.pipeline import build
    from raycorpus.release.release import Release
    from raycorpus.takedown.forget import forget
    from raycorpus.training.loader import Loader

__version__ = "0.2.0"
__all__ = ["Loader", "Release", "UserError", "build", "forget", "session"]

# Loaded on first use, so that a trainer or `--help` never pays for numba or Ray.
_HOMES = {
    "Loader": ("training.loader", "Loader"),
    "Release": ("release.release", "Release"),
    "UserError": ("errors", "UserError"),
    "build": ("pipeline", "build"),
    "forget": ("takedown.forget", "forget"),
    "session": ("engine.session", "ray_session"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raycorpus' has no attribute {name!r}")
    module, member = _HOMES[name]
    return getattr(import_module(f"raycorpus.{module}"), member)
