"""Fills the templates. Whatever is put into a page stays text."""

import os
import re
from contextlib import suppress
from functools import cache
from typing import Any

import jinja2
from platformdirs import user_cache_path

from raycorpus.release import wording
from raycorpus.versions import code_version

# Control codes cannot be shown, and direction marks would reorder the text around them.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def render(template: str, **context: Any) -> bytes:
    page = _environment().get_template(template).render(context)
    return _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", page).encode()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        bytecode_cache=_compiled_templates(),
        loader=jinja2.PackageLoader("raycorpus.release.pages"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["wording"] = wording
    environment.filters |= {
        "n": wording.value,
        "signed": lambda number: f"{number:+,}".replace("-", "−") if number else "0",
        "percent": _percent,
        "md": lambda text: _MARKDOWN.sub(r"\\\g<0>", " ".join(wording.value(text).split())),
    }
    return environment


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Every build would wait for them to be compiled. A read-only home only costs that time."""
    folder = user_cache_path("raycorpus") / "templates" / code_version(__name__)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return jinja2.FileSystemBytecodeCache(str(folder)) if os.access(folder, os.W_OK) else None


def _percent(part: float, whole: float = 1) -> str:
    """Never rounds some to none, or most to all."""
    if not whole:
        return "-"
    share = part / whole
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"
