"""The decorator that compiles hot loops with numba, and the array types they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import InTreeCacheLocator
from numpy.typing import NDArray
from platformdirs import user_cache_path

from raycorpus.errors import UserError
from raycorpus.versions import code_version

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def compiled_folder(module: str) -> Path:
    """Where a module's compiled code is kept. numba alone would miss a changed import."""
    folder = user_cache_path("raycorpus") / "kernels" / f"{module}-{code_version(module)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot keep compiled code in {folder.parent}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that can be written."
        ) from None
    return folder


class ByVersion(InTreeCacheLocator):  # type: ignore[misc]
    """numba's own locators go by the source's path, which is new for each uploaded job."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)
        self._folder = compiled_folder(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)


def kernel(function: F) -> F:
    folder, config = compiled_folder(function.__module__), numba.config
    default, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.ByVersion"
    try:
        dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = default
    compile_now = dispatcher.compile

    def compile_once(signature: object) -> object:
        # One worker compiles; the others wait and then load its result.
        with FileLock(folder / f"{function.__name__}.lock", is_singleton=True):
            return compile_now(signature)

    dispatcher.compile = compile_once
    return cast(F, dispatcher)


def frozen(array: Array) -> Array:
    """A read-only view. Arrow hands out both kinds, and numba would compile for each."""
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def mix32(value: Any) -> Any:
    """MurmurHash3's 32-bit finalizer: a bijection that spreads every bit."""
    value = np.uint32(value)
    value = np.uint32((value ^ (value >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    value = np.uint32((value ^ (value >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(value ^ (value >> np.uint32(16)))


@kernel
def mix64(value: Any) -> Any:
    """MurmurHash3's 64-bit finalizer."""
    value = np.uint64(value)
    value = (value ^ (value >> np.uint64(33))) * np.uint64(0xFF51AFD7ED558CCD)
    value = (value ^ (value >> np.uint64(33))) * np.uint64(0xC4CEB9FE1A85EC53)
    return value ^ (value >> np.uint64(33))
