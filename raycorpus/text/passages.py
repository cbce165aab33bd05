"""The passages of a text that could recur in others: its lines, and its paragraphs of several."""

import re
from collections.abc import Iterable

import numpy as np

from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.characters import FOLDED, KIND_SHIFT, NEWLINE
from raycorpus.text.texts import Texts

_BASE = 0x100000001B3
_WRAPPED = re.compile(r"(?<=[A-Za-z,])\n(?!https?:|www\.)[a-z]")  # a line end inside a sentence


def find_passages(texts: Texts, min_units: int) -> tuple[Array, Array]:
    """Rows of text, start, end and hash for the passages; and a hash of each whole text.

    A passage runs from the start of a line to the end of one, in code points. Hashes ignore case,
    width and spaces. Fenced code holds no passages, because code needs its common lines.
    """
    return _find(*texts.characters, texts.units.offsets, texts.unit_starts, min_units)


@kernel
def _read_line(line: Array) -> tuple[int, np.uint64]:
    """The length of the first line, and its hash, which is 0 if it is blank."""
    digest = np.uint64(0)
    for i in range(len(line)):
        kind = line[i] >> KIND_SHIFT
        if kind == NEWLINE:
            return i, digest
        extended = digest * np.uint64(_BASE) + np.uint64(line[i] & FOLDED)
        digest = extended if kind > NEWLINE else digest
    return len(line), digest


@kernel
def _fence_of(line: Array) -> int:
    """The character of the code fence that a line is, or 0. ```this``` is not a fence."""
    at = 0
    while at < len(line) and line[at] >> KIND_SHIFT < NEWLINE:
        at += 1
    if at + 3 > len(line) or not line[at] == line[at + 1] == line[at + 2]:
        return 0
    mark = line[at]
    while at < len(line) and line[at] == mark:
        at += 1
    is_fence = (mark & FOLDED == 0x60 or mark & FOLDED == 0x7E) and not (line[at:] == mark).any()
    return int(mark & FOLDED) if is_fence else 0


@kernel
def _find(
    entries: Array, offsets: Array, bounds: Array, starts: Array, min_units: int
) -> tuple[Array, Array]:
    found = [0][:0]
    wholes = np.zeros(len(offsets) - 1, np.int64)

    def note(text: int, start: int, end: int, digest: np.uint64) -> None:
        found.append(text)
        found.append(start)
        found.append(end)
        found.append(np.int64(digest))  # type: ignore[arg-type]

    for text in range(len(wholes)):
        own, unit = entries[offsets[text] : offsets[text + 1]], bounds[text]
        whole = paragraph = np.uint64(0)
        at = fence = lines = opened = first_unit = 0
        while at <= len(own) + 1:  # one blank line past the end closes the last paragraph
            length, digest = _read_line(own[at:])
            mark = _fence_of(own[at : at + length])
            is_prose = digest != 0 and not fence and not mark
            if not is_prose:
                if lines > 1 and unit - first_unit >= min_units:
                    note(text, opened, at - 1, paragraph)
                lines, paragraph = 0, np.uint64(0)
                fence = 0 if mark == fence else fence or mark
            elif not lines:
                opened, first_unit = at, unit
            before = unit
            while unit < bounds[text + 1] and starts[unit] < at + length:
                unit += 1
            if is_prose:
                lines, paragraph = lines + 1, mix64(paragraph + digest)
                if unit - before >= min_units:
                    note(text, at, at + length, mix64(digest))
            if digest:
                whole = mix64(whole + digest)
            at += length + 1
        wholes[text] = np.int64(whole)
    return np.array(found).reshape(-1, 4), wholes


def cut_passages(text: str, spans: Iterable[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    """The text without passages, given in order, and exactly what was cut from it.

    Each goes with its line end, and leaves no more blank lines than there were on one side of it.
    One that is part of a hard-wrapped sentence stays.
    """
    cuts: list[tuple[int, int]] = []
    for start, end in spans:
        if _WRAPPED.match(text, end) or _WRAPPED.match(text, max(start - 1, 0)):
            continue
        if cuts and start <= cuts[-1][1]:
            start, reached = cuts.pop()
            end = max(end, reached - 1)
        end = min(end + 1, len(text))
        if start == 0 or text[start - 2 : start] == "\n\n":
            while text.startswith("\n", end):
                end += 1
        cuts.append((start, end))
    if cuts and cuts[-1][1] == len(text):
        start = cuts.pop()[0]
        while start and text[start - 1] == "\n":
            start -= 1
        cuts.append((start, len(text)))
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    return "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)), cuts
