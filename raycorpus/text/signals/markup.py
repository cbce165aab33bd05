"""HTML, CSS and JavaScript that an extractor left behind. Markdown's code blocks do not count."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array, kernel
from raycorpus.text.columns import number, ratio
from raycorpus.text.texts import Texts

COLUMNS = {
    "markup_share": number("bytes in HTML tags and entities outside code blocks, of all"),
    "web_code_share": number("bytes in lines of CSS or browser script outside code blocks, of all"),
}

_LONGEST_TAG, _LONGEST_ENTITY = 1000, 10
# With no slash or attribute only these are tags: not <stdio.h>, <T> or a ticker such as <IBM>.
_LAYOUT_TAGS = """p a br hr li ul ol dl dt dd h1 h2 h3 h4 h5 h6 div span font center html head body
    title style script nav header footer section"""
# With no attribute these only format the text, as Markdown's own marks do.
_FORMAT_TAGS = "b i u em strong sub sup code table thead tbody tr th td"
_LAYOUT, _FORMAT = (
    np.array([int.from_bytes(name.encode()) for name in names.split()], np.int64)
    for names in (_LAYOUT_TAGS, _FORMAT_TAGS)
)
# What tells a page's own code from a program that someone wrote to be read.
_OF_THE_WEB = (
    r"\d(px|r?em)\b|: ?#[0-9a-fA-F]{3}|\b(margin|padding|display|font|color|background)[a-z-]*:"
    r"|\b(document|window|jQuery|location)\.|\bfunction ?\(|\bvar \w+ ?=|\.push\("
    r"""|\$\((["']|this|document|window|function)|\$\.\w+\("""
)
_CODE_BYTES_PER_SIGN = 150


def measure(texts: Texts) -> dict[str, pa.Array]:
    markup, code = _scan(*texts.utf8)
    size, rows = texts.utf8.lengths(), np.flatnonzero(code * 10 > texts.utf8.lengths())
    signs = np.zeros(len(texts), np.int64)
    signs[rows] = values(pc.count_substring_regex(texts.strings.take(rows), _OF_THE_WEB))
    code[signs * _CODE_BYTES_PER_SIGN < code] = 0
    return {"markup_share": ratio(markup, size), "web_code_share": ratio(code, size)}


@kernel
def _scan(data: Array, offsets: Array) -> Array:
    totals = np.zeros((2, len(offsets) - 1), np.int64)
    for text in range(len(offsets) - 1):
        own = data[offsets[text] : offsets[text + 1]]
        if not _has_signs(own):
            continue
        at = resume = 0
        fenced = indented = after_blank = after_text = False
        while at < len(own):
            start = at
            while at < len(own) and own[at] != 0x0A:
                at += 1
            line, indent = own[start:at], 0
            at += 1
            while indent < len(line) and line[indent] <= 0x20:
                indent += 1
            if indent == len(line):
                after_blank = True
                continue
            is_deep = indent >= 4 or line[0] == 0x09
            indented = is_deep and (indented or (after_blank and after_text))
            after_blank, line = False, line[indent:]
            if len(line) > 2 and line[0] == line[1] == line[2] == ord("`"):
                fenced = not fenced
            if fenced or indented:
                continue
            markup = code = 0
            if _has_signs(line):
                markup, resume = _markup(own, max(start, resume), at - 1)
                code = (at - start) * _is_code(line)
            totals[0, text] += markup
            totals[1, text] += min(code, len(own) - start)
            after_text = not code and line[0] != ord("<")
    return totals


@kernel
def _has_signs(own: Array) -> bool:
    """Most texts and lines have none, and this loop vectorises."""
    found = False
    for i in range(len(own)):
        byte = own[i]
        found |= (byte == ord("<")) | (byte == ord(";")) | (byte == ord("{")) | (byte == ord("}"))
    return found


@kernel
def _is_code(line: Array) -> bool:
    marks = wide = 0
    for i in range(len(line)):
        marks += (line[i] == ord(";")) | (line[i] == ord("{")) | (line[i] == ord("}"))
        wide += line[i] >= 0x80
    ends = line[-1] == ord(";") or line[-1] == ord("{") or line[-1] == ord("}")
    return bool(wide * 3 < len(line) and (ends or marks >= max(3, len(line) // 60)))


@kernel
def _markup(own: Array, at: int, end: int) -> tuple[int, int]:
    """The bytes of the markup that starts before `end`, and where the last of it stops."""
    total, quoted = 0, False
    while at < end:
        size = 0
        if own[at] == ord("`"):
            quoted = not quoted
        elif own[at] == ord("<") and not quoted:
            size = _tag(own[at : at + _LONGEST_TAG])
        elif own[at] == ord("&") and not quoted:
            size = _entity(own[at : at + _LONGEST_ENTITY])
        total += size
        at += max(size, 1)
    return total, at


@kernel
def _tag(rest: Array) -> int:
    if len(rest) < 3 or not (_is_letter(rest[1]) or rest[1] == ord("/") or rest[1] == ord("!")):
        return 0
    name, assigns = 0, False
    for i in range(1, len(rest)):
        byte = rest[i]
        if byte == ord(">"):
            marked = assigns or not _is_letter(rest[1]) or rest[i - 1] == ord("/")
            if i < 10 and name in _FORMAT:
                return 0
            return i + 1 if marked or (i < 9 and name in _LAYOUT) else 0
        # Before any attribute, other characters mean a formula such as a<b, or an address.
        is_plain = _is_letter(byte) or ord("0") <= byte <= ord("9") or byte <= ord("!")
        is_plain = is_plain or byte == ord("/") or byte == ord("-") or byte == ord(":")
        assigns |= byte == ord("=") and _is_letter(rest[i - 1]) and i > 4
        if byte == ord("<") or not (is_plain or assigns or rest[1] == ord("!")):
            return 0
        name = name if byte == ord("/") else name << 8 | int(byte | 0x20)
    return 0


@kernel
def _entity(rest: Array) -> int:
    for i in range(1, len(rest)):
        if rest[i] == ord(";"):
            return i + 1 if i > 2 else 0
        if not (_is_letter(rest[i]) or ord("0") <= rest[i] <= ord("9") or rest[i] == ord("#")):
            break
    return 0


@kernel
def _is_letter(byte: int) -> bool:
    return ord("a") <= byte | 0x20 <= ord("z")
