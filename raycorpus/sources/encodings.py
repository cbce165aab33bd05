"""Turns bytes into text. What cannot be decoded stays visible; it is never guessed at."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain

# chardet's candidates: with all of its own, it is unsure of over a quarter of English texts. It has
# no argument for the least confidence, and a few Chinese characters can pass for another language.
_CJK = {"gb18030": 0.02, "big5hkscs": 0.02, "cp932": 0.15, "cp949": 0.15, "euc_jis_2004": 0.15}
_LEAST_CONFIDENCE = _CJK | {"cp1252": 0.02, "cp1250": 0.06, "cp1251": 0.06}
_LEAST_CONFIDENCE |= {"utf-16-le": 0.5, "utf-16-be": 0.5}
# Files that bear the first name often use characters that only the second has.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
_UTF8_PHRASE = re.compile(rb"(?:[\xe0-\xef][\x80-\xbf]{2}){8}")
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{12}")
_LINE_OR_TAG = re.compile(rb"[\n<>]")

# The undecodable becomes byte 0xFF, which no UTF-8 holds, so only its own record is lost.
codecs.register_error("raycorpus.mark", lambda error: ("\udcff", error.end))


def encoding_of(data: bytes, given: str | None = None, declared: str | None = None) -> str:
    """The codec for a file that starts with `data`. If none fits, UTF-8, which then fails.

    `given` is the user's word, for a folder that may hold UTF-8 files too.
    `declared` is a page's own, which is often stale.
    """
    marked = json.detect_encoding(data)  # a byte-order mark, or the NULs of wide ASCII
    if marked != "utf-8" and not (given and marked.endswith(("-le", "-be"))):
        return marked
    if given and not (_UTF8_PHRASE.search(data, 0, 1 << 16) and _is_whole_utf8(data)):
        return _SUPERSETS.get(given, given)
    if _is_utf8(data):
        return "utf-8"
    found = _detect(data)
    if declared and found not in _CJK:
        found = _as_declared(data, declared) or found
    return "cp950" if found == "big5hkscs" else found or "utf-8"  # the Big5 that Windows writes


def _is_whole_utf8(data: bytes) -> bool:
    try:
        codecs.utf_8_decode(data)  # which lets the last character be cut short
    except UnicodeDecodeError:
        return False
    return True


def _is_utf8(data: bytes) -> bool:
    """Also true of damaged UTF-8, which chardet would turn into Windows-1252 mojibake."""
    if data.isascii() or _UTF8_PHRASE.search(data, 0, 1 << 12) or _is_whole_utf8(data):
        return True
    text = data.decode(errors="ignore")
    valid, plain = len(text.encode()), len(text.encode("ascii", "ignore"))
    return valid - plain >= 2 * (len(data) - valid) or bool(_UTF8_PHRASE.search(data))


def _detect(data: bytes) -> str | None:
    import chardet

    # chardet judges by the first 16 KB, and believes a declaration. It is shown only the text.
    foreign = (part for part in _LINE_OR_TAG.split(data) if not part.isascii())
    found = chardet.detect(
        data if b"\0" in data[:1024] else b"\n".join(foreign),
        include_encodings=_LEAST_CONFIDENCE,
        compat_names=False,
        no_match_encoding=None,
    )
    name = found["encoding"]
    return name if name and found["confidence"] >= _LEAST_CONFIDENCE[name] else None


def _as_declared(data: bytes, declared: str) -> str | None:
    """Servers declare UTF-8 and Latin-1 for anything."""
    from resiliparse.parse.encoding import map_encoding_to_html5

    name = codecs.lookup(map_encoding_to_html5(declared) or "utf-8").name
    if name.startswith("utf") or (name == "cp1252" and _NOT_WESTERN.search(data)):
        return None
    return _SUPERSETS.get(name, name)


def as_utf8(pieces: Iterator[bytes], choose: Callable[[bytes], str]) -> Iterator[bytes]:
    """A file's pieces in UTF-8, without a byte-order mark. The first piece decides the codec."""
    first = next(pieces, b"")
    encoding = choose(first)
    pieces = chain([first], pieces)
    if encoding == "utf-16" and not first.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        encoding = "utf-16-le"
    if encoding not in ("utf-8", "utf-8-sig"):
        decoder = codecs.getincrementaldecoder(encoding)("raycorpus.mark")
        texts = (decoder.decode(piece, final=not piece) for piece in chain(pieces, [b""]))
        pieces = (text.encode("utf-8", "surrogateescape") for text in texts)
    yield next(pieces).removeprefix(codecs.BOM_UTF8)
    yield from pieces
