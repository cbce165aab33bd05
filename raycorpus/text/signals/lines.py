"""The shape of a text's lines: running text, code, tables and verse, or the fragments of a menu."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import DIGIT, FOLDED, KANA, KIND_SHIFT, LATIN, SPACE
from raycorpus.text.columns import count, number, ratio
from raycorpus.text.composed import VERSE_WORDS, is_composed
from raycorpus.text.furniture import (
    LINK_SIGNS,
    navigation_in,
    navigation_sets,
    signs_in,
    signs_needed,
)
from raycorpus.text.texts import Texts
from raycorpus.text.wordset import CHINESE_GRAMMAR, ENGLISH_GRAMMAR, count_in, word_set

COLUMNS = {
    "lines": count("lines that hold a unit"),
    "mean_line_units": number("units in an average line"),
    "menu_score": number("0 for sentences, verse, code and tables, up to 1 for a site's menus"),
}

_FRAGMENT, _LINK, _SENTENCE, _OTHER_BODY = range(4)
# Under six items make a remark or a title, not a list. A line or a short label is an item; a
# clause or a spaced word is only part of one.
_ITEM, _CLAUSE, _WORD = 6, 2, 1
_LEAST_ITEMS, _LONGEST_LABEL = 6 * _ITEM, 4
_FEW_FRAGMENTS = 0.2  # of the units: any text has headings, and a closer look takes time
_COMPOSED_SHARE = 0.6  # of the fragments
_LEAST_SENTENCE = 4  # units
_WRAPPED_LINES, _WRAPPED_CHARS = 4, 14  # a sentence takes in up to so many lines this long
_UNBROKEN_RUN = 40  # so many characters with no break are unpunctuated text, not a label
# Speech and free verse lack full stops but not grammar words. Each one vouches for so many units,
# and so does a surname.
_PER_CHINESE_WORD, _PER_ENGLISH_WORD = 4, 2
_PER_NAVIGATION_WORD = 10  # a word of a site's navigation counts as so many more units
_SURNAMES = """王李张張刘劉陈陳杨楊黄黃赵趙吴吳徐孙孫胡朱郭罗羅郑鄭梁宋韩韓冯馮邓鄧曹彭肖董袁潘蒋
    蔡杜魏吕沈姚崔"""
_NOTHING: Any = np.uint32(0)
_DIVIDERS = tuple(map(ord, "|/>·-_]】"))
_AFTER_OPTION = tuple(map(ord, ".、):"))
_CLOSERS = tuple(map(ord, "\"')]*_”’」』"))


def measure(texts: Texts) -> dict[str, pa.Array]:
    words = (CHINESE_GRAMMAR + _SURNAMES, ENGLISH_GRAMMAR, VERSE_WORDS)
    sets = (*map(word_set, words), *navigation_sets())
    scan = partial(_scan, *texts.characters, *texts.units, texts.unit_starts, sets)
    lines, fragments = scan(np.ones(len(texts), bool), False)[:2]
    units = texts.units.lengths()
    signs, composed = scan(fragments > _FEW_FRAGMENTS * units, True)[2:]
    fragments = np.minimum(fragments, units)
    # Poems, exam questions and outlines are fragments too. They are spared where they were plainly
    # composed, unless they show signs of a site as well.
    unexplained = 1 - composed / np.maximum(_COMPOSED_SHARE * fragments, 1)
    weight = np.maximum(unexplained, signs / signs_needed(fragments)).clip(0, 1)
    fragments = fragments * weight
    return {
        "lines": pa.array(lines),
        "mean_line_units": ratio(units, lines),
        "menu_score": ratio(fragments, units),
    }


@kernel
def _scan(
    entries: Array,
    offsets: Array,
    units: Array,
    bounds: Array,
    starts: Array,
    sets: tuple[Array, ...],
    wanted: Array,
    with_signs: bool,
) -> Array:
    totals = np.zeros((4, len(offsets) - 1), np.int64)
    chinese, english, verse, site = sets[0], sets[1], sets[2], sets[3:]
    for text in np.flatnonzero(wanted):
        own = entries[offsets[text] : offsets[text + 1]]
        own_units = units[bounds[text] : bounds[text + 1]]
        own_starts = starts[bounds[text] : bounds[text + 1]]
        unit = at = loose = items = wrapped = width = 0
        held = np.zeros(_WRAPPED_LINES, np.int64)  # what the last long fragments added to `loose`
        fenced, previous, above = False, own_units[:0], own[:0]
        while at < len(own):
            line = _first_line(own[at:])
            at += len(line) + 1
            first = unit
            while unit < len(own_starts) and own_starts[unit] < at:
                unit += 1
            size = unit - first
            totals[0, text] += size > 0
            line = _trimmed(line)
            if len(line) > 2 and line[0] == line[1] == line[2] and line[0] & FOLDED == ord("`"):
                fenced = not fenced
            if fenced or not size:
                continue
            shape, pieces = _shape(line, size, wrapped > 0)
            is_even, width = len(line) == width, len(line)
            is_verse = is_even and size == width and size in (5, 7)
            if shape == _SENTENCE:
                loose -= held[:wrapped].sum()
            elif shape == _LINK:
                loose, items = loose + size, items + pieces
                totals[2, text] += LINK_SIGNS
            elif shape == _FRAGMENT and not is_verse:
                words = own_units[first:unit]
                navigation = navigation_in(words, site)
                if with_signs:
                    totals[2, text] += signs_in(line, words, previous, navigation, site)
                    totals[3, text] += size * is_composed(line, words, above, verse)
                size += _PER_NAVIGATION_WORD * navigation - _vouched(words, chinese, english)
                previous, above = words, line
                loose, items = loose + size, items + pieces
                if width >= _WRAPPED_CHARS or (is_even and width >= _WRAPPED_CHARS // 2):
                    held[wrapped % _WRAPPED_LINES] = size
                    wrapped += 1
                    continue
            wrapped = 0
        totals[1, text] = max(loose, 0) if items >= _LEAST_ITEMS else 0
    return totals


@kernel
def _vouched(units: Array, chinese: Array, english: Array) -> int:
    vouched = _PER_CHINESE_WORD * count_in(units, chinese)
    return vouched + _PER_ENGLISH_WORD * count_in(units, english)


@kernel
def _first_line(rest: Array) -> Array:
    for i in range(len(rest)):
        if rest[i] & FOLDED == 0x0A:
            return rest[:i]
    return rest


@kernel
def _trimmed(line: Array) -> Array:
    start, end = 0, len(line)
    while start < end and line[start] >> KIND_SHIFT == SPACE:
        start += 1
    while start < end and line[end - 1] >> KIND_SHIFT == SPACE:
        end -= 1
    return line[start:end]


@kernel
def _ends_sentence(line: Array) -> bool:
    end = len(line) - 1
    while end > 1 and np.int64(line[end] & FOLDED) in _CLOSERS:
        end -= 1
    last = line[end] & FOLDED
    if last == ord("."):
        return bool(line[end - 1] != line[end])  # "..." ends a teaser
    return bool(last == ord("。") or last == ord(",") or last == ord(";"))


@kernel
def _shape(line: Array, size: int, continues: bool) -> tuple[int, int]:
    """What a line of `size` units is, and how many items it would make in a list."""
    if (size >= _LEAST_SENTENCE or continues) and _ends_sentence(line):
        return _SENTENCE, 0
    stops = pauses = code = links = cells = numbers = run = longest = 0
    pieces = _ITEM
    for i in range(len(line)):
        kind, point = line[i] >> KIND_SHIFT, line[i] & FOLDED
        if kind >= DIGIT:
            run += kind >= KANA
            continue
        if run:
            is_label = run <= _LONGEST_LABEL and (kind == SPACE or np.int64(point) in _DIVIDERS)
            pieces += _ITEM if is_label else _CLAUSE
        longest, run = max(longest, run), 0
        before = line[i - 1] if i else _NOTHING
        after = line[i + 1] if i + 1 < len(line) else _NOTHING
        next_point = after & FOLDED
        if point == ord("。"):
            stops += 1
        elif point == ord("."):
            in_word = i > 3 and line[i - 3] >> KIND_SHIFT >= LATIN and before >> KIND_SHIFT >= LATIN
            stops += in_word and (next_point == ord(" ") or after >> KIND_SHIFT >= KANA)
        elif point == ord(":") or point == ord("]"):
            links += next_point == (ord("/") if point == ord(":") else ord("("))
        elif point == ord("=") or point == ord("{") or point == ord("}") or point == ord("\\"):
            code += 1
        elif point == ord("<"):
            code += next_point == ord("/")
        elif point == ord("!") or point == ord("?") or point == ord(";"):
            pauses += before >> KIND_SHIFT >= KANA
        elif point == ord("_"):
            code += before >> KIND_SHIFT == after >> KIND_SHIFT == LATIN
        elif point == ord("("):
            code += before >> KIND_SHIFT == LATIN
        elif kind == SPACE or point == ord(",") or point == ord("|"):
            pieces += _WORD * (before >> KIND_SHIFT == LATIN) + _ITEM * (point == ord("|"))
            cells += point == ord("\t") and before >> KIND_SHIFT != SPACE
            numbers += after >> KIND_SHIFT == DIGIT and _is_number(line[i + 1 :])
    first, last = line[0] & FOLDED, line[-1] & FOLDED
    if stops and (size >= 3 * _LEAST_SENTENCE or continues):
        return _SENTENCE, 0
    if pauses > 1 and size >= _UNBROKEN_RUN:  # too long for a headline
        return _SENTENCE, 0
    if links and first == ord("!"):
        return _OTHER_BODY, 0  # a figure
    if links:
        return _LINK, max(links, 2) * _ITEM
    is_row = (first == last == ord("|")) or 0 < cells < 8 or numbers >= max(2, size // 8)
    is_code = code or last == ord(";") or first == ord("$") or first == ord('"')
    is_body = is_row or is_code or _is_option(line) or max(longest, run) >= _UNBROKEN_RUN
    return (_OTHER_BODY if is_body else _FRAGMENT), pieces


@kernel
def _is_option(line: Array) -> bool:
    """Whether it starts like one of a question's choices: "A.", "(b)" or "C、"."""
    rest = line[1:] if line[0] & FOLDED == ord("(") else line
    if len(rest) < 3 or not ord("a") <= rest[0] & FOLDED <= ord("f"):
        return False
    return np.int64(rest[1] & FOLDED) in _AFTER_OPTION


@kernel
def _is_number(rest: Array) -> bool:
    """Whether a table's cell starts here: a number, but not a date or a time."""
    for entry in rest[:24]:
        point = entry & FOLDED
        if entry >> KIND_SHIFT != DIGIT and point != ord(".") and point != ord("%"):
            return bool(entry >> KIND_SHIFT == SPACE or point == ord(",") or point == ord("|"))
    return True
