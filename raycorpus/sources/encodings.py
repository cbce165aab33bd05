"""Turns bytes into text. What cannot be decoded stays visible; it is never guessed at."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

_SAMPLE_BYTES = 1 << 20
_SAMPLE_WORDS = 2000
# chardet gives random or mixed bytes under 0.01. benchmarks/encodings.py shows what these cost.
_LEAST_CONFIDENCE, _LEAST_FOR_CHINESE = 0.035, 0.015
# Files that bear the first name often use characters that only the second has.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
_SIX_UTF8_CHARACTERS = re.compile(rb"(?:[\xe0-\xef][\x80-\xbf]{2}){6}")
_FOREIGN_WORD = re.compile(rb"[A-Za-z ]{0,40}[\x80-\xff][0-9@-\xff]*[a-z ]{0,40}")

# The undecodable becomes byte 0xFF, which no UTF-8 holds, so only its own record is lost.
codecs.register_error("raycorpus.mark", lambda error: ("\udcff", error.end))


def encoding_of(data: bytes, given: str | None = None, declared: str | None = None) -> str | None:
    """The codec for a file that starts with `data`, or None if that cannot be told.

    `given` is the user's word. `declared` is a page's own, which is often stale.
    """
    marked = json.detect_encoding(data)  # a byte-order mark, or the NULs of wide ASCII
    if marked != "utf-8" and not (given and marked.endswith(("-le", "-be"))):
        return marked
    if given:
        return _SUPERSETS.get(given, given)
    if _is_utf8(data):
        return "utf-8"
    import chardet

    # Only the words in doubt, so that neither markup nor a stale declaration sways the result.
    words = (word[0] for word in islice(_FOREIGN_WORD.finditer(data), _SAMPLE_WORDS))
    found = chardet.detect(
        data[:_SAMPLE_BYTES] if b"\0" in data else b" ".join(words),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        compat_names=False,
        prefer_superset=True,
        no_match_encoding=None,
    )
    least = _LEAST_FOR_CHINESE if found["language"] == "zh" else _LEAST_CONFIDENCE
    name: str | None = found["encoding"] if found["confidence"] >= least else None
    if name == "big5hkscs" and "\ufffd" not in data.decode("cp950", "replace")[:-1]:
        name = "cp950"  # the Big5 that Windows writes, which differs in some punctuation
    if declared and not (name and found["language"] in ("zh", "ja", "ko")):
        from resiliparse.parse.encoding import map_encoding_to_html5

        own = codecs.lookup(map_encoding_to_html5(declared) or "utf-8").name
        if not own.startswith("utf") and not (own == "cp1252" and _is_dense(data)):
            return _SUPERSETS.get(own, own)
    return name


def _is_dense(data: bytes) -> bool:
    """Western text has no long runs of accents. Servers declare Latin-1 for anything."""
    return bool(re.search(rb"[\xa1-\xff]{12}", data))


def _is_utf8(data: bytes) -> bool:
    """Also true of UTF-8 with some damage, which a detector would take for another encoding."""
    if data.isascii() or _SIX_UTF8_CHARACTERS.search(data, 0, 1 << 12):
        return True
    try:
        data.decode()
    except UnicodeDecodeError:
        text = data.decode("utf-8", "replace")
        damaged = text.count("\ufffd")
        foreign = len(text) - len(text.encode("ascii", "ignore"))
        return foreign > 2 * damaged or bool(_SIX_UTF8_CHARACTERS.search(data))
    return True


def as_utf8(pieces: Iterator[bytes], choose: Callable[[bytes], str | None]) -> Iterator[bytes]:
    """A file's pieces in UTF-8, without a byte-order mark. The first piece decides the codec."""
    first = next(pieces, b"")
    encoding = choose(first) or "utf-8"
    if encoding in ("utf-8", "utf-8-sig"):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from pieces
        return
    if encoding == "utf-16" and not first.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        encoding = "utf-16-le"
    decoder = codecs.getincrementaldecoder(encoding)("raycorpus.mark")
    for piece in chain([first], pieces, [b""]):
        yield decoder.decode(piece, final=not piece).encode("utf-8", "surrogateescape")
