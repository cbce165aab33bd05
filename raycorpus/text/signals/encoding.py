"""Text that is not meant to be read as it stands: decoded with the wrong codec, or encoded data."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import HAN_RARE, KANA, OTHER_LETTER
from raycorpus.text.columns import number, ratio
from raycorpus.text.texts import Texts

COLUMNS = {
    "mojibake_share": number("bytes in sequences that a wrong codec leaves, of all"),
    "blob_share": number("bytes in runs of base64, hexadecimal or escape codes, of all"),
}

_LEAST_BASE64, _LEAST_HEX = 40, 60  # bytes in a run
_BASE64, _HEX, _DIGIT, _LETTER = 1, 2, 4, 8
_CLASSES = np.zeros(256, np.uint8)
for _members, _flag in (
    (bytes(range(65, 91)) + bytes(range(97, 123)), _BASE64 | _LETTER),
    (b"0123456789", _BASE64 | _HEX | _DIGIT),
    (b"+/-_", _BASE64),
    (b"abcdefABCDEFxu%\\,: \n", _HEX),
):
    _CLASSES[list(_members)] |= _flag
_LEAST_PART = 400  # a text with fewer suspects than one in so many bytes is not searched
_MOST_RARE, _FEWEST_RARE, _UNITS_PER_STOP = 0.3, 8, 40


def measure(texts: Texts) -> dict[str, pa.Array]:
    size = texts.utf8.lengths()
    return {
        "mojibake_share": ratio(np.maximum(_mojibake_bytes(texts), _stray_han_bytes(texts)), size),
        "blob_share": ratio(_blob_bytes(*texts.utf8), size),
    }


def _mojibake_bytes(texts: Texts) -> Array:
    size = texts.utf8.lengths()
    rows = np.flatnonzero(_suspects(*texts.utf8) * _LEAST_PART > size)
    found = np.zeros(len(texts), np.int64)
    if len(rows):
        rest = pc.replace_substring_regex(texts.strings.take(rows), _mojibake(), "")
        found[rows] = size[rows] - values(pc.binary_length(rest))
    return found


def _stray_han_bytes(texts: Texts) -> Array:
    """Any wrong double-byte codec gives rare characters, and destroys Chinese punctuation.

    Cantonese, chemistry and old rhapsodies have the first, but not the second.
    """
    counts, units = texts.kind_counts, texts.units.lengths()
    # Big5 read as GBK also gives kana, and Greek and Cyrillic letters, all at once.
    foreign = np.minimum(counts[:, KANA], 4 * counts[:, OTHER_LETTER]) + counts[:, OTHER_LETTER]
    rare = counts[:, HAN_RARE] + np.minimum(foreign, 2 * counts[:, HAN_RARE])
    rows = np.flatnonzero((rare > _MOST_RARE * units) & (rare >= _FEWEST_RARE))
    stops = values(pc.count_substring_regex(texts.strings.take(rows), r"[，。、？！]|\p{Han}[,.]"))
    found = np.zeros(len(texts), np.int64)
    found[rows] = 3 * rare[rows] * (stops * _UNITS_PER_STOP < units[rows])
    return found


@cache
def _mojibake() -> str:
    def gbk(leads: range, trails: range) -> str:
        pairs = (bytes([lead, trail]) for lead in leads for trail in trails)
        return f"[{''.join(pair.decode('gb18030', 'ignore') for pair in pairs)}]"

    lead, follower = range(0xE3, 0xF0), range(0x81, 0xC0)
    first, second, third = gbk(lead, follower), gbk(follower, lead), gbk(follower, follower)
    western = bytes(range(0x80, 0xA0)).decode("cp1252", "ignore")
    tail, high = f"[\xa0-\xbf{western}]", f"[\xa1-\xff{western}]"
    return "|".join(
        (
            # UTF-8 read as GBK: the six bytes of two characters make three. One such triple
            # occurs in real text (於哥倫), so it takes part of a second.
            f"(?:{first}{second}{third})+{first}{second}{third}?",
            # UTF-8 or a double-byte codec read as Latin-1 or Windows-1252.
            f"[à-ï]{tail}{{2}}|[ÂÃ]{tail}|{high}*[À-ÿ]{high}{{3,}}",
            # GBK read as Big5, known by what becomes of its commas and full stops.
            "[一-鿿]{1,4}ㄛ|[一-鿿]{1,4}﹝(?:\\n|$)",
            # U+FFFD read as GBK, uninitialised memory, and characters that a codec could not write.
            r"锟斤拷|烫{6,}|屯{6,}|(?:\?{4,}[^?]{1,2}){3,}",
        )
    )


@kernel
def _suspects(data: Array, offsets: Array) -> Array:
    """Counts, in a loop that vectorises, pairs of bytes that mojibake is full of."""
    counts = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(counts)):
        own = data[offsets[text] : offsets[text + 1]]
        following, found = own[1:], np.int32(0)
        for i in range(len(following)):
            a, b = own[i], following[i]
            latin = (a == 0xC3) | ((a == 0x3F) & (b == 0x3F))
            metal = (a == 0xE9) & (b >= 0x8D) & (b <= 0x94)  # 鍦 鎴 鏄 鐨 锛 锟
            others = ((a == 0xE3) & (b == 0x84)) | ((a == 0xEF) & (b == 0xB9))  # ㄛ ﹝
            memory = ((a == 0x83) & (b == 0xAB)) | ((a == 0xB1) & (b == 0xAF))  # 烫 屯
            found = np.int32(found + (latin | metal | others | memory))
        counts[text] = found
    return counts


@kernel
def _blob_bytes(data: Array, offsets: Array) -> Array:
    totals = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(totals)):
        own = data[offsets[text] : offsets[text + 1]]
        base64 = _in_runs(own, _BASE64, _LEAST_BASE64)
        totals[text] = max(base64, _in_runs(own, _HEX, _LEAST_HEX))
    return totals


@kernel
def _in_runs(own: Array, alphabet: int, least: int) -> int:
    """The bytes in long runs of an alphabet in which letters and digits keep changing places."""
    total, probe = 0, least - 1
    while probe < len(own):  # no run that is long enough fits between two probes
        start = end = probe
        if _CLASSES[own[probe]] & alphabet:
            while start and _CLASSES[own[start - 1]] & alphabet:
                start -= 1
            while end < len(own) and _CLASSES[own[end]] & alphabet:
                end += 1
        if end - start >= least:
            changes = 0
            for i in range(start + 1, end):
                both = _CLASSES[own[i - 1]] | _CLASSES[own[i]]
                changes += both & (_DIGIT | _LETTER) == _DIGIT | _LETTER
            total += (end - start) * (changes * 16 >= end - start)
        probe = end + least
    return total
