"""Decodes the percent escapes and HTML character references that would hide a match."""

import html
import re
from urllib.parse import unquote

import numpy as np

from raycorpus.kernels import Array

_CONTINUATION = r"%[89ab][\da-f]"
_ESCAPE = re.compile(  # of one character
    rf"%(?:[cd][\da-f]{_CONTINUATION}|e[\da-f](?:{_CONTINUATION}){{2}}|[\da-f]{{2}})"
    r"|&(?:#\d{1,7}|#x[\da-f]{1,6}|amp|commat|period|lt|gt|quot|nbsp);",
    re.ASCII | re.IGNORECASE,
)


def decode(text: str, origins: Array) -> tuple[str, Array]:
    """The text with one layer of escapes decoded, and the origins of the characters left."""
    kept = np.ones(len(text), bool)

    def character(escape: re.Match[str]) -> str:
        kept[escape.start() + 1 : escape.end()] = False
        decoded = unquote(escape[0]) if escape[0][0] == "%" else html.unescape(escape[0])
        return decoded[:1] or "\ufffd"

    return _ESCAPE.sub(character, text), origins[kept]
