"""Which characters of a text a token touches. `tokenizers` 1.0 no longer reports offsets."""

import re
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from raycorpus.arrays import offsets_of
from raycorpus.text.byte_alphabet import unspell

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
_WINDOW = 256


def token_span(
    tokenizer: tokenizers.CompiledTokenizer, ids: NDArray[Any], text: str, position: int
) -> tuple[int, int]:
    """The half-open range of code points that `ids[position]` touches. `ids` has no EOS."""
    distinct, which = np.unique(ids, return_inverse=True)
    pieces = list(map(_speller(tokenizer), distinct.tolist()))
    spelled = b"".join([pieces[i] for i in which.tolist()])
    offsets = offsets_of(np.array([len(piece) for piece in pieces])[which])
    starts_character = np.frombuffer(spelled + b" ", np.uint8) & 0xC0 != 0x80
    first, last = offsets[position : position + 2]
    start, end = int(starts_character[: first + 1].sum()) - 1, int(starts_character[:last].sum())
    seen = spelled.decode("utf-8", "replace")
    return (start, end) if seen == text else _align(seen, text, start, end)


@lru_cache(maxsize=2)
def _speller(tokenizer: tokenizers.CompiledTokenizer) -> Callable[[int], bytes]:
    """From an id to the bytes that it stands for."""
    byte_level = tokenizer.token_to_id("Ġ") is not None and tokenizer.token_to_id("Ċ") is not None
    byte_level = byte_level and tokenizer.token_to_id("▁") is None
    added = tokenizer.added_tokens

    @cache
    def piece(id: int) -> bytes:
        token = tokenizer.id_to_token(id) or ""
        if id in added and not _BYTE_TOKEN.fullmatch(token):  # if special, the unknown token
            return ("\ufffd" if added[id].special else added[id].content).encode()
        if byte_level:
            return unspell(token)
        if match := _BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(match[1])
        return re.sub(r"^##(?=.)|(?<=.)</w>$", "", token).replace("▁", " ").encode()

    return piece


def _skeleton(text: str, kinds: str) -> tuple[str, NDArray[Any]]:
    """What usual normalisers leave of a text, and where each character's share starts."""
    plain = {}
    for character in set(text):
        parts = unicodedata.normalize("NFKD", character).casefold()
        plain[character] = "".join(p for p in parts if unicodedata.category(p)[0] in kinds)
    shares = [plain[character] for character in text]
    return "".join(shares), offsets_of(np.array([len(share) for share in shares], np.int64))


def _align(seen: str, text: str, start: int, end: int) -> tuple[int, int]:
    """Carries a range of the normalised text `seen` back to the original."""
    keeps_accents = any(
        map(unicodedata.combining, unicodedata.normalize("NFD", "".join(set(seen))))
    )
    kinds = "LNPSM" if keeps_accents else "LNPS"
    (ours, our_offsets), (theirs, their_offsets) = _skeleton(seen, kinds), _skeleton(text, kinds)
    first, last = (_carry(ours, theirs, int(our_offsets[i])) for i in (start, end))
    if first == last:  # only spaces or marks: count on from the last character that both have
        before = start - int(np.searchsorted(our_offsets, our_offsets[start]))
        gap, gap_end = (int(np.searchsorted(their_offsets, first, s)) for s in ("left", "right"))
        return min(gap + before, gap_end - 1), min(gap + before + end - start, gap_end - 1)
    lower = int(np.searchsorted(their_offsets, first, "right")) - 1
    upper = int(np.searchsorted(their_offsets, last))
    while lower and seen[start].isspace() and text[lower - 1].isspace():
        lower, start = lower - 1, start + 1
    while upper < len(text) and seen[end - 1].isspace() and text[upper].isspace():
        upper, end = upper + 1, end - 1
    return lower, upper


def _carry(ours: str, theirs: str, position: int) -> int:
    """The place in `theirs` of a place in `ours`. They differ only at unknown tokens."""
    i = j = 0
    while True:
        left, right = ours[i : i + _WINDOW], theirs[j : j + _WINDOW]
        steps = [("equal", 0, len(left), 0, len(right))]
        if left != right:
            steps = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()  # type: ignore[assignment]
        if i + _WINDOW < len(ours):  # the window's ragged end is matched again with the next
            ends = [n + 1 for n, step in enumerate(steps) if step[0] == "equal"]
            steps = steps[: max(ends, default=len(steps))]
        for tag, i1, i2, j1, j2 in steps:
            if position < i + i2:
                return j + min(j1 + position - i - i1, j2 if tag == "equal" else max(j1, j2 - 1))
        i, j = i + steps[-1][2], j + steps[-1][4]
        if i >= len(ours):
            return len(theirs)
