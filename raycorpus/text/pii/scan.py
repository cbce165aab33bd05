"""One fast pass that finds the few places where a rule could match, and a plain view of them.

In a view, full-width characters are narrow, every space is " " and every dash "-", zero-width
characters are gone, and JSON escapes are decoded, because quarantine excerpts are raw JSON.
What a view shows is part of edition 1 (see `rules.py`), so decode more only for new triggers.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.pii.escapes import decode
from raycorpus.text.pii.spelling import close_gaps
from raycorpus.text.texts import Ragged


class Trigger(NamedTuple):
    """Rules see `before` and `after` bytes around each place where one of `literals` stands."""

    literals: tuple[str, ...]  # case-sensitive
    before: int
    after: int
    one_word: bool = False  # whitespace ends the window sooner
    layers: int = 0  # of percent escapes and HTML character references, decoded in the view
    closes_gaps: bool = False  # in labels that are spaced out


# The scan finds these two by their shape.
LONG_NUMBER = Trigger((), 18, 18)
ADDRESS = Trigger((), 18, 54)  # four dotted numbers, or the start of a global IPv6 address
_LONG_NUMBER_DIGITS = 10
_MOST_SEPARATORS = 3

_NUMBER, _COLON, _LITERAL = 1, 2, 4
_SKIPPED = 0x200B
_ANY_BYTE = ~np.uint64(0)


class View(NamedTuple):
    text: str  # the windows, each ended by NUL
    origins: Array  # the byte at which each character starts


class Scanner:
    def __init__(self, triggers: Sequence[Trigger]) -> None:
        self.triggers = list(dict.fromkeys((LONG_NUMBER, ADDRESS, *triggers)))
        literals = [(s.encode(), i) for i, t in enumerate(self.triggers) for s in t.literals]
        literals.sort(key=lambda entry: entry[0][-1])
        self._ending = np.searchsorted([literal[-1] for literal, _ in literals], np.arange(257))
        self._owners = np.array([owner for _, owner in literals])
        self._lengths = np.array([len(literal) for literal, _ in literals])
        self._reversed = np.zeros((len(literals), self._lengths.max()), np.uint8)
        pairs = np.zeros((256, 256), np.uint8)  # what a byte may mean, given the one before
        pairs[:0x30, 0x30:0x3A] = pairs[0x3A:, 0x30:0x3A] = pairs[0xBC, 0x90:0x9A] = _NUMBER
        pairs[list(b"0123456789abcdefABCDEF"), ord(":")] = _COLON
        pairs[ord("\\"), ord("u")] = _NUMBER
        # For each pair, a bit for each byte (modulo 64) that may come before it.
        leaders = np.where(pairs, _ANY_BYTE, np.uint64(0))
        for row, (literal, _) in enumerate(literals):
            self._reversed[row, : len(literal)] = list(literal[::-1])
            pair = literal[-2] if len(literal) > 1 else slice(None), literal[-1]
            pairs[pair] |= _LITERAL
            leaders[pair] |= np.uint64(1 << literal[-3] % 64) if len(literal) > 2 else _ANY_BYTE
        self._pairs, self._leaders = pairs.ravel(), leaders.ravel()

    def views(self, utf8: Ragged) -> dict[Trigger, View]:
        margins = np.array([(t.before, t.after, t.one_word) for t in self.triggers])
        literals = (self._reversed, self._ending, self._lengths, self._owners)
        windows = _find_windows(*utf8, self._pairs, self._leaders, *literals, margins)
        views = {}
        for index, trigger in enumerate(self.triggers):
            points, origins = _view(utf8.items, windows[windows[:, 0] == index])
            text = points.tobytes().decode("utf-32-le")
            for _ in range(trigger.layers):
                text, origins = decode(text, origins)
            if trigger.closes_gaps:
                text, origins = close_gaps(text, origins)
            views[trigger] = View(text, origins)
        return views


@kernel
def _byte(data: Array, at: int) -> Any:
    return np.int64(data[at])  # signed, or numba would unify it with other integers as a float


@kernel
def _hex(data: Array, at: int, end: int) -> int:
    """The value of four hexadecimal digits, or -1."""
    if at + 4 > end:
        return -1
    value = 0
    for i in range(at, at + 4):
        byte = _byte(data, i)
        if 0x30 <= byte <= 0x39:
            value = value * 16 + byte - 0x30
        elif 0x61 <= byte | 0x20 <= 0x66:
            value = value * 16 + (byte | 0x20) - 0x57
        else:
            return -1
    return value


@kernel
def _character(data: Array, at: int, end: int) -> tuple[int, int]:
    """The character at a byte as views show it, and where the next one starts."""
    point, size = _byte(data, at), 1
    if point == 0x5C and at + 1 < end:
        escape = data[at + 1]
        if escape == 0x6E or escape == 0x72 or escape == 0x74:  # n, r, t
            return 0x0A, at + 2
        if escape == 0x75 and _hex(data, at + 2, end) >= 0:
            point, size = _hex(data, at + 2, end), 6
    elif point >= 0x80:
        size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0xFF >> (size + 1)
        for i in range(at + 1, at + size):
            point = point << 6 | _byte(data, i) & 0x3F
    if point < 0xA0:
        return point, at + size
    if 0xFF01 <= point <= 0xFF5E:
        point -= 0xFEE0
    elif point == 0xA0 or point == 0x3000 or point == 0x202F or 0x2000 <= point <= 0x200A:
        point = 0x20
    elif 0x2010 <= point <= 0x2015 or point == 0x2212:
        point = 0x2D
    elif 0x200B <= point <= 0x200F or 0x202A <= point <= 0x202E or point == 0x2060 or point == 0xAD:
        point = _SKIPPED
    elif 0xD800 <= point <= 0xDFFF:
        point = 0xFFFD
    return point, at + size


@kernel
def _read_number(data: Array, at: int, end: int) -> tuple[int, int, int]:
    """Where a run of digits and separators ends, its digits, and its most dots in one word."""
    digits = dots = most_dots = separators = 0
    first, last = _character(data, at, end)
    if not 0x30 <= first <= 0x39:  # an escape, whose last hexadecimal digit may hide the start
        at = last
    while at < end and separators <= _MOST_SEPARATORS:
        point, at = _character(data, at, end)
        if 0x30 <= point <= 0x39:
            digits, separators, last, most_dots = digits + 1, 0, at, max(dots, most_dots)
        elif digits and (point == 0x20 or 0x28 <= point <= 0x29 or 0x2D <= point <= 0x2E):
            separators += 1
            dots = dots + 1 if point == 0x2E else 0
        elif point != _SKIPPED or not digits:
            break
    return last, digits, most_dots


@kernel
def _next_flagged(data: Array, pairs: Array, leaders: Array, start: int, low: int, end: int) -> int:
    """The loop that sees every byte. It is alone so that it compiles tightly."""
    pair = np.uint64(data[start - 1]) if start > low else np.uint64(0)
    at, eight = np.uint64(start), np.uint64(8)
    while at < np.uint64(end):
        if at + eight <= np.uint64(end):  # one branch for eight bytes, as few are flagged
            ahead, flags = pair, np.uint8(0)
            for step in range(8):
                ahead = (ahead << eight | np.uint64(data[at + np.uint64(step)])) & np.uint64(0xFFFF)
                flags |= pairs[ahead]
            if not flags:
                at, pair = at + eight, ahead
                continue
        for _ in range(min(8, end - int(at))):
            pair = (pair << eight | np.uint64(data[at])) & np.uint64(0xFFFF)
            if pairs[pair]:
                leader = np.uint64(data[max(int(at) - 2, low)] & 63)
                if leaders[pair] >> leader & np.uint64(1):
                    return np.int64(at)  # type: ignore[return-value]
            at += np.uint64(1)
    return end


@kernel
def _find_windows(
    data: Array,
    offsets: Array,
    pairs: Array,
    leaders: Array,
    literals: Array,
    ending: Array,  # the rows of `literals` that end in each byte
    lengths: Array,
    owners: Array,
    margins: Array,
) -> Array:
    """Rows of trigger, start and end. A trigger's windows are merged where they touch."""
    found = [0][:0]
    latest = np.full(len(margins), -1)

    def note(trigger: int, start: int, end: int, low: int, high: int) -> None:
        row = latest[trigger]
        seen = max(found[row + 2], low) if row >= 0 else low
        first, last = max(start - margins[trigger, 0], low), min(end + margins[trigger, 1], high)
        if margins[trigger, 2]:
            while start > first and start >= seen and data[start - 1] > 0x20:
                start -= 1
            end = max(end, seen)
            while end < last and data[end] > 0x20:
                end += 1
        else:
            start, end = first, last
        while data[start] & 0xC0 == 0x80:
            start -= 1
        while end < high and data[end] & 0xC0 == 0x80:
            end += 1
        if seen > start:
            found[row + 2] = max(end, seen)
        else:
            latest[trigger] = len(found)
            found.append(trigger)
            found.append(start)
            found.append(end)

    for text in range(len(offsets) - 1):
        low, high = offsets[text], offsets[text + 1]
        unread = low  # numbers before this byte have been read
        at = _next_flagged(data, pairs, leaders, low, low, high)
        while at < high:
            byte = _byte(data, at)
            flags = pairs[(_byte(data, at - 1) << 8 if at > low else 0) | byte]
            start = at - (2 if byte >= 0x80 else 1 if byte == 0x75 else 0)
            if flags & _NUMBER and start >= unread and (byte < 0x80 or data[start] == 0xEF):
                unread, digits, dots = _read_number(data, start, high)
                if digits >= _LONG_NUMBER_DIGITS:
                    note(0, start, unread, low, high)
                if dots >= 3:
                    note(1, start, unread, low, high)
            if flags & _COLON and at - 4 >= low and 0x2000 <= _hex(data, at - 4, at) < 0x4000:
                note(1, at - 4, at, low, high)
            for row in range(ending[byte], ending[byte + 1] if flags & _LITERAL else 0):
                same = 1
                while same < min(lengths[row], at + 1 - low):
                    if data[at - same] != literals[row, same]:
                        break
                    same += 1
                if same == lengths[row]:
                    note(owners[row], at + 1 - same, at + 1, low, high)
            at = _next_flagged(data, pairs, leaders, at + 1, low, high)
    return np.array(found).reshape(-1, 3)


@kernel
def _view(data: Array, windows: Array) -> tuple[Array, Array]:
    room = len(windows)
    for row in range(len(windows)):
        room += windows[row, 2] - windows[row, 1]
    points, origins = np.empty(room, np.uint32), np.empty(room, np.int64)
    size = 0
    for row in range(len(windows)):
        at, end = windows[row, 1], windows[row, 2]
        while at < end:
            origins[size] = at
            point, at = _character(data, at, end)
            points[size] = point
            size += point != _SKIPPED
        points[size], origins[size] = 0, end
        size += 1
    return points[:size], origins[:size]


def plain(data: Array, start: int, end: int) -> str:
    """Any stretch of bytes as a view would show it."""
    return _plain(data, start, end).tobytes().decode("utf-32-le")


@kernel
def _plain(data: Array, start: int, end: int) -> Array:
    while start < end and data[start] & 0xC0 == 0x80:
        start += 1
    while start < end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    window = np.zeros((1, 3), np.int64)
    window[0, 1], window[0, 2] = start, end
    return _view(data, window)[0][:-1]
