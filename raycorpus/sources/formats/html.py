"""HTML. Each file is one page, and its record is the page's main text."""

import re
from collections.abc import Iterator

from raycorpus.sources.encodings import codec_for, encoding_of
from raycorpus.sources.extractors import ExtractionError, main_text
from raycorpus.sources.formats import text
from raycorpus.sources.reader import Chunk, Document, Options, Parsed, Unreadable
from raycorpus.versions import library_version

EXTENSIONS = (".html", ".htm", ".xhtml", ".shtml")
cut = text.cut

MAX_PAGE_BYTES = 32 << 20
_MOST_UNDECODED = 0.01  # of the main text; pages often cut a character in two
_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s*=["'\s]*([\w-]+)""", re.I
)


def parse(chunk: Chunk, options: Options) -> Iterator[Parsed]:
    yield 1, page_document(chunk.data, options, Document())


def page_document(
    data: bytes, options: Options, known: Document, charset: str | None = None
) -> Document | Unreadable:
    """`charset` is what the server declared."""
    if len(data) > MAX_PAGE_BYTES:
        return too_large(known)
    if charset is None and (meta := _CHARSET.search(data, 0, 1 << 14)):
        charset = meta[1].decode()
    encoding = encoding_of(data, options.encoding, codec_for(charset))
    page, settings = data.decode(encoding, "replace"), options.html
    try:
        extractor, found = main_text(page, settings.extractor, settings.max_seconds)
    except ExtractionError as error:
        return Unreadable(error.args[0], error.args[1], known=known)
    how = {"extractor": f"{extractor} {library_version(extractor)}", "encoding": encoding}
    known["source"] = known.get("source", {}) | how
    if not found.strip():
        return Unreadable("no_main_text", f"{extractor} found none", known=known)
    if undecoded := found.count("\ufffd"):
        known["source"]["undecoded"] = undecoded
    if undecoded > max(2, _MOST_UNDECODED * len(found)):
        detail = f"{undecoded} characters are not {encoding}; set the source's `encoding`"
        return Unreadable("bad_encoding", detail, found, known)
    return Document(known, text=found)


def too_large(known: Document) -> Unreadable:
    return Unreadable("too_large", f"it is over {MAX_PAGE_BYTES >> 20} MiB", known=known)
