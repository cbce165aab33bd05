"""A user's function as a value that a task can hold: its code is in the key and travels with it.

The function's module, and each module of the user's that it imports at any depth, are carried as
source. Installed packages are not: workers must have them, and the key holds their versions.
"""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raycorpus.errors import UserError, nearest
from raycorpus.usercode.carried import importable
from raycorpus.usercode.collect import Code, collect, locate


@dataclass(frozen=True)
class UserFunction:
    module: str
    name: str
    code: Code

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The function, as it was when the build began. What it raises becomes a UserError."""
        with importable(self.code):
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
    importlib.invalidate_caches()
    if locate(module, roots) is None:
        raise UserError(f"{reference}: there is no such module in {folder} or on Python's path.")
    code = collect(module, roots)
    if defined := dict(code.sources).get(f"{module.replace('.', '/')}.py"):
        words = set(re.findall(r"\w+", defined))
        if name not in words and "import *" not in defined:
            hint = nearest(name, re.findall(r"(?m)^def (\w+)", defined))
            raise UserError(f"{module} has no function '{name}'; {hint}")
    return UserFunction(module, name, code)
