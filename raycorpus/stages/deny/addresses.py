"""Matches records' URLs against the deny list's, however a browser or a crawler spells them.

The scheme, a leading `www.`, a trailing slash, letter case and percent-encoding make no difference.
"""

import hashlib
import re
from urllib.parse import unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from raycorpus.arrays import single, values
from raycorpus.stages.deny.lookup import Column, rows_in

_WILDCARD = re.compile(r"(\*|\?(?![\w.%\[\]-]+=))")  # a `?` that starts a query is only itself
_SCHEME = r"[a-z][a-z0-9+.-]*://"
_PREFIX = rf"(?:{_SCHEME})?(?:www\.)?"
_ONE_CHARACTER = r"(?:[\x00-\x7f]|[\xc2-\xf4][\x80-\xbf]+)"
_PATTERN_CHARS = 20_000  # in one expression, so that RE2's automaton stays within its memory


def has_wildcard(glob: str) -> bool:
    return bool(_WILDCARD.search(glob))


class Addresses:
    """Whole addresses are looked up, and only globs with a wildcard are tried on each URL."""

    def __init__(self, globs: list[str]) -> None:
        whole = [None if has_wildcard(glob) else glob.strip() for glob in globs]
        self._whole = _bare(_folded(pa.array(whole, pa.string())))
        self._patterns = {i: _pattern(glob) for i, glob in enumerate(globs) if has_wildcard(glob)}
        self._groups: list[list[int]] = []
        size = _PATTERN_CHARS
        for i in sorted(self._patterns, key=self._patterns.__getitem__):
            if (size := size + len(self._patterns[i]) + 1) > _PATTERN_CHARS:
                size = len(self._patterns[i])
                self._groups.append([])
            self._groups[-1].append(i)

    def find(self, urls: Column) -> NDArray[np.int64]:
        """For each URL, the position of a glob that it matches, or -1."""
        if not len(self._whole):
            return np.full(len(urls), -1)
        folded = _folded(pc.utf8_trim_whitespace(single(urls)))
        found = rows_in(_bare(folded), self._whole)
        pending = [(group, np.arange(len(urls))) for group in self._groups]
        while pending:  # the URLs that match a group are tried on each half of it
            group, rows = pending.pop()
            rows = rows[found[rows] < 0]
            rows = rows[_matches(folded.take(rows), "|".join(self._patterns[i] for i in group))]
            if len(group) == 1:
                found[rows] = group[0]
            elif len(rows):
                pending += [(group[len(group) // 2 :], rows), (group[: len(group) // 2], rows)]
        return found


def address_hashes(urls: Column) -> pa.Array:
    """What the list keeps of an address that holds a secret."""
    bare = _bare(_folded(pc.utf8_trim_whitespace(single(urls)))).to_pylist()
    return pa.array([u and hashlib.sha256(u.encode()).hexdigest() for u in bare], pa.string())


def _folded(urls: pa.Array) -> pa.Array:
    """In lower case, with one character for each byte: an escape may be of any encoding."""
    lower = pc.utf8_lower(urls)
    encoded = pc.match_substring_regex(lower, r"[^\x00-$&-\x7f]").fill_null(False)
    plain = [
        unquote_to_bytes(u).lower().decode("latin-1") for u in lower.filter(encoded).to_pylist()
    ]
    return pc.replace_with_mask(lower, encoded, pa.array(plain, pa.string()))


def _bare(urls: pa.Array) -> pa.Array:
    return pc.utf8_rtrim(
        pc.replace_substring_regex(urls, f"^{_PREFIX}", "", max_replacements=1), "/"
    )


def _pattern(glob: str) -> str:
    # Beside a wildcard, `www.` and a slash are all that keeps it from matching everything.
    bare = re.sub(rf"(?i)^(?:{_SCHEME})?(?:www\.(?![*?]))?|(?<![*/])/+$", "", glob.strip())
    parts = _WILDCARD.split(bare)
    parts[::2] = map(re.escape, _folded(pa.array(parts[::2])).to_pylist())
    parts[1::2] = (".*" if wildcard == "*" else _ONE_CHARACTER for wildcard in parts[1::2])
    return "".join(parts)


def unmatched(globs: list[str], urls: Column) -> list[str]:
    """The globs that match none of `urls`."""
    held = _folded(pc.utf8_trim_whitespace(single(urls)))
    wholes = _bare(_folded(pa.array(globs, pa.string())))
    return [
        glob
        for glob, is_held in zip(globs, pc.is_in(wholes, _bare(held)).to_pylist(), strict=True)
        if not (_matches(held, _pattern(glob)).any() if has_wildcard(glob) else is_held)
    ]


def _matches(folded: pa.Array, pattern: str) -> NDArray[np.bool_]:
    whole = f"(?s)^{_PREFIX}(?:{pattern})/*$"
    return values(pc.match_substring_regex(folded, whole).fill_null(False))
