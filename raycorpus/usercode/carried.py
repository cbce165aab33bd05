"""Runs the source that a task carries, and refuses any other code of the user's that it loads.

Such code is not in the task's key, so an edit to it would leave a stale result in the cache.
"""

import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from raycorpus.errors import UserError
from raycorpus.usercode.collect import Code, is_installed

_STANDARD = sysconfig.get_path("stdlib") + os.sep
_OURS = str(Path(__file__).parent.parent) + os.sep
_HOW_TO_IMPORT = (
    "Import it with an `import` statement or by a literal name, from beside the config, from an "
    "installed package, or from a folder that is added to sys.path as a constant or from __file__."
)


class _Unpacked:
    """The sources in a folder, and what running them in this process has left behind."""

    def __init__(self, code: Code) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="raycorpus-code-")
        self.folder, self.code = self._temporary.name, code
        self.files = {module: file for module, file in code.compiled if os.path.exists(file)}
        self.modules: dict[str, ModuleType] = {}
        self.added_paths: list[str] = []
        self.refusal: str | None = None
        for name, text in code.sources:
            file = Path(self.folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            as_utf8 = re.sub(r"\A((?:.*\n)?#.*coding[:=]\s*)[\w.-]+", r"\1utf-8", text)
            file.write_text(as_utf8, "utf-8")
            self.files[name[:-3].removesuffix("/__init__").replace("/", ".")] = str(file)

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """As the first finder, it wins over any folder that the code puts in front of sys.path."""
        return spec_from_file_location(name, self.files[name]) if name in self.files else None

    def check(self, file: str, frame: FrameType | None) -> None:
        if file.startswith((self.folder, _STANDARD, _OURS, "<")) or is_installed(file):
            return
        while frame and _is_standard(frame.f_code.co_filename):
            frame = frame.f_back
        # A library may load code that it generates, and answers for that with its version.
        if frame and frame.f_code.co_filename.startswith(self.folder) and os.path.isfile(file):
            self.refusal = (
                f"Your function loads {file} in a way that cannot be followed before it runs, so "
                f"an edit to that file would go unnoticed. {_HOW_TO_IMPORT}"
            )
            raise UserError(self.refusal)


def _is_standard(file: str) -> bool:
    return file.startswith((_STANDARD, "<frozen")) and not is_installed(file)


_unpacked = cache(_Unpacked)
_running: list[_Unpacked] = []


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Python reports here each piece of code that it runs, however that was loaded."""
    if not _running:
        return
    if event == "exec":
        file = getattr(arguments[0], "co_filename", None)
    elif event == "open" and str(arguments[0]).endswith(".py"):  # as in exec(open(...).read())
        file = os.path.abspath(arguments[0])
    elif event == "import" and arguments[0] not in dict(_running[-1].code.compiled):
        file = arguments[1]  # given only for a compiled module
    else:
        return
    if file:
        _running[-1].check(file, sys._getframe().f_back)


@cache
def _start_auditing() -> None:
    sys.addaudithook(_audit)  # a hook cannot be removed


@contextmanager
def importable(code: Code) -> Iterator[None]:
    """Puts these modules in place of any of the same names: a worker outlives an edit."""
    own = _unpacked(code)
    tops = {name.partition(".")[0] for name in own.files}

    def take() -> dict[str, ModuleType]:
        return {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in tops}

    others, path = take(), list(sys.path)
    sys.modules.update(own.modules)
    sys.path[:] = [own.folder, *path, *own.added_paths]
    sys.meta_path.insert(0, own)
    _start_auditing()
    _running.append(own)
    try:
        yield
    finally:
        _running.pop()
        sys.meta_path.remove(own)
        own.added_paths = [entry for entry in sys.path if entry not in (own.folder, *path)]
        sys.path[:] = path
        own.modules.update(take())
        sys.modules.update(others)
        # Raised here as well, since the user's code may have caught it, or failed because of it.
        if own.refusal:
            raise UserError(own.refusal)
        if code.unfollowed and own.added_paths:
            raise UserError(
                f"{code.unfollowed[0]} adds a folder to sys.path that cannot be known before it "
                f"runs, so an edit to a module there would go unnoticed. {_HOW_TO_IMPORT}"
            )
