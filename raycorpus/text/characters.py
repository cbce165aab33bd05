"""One table that says what each code point is, so that kernels never ask Unicode themselves.

An entry holds the code point folded for case and width (low 21 bits), its kind, and flags.
"""

import sys
import unicodedata
from functools import cache

import numpy as np
from filelock import FileLock

from raycorpus.kernels import Array, compiled_folder, frozen

FOLDED = (1 << 21) - 1
KIND_SHIFT = 27
IS_NUMBER = 1 << 21  # a digit or a Han numeral
MAY_RECOMPOSE = 1 << 22  # NFC could change a text that holds it
IS_OPERATOR = 1 << 23  # a mathematical symbol
IS_STAND_IN = 1 << 24  # a radical or a compatibility form in place of a Han character

# Kinds up to BROKEN separate units. INVISIBLE and MARK neither start nor end one. Kinds from DIGIT
# to HANGUL form runs. Each character from KANA on is a unit by itself.
SPACE, NEWLINE, PUNCTUATION, SENTENCE_END, SYMBOL, BROKEN = range(6)
INVISIBLE, MARK = 6, 7
DIGIT, LATIN, OTHER_LETTER, HANGUL = range(8, 12)
KANA, OTHER_UNSPACED = 12, 13
HAN_SHARED, HAN_SIMPLIFIED, HAN_TRADITIONAL, HAN_RARE = range(14, 18)
KINDS = 18

_HAN = ((0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFD))
_KANA = ((0x3040, 0x30FF), (0x31F0, 0x31FF), (0xFF66, 0xFF9F))
# Thai, Lao and Tibetan; Myanmar; Khmer; Bopomofo; Yi.
_UNSPACED = (
    (0x0E00, 0x0FFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3100, 0x312F),
    (0xA000, 0xA48F),
)
_HANGUL = ((0x1100, 0x11FF), (0x3130, 0x318F), (0xAC00, 0xD7FF), (0xFFA0, 0xFFDC))
_LATIN = ((0x41, 0x2AF), (0x1E00, 0x1EFF), (0xFF21, 0xFF5A))
_HAN_NUMERALS = "〇零一二两兩三四五六七八九十廿卅百千万萬亿億壹贰貳叁參肆伍陆陸柒捌玖拾佰仟"
# Text from PDFs often has a radical in place of the character that it looks like. NFKC knows the
# Kangxi ones, but not these.
_RADICALS = dict(
    zip(
        "⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰",
        "民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙",
        strict=True,
    )
)
_SENTENCE_ENDS = ".!?。！？…｡"


def _within(point: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= point <= last for first, last in ranges)


def _han_kind(character: str) -> int:
    """By the national standards' lists of everyday characters: level 1 of GB 2312 and of Big5."""
    gb, big5 = character.encode("gb2312", "ignore"), character.encode("big5", "ignore")
    if not (b"\xb0" <= gb < b"\xd8" or b"\xa4\x40" <= big5 <= b"\xc6\x7e"):
        return HAN_RARE
    return HAN_SHARED if gb and big5 else HAN_SIMPLIFIED if gb else HAN_TRADITIONAL


def _kind(character: str) -> int:
    point, category = ord(character), unicodedata.category(character)
    if _within(point, _HAN) and category != "Po":
        return _han_kind(character) if point < 0x10000 else HAN_RARE
    if character.isspace():
        return NEWLINE if character == "\n" else SPACE
    if category[0] in "LN":
        for ranges, kind in ((_KANA, KANA), (_UNSPACED, OTHER_UNSPACED), (_HANGUL, HANGUL)):
            if category[0] == "L" and _within(point, ranges):
                return kind
        return DIGIT if category[0] == "N" else LATIN if _within(point, _LATIN) else OTHER_LETTER
    if category[0] == "P":
        return SENTENCE_END if character in _SENTENCE_ENDS else PUNCTUATION
    if category == "Cf":
        return INVISIBLE
    if category == "Cn" and 0x1F000 <= point <= 0x1FAFF:
        return SYMBOL  # an emoji newer than this Python
    if category[0] == "C" or character == "\ufffd":
        return BROKEN
    return MARK if category[0] == "M" else SYMBOL


def _entry(character: str) -> int:
    given = character
    if "\u2e80" <= character <= "\u2fd5":
        character = _RADICALS.get(character) or unicodedata.normalize("NFKC", character)
    is_variant = unicodedata.decomposition(character).startswith(("<wide>", "<narrow>"))
    narrow = unicodedata.normalize("NFKC" if is_variant else "NFC", character)
    folded = next((c for c in (narrow.casefold(), narrow.lower()) if len(c) == 1), character)
    kind = _kind(character)
    entry = ord(folded) | kind << KIND_SHIFT
    if kind == DIGIT or character in _HAN_NUMERALS:
        entry |= IS_NUMBER
    if unicodedata.category(character) == "Sm":
        entry |= IS_OPERATOR
    if kind >= HAN_SHARED and folded != given:
        entry |= IS_STAND_IN
    is_jamo = 0x1100 <= ord(character) <= 0x11FF
    if kind == MARK or is_jamo or not unicodedata.is_normalized("NFC", character):
        entry |= MAY_RECOMPOSE
    return entry


@cache
def character_table() -> Array:
    file = compiled_folder(__name__) / "table.npy"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            table = np.arange(sys.maxunicode + 1, dtype=np.uint32) | np.uint32(BROKEN << KIND_SHIFT)
            for first, end in ((0, 0x34000), (0xE0000, 0xE0200)):  # the rest is unassigned
                table[first:end] = [_entry(chr(point)) for point in range(first, end)]
            np.save(file.with_name("partial.npy"), table)
            file.with_name("partial.npy").replace(file)
    return frozen(np.asarray(np.load(file, mmap_mode="r")))
