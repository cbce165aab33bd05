"""Plain versions of the text kernels, written from the definitions. They are the oracles."""

import hashlib
import re
import unicodedata

from hypothesis import strategies

_UNSPACED = re.compile(
    "[\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003fffd]"
)
_UNSPACED_LETTERS = re.compile("[\u3040-\u30ff\uff66-\uff9f\u0e00-\u0fff]")
_PIECES = [
    *"天地人文一二三々〇說説𠀀あアｱก한글abcXYZéＡｂ１２0123456789.,-，。！ \t\n\n\u3000\u00a0",
    *("e\u0301", "\u200b", "\uf900", "😀", "ß", "Σ", "\u2028", "the ", "天地玄黄", "\n\n", " \n"),
]
texts = strategies.lists(strategies.sampled_from(_PIECES), max_size=60).map("".join)
blocks = strategies.lists(texts, max_size=6)


def _fold(character):
    if unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        character = unicodedata.normalize("NFKC", character)
    character = unicodedata.normalize("NFC", character)
    return character.casefold() if len(character.casefold()) == 1 else character.lower()


def units(text):
    """Each unit, folded, with the code point at which it starts."""
    found, in_run = [], False
    for at, character in enumerate(text):
        category = unicodedata.category(character)
        if category == "Cf":
            continue
        if _UNSPACED.match(character) or (
            category[0] == "L" and _UNSPACED_LETTERS.match(character)
        ):
            found.append([_fold(character), at])
            in_run = False
        elif in_run and category[0] in "LNM":
            found[-1][0] += _fold(character)
        elif in_run := category[0] in "LN":
            found.append([_fold(character), at])
    return found


def shingles(text):
    words = [unit for unit, _ in units(text)]
    return {tuple(words[i : i + 5]) for i in range(len(words) - 4)}


def jaccard(one, other):
    one, other = shingles(one), shingles(other)
    return len(one & other) / len(one | other)


def fingerprint(text):
    lines = [line.rstrip() for line in unicodedata.normalize("NFC", text).split("\n")]
    return hashlib.sha256("\n".join(lines).strip("\n").encode()).hexdigest()


def clean(text):
    text = re.sub("\r\n|[\r\v\f]", "\n", text)
    text, removed = re.subn("[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", text)
    return text.replace("\ufeff", ""), removed
