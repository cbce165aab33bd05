"""Plain text and Markdown. Each file is one record."""

from collections.abc import Iterator

from raycorpus.sources.encodings import codec_for, encoding_of
from raycorpus.sources.reader import (
    Chunk,
    Document,
    OpenFile,
    Options,
    Parsed,
    Unreadable,
    start_of,
)

EXTENSIONS = (".txt", ".text", ".md", ".markdown")


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    yield Chunk(1, 1, file.whole())


def parse(chunk: Chunk, options: Options) -> Iterator[Parsed]:
    yield 1, text_document(chunk.data, options, Document())


def text_document(
    data: bytes, options: Options, known: Document, charset: str | None = None
) -> Document | Unreadable:
    """`charset` is what the server declared."""
    if not data:
        return Unreadable("empty", "it holds nothing", known=known)
    encoding = encoding_of(data, options.encoding, codec_for(charset))
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        what = f"byte {error.start + 1} is not {encoding}"
        detail = f"{what}; if it is text, set the source's `encoding`"
        return Unreadable("bad_encoding", detail, start_of(data), known)
    if encoding not in ("utf-8", "utf-8-sig"):
        known["source"] = known.get("source", {}) | {"encoding": encoding}
    return Document(known, text=text)
