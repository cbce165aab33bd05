"""Turns bytes into text. What cannot be decoded stays visible; it is never guessed at."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_USUAL = (*_UNICODE, "gb18030", "big5hkscs", "cp932", "cp949", "euc_jis_2004", "cp1252")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE)
# Files that bear the first name often use characters that only the second has.
_SUPERSETS = {"ascii": "utf-8", "gb2312": "gb18030", "gbk": "gb18030"}
_SUPERSETS |= dict.fromkeys(("big5", "big5hkscs"), "cp950")
# Nearly any bytes are valid Windows-1252. A run of other letters, or UTF-8, would be mojibake.
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{4}|[\xc2-\xd1][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")

# The undecodable becomes byte 0xFF, which no UTF-8 holds, so only its own record is lost.
codecs.register_error("raycorpus.mark", lambda error: ("\udcff", error.end))


def encoding_of(data: bytes, given: str | None = None, stated: str = "utf-8") -> str:
    """The user's codec, or the one that fits `data`. If none does, `data` is damaged `stated`."""
    import chardet

    if given and not data.startswith(_MARKS):
        return given if given == "big5hkscs" else _SUPERSETS.get(given, given)
    name = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_USUAL if stated in (*_USUAL, *_SUPERSETS) else (*_UNICODE, stated),
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if name is None or (name == "cp1252" and _NOT_WESTERN.search(data)):
        name = stated
    return _SUPERSETS.get(name, name)


def codec_for(label: str | None) -> str:
    """What a page or its server declares. Servers declare Latin-1 for anything."""
    if label is None:
        return "utf-8"
    from resiliparse.parse.encoding import map_encoding_to_html5

    name = codecs.lookup(map_encoding_to_html5(label) or "utf-8").name
    return "utf-8" if name == "cp1252" else name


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
