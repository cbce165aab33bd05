"""Web archives: WARC and WET. Each response, resource or conversion is one record."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from raycorpus.sources.compression import DamagedFileError, gzip_members
from raycorpus.sources.formats.html import MAX_PAGE_BYTES, page_document, too_large
from raycorpus.sources.formats.text import text_document
from raycorpus.sources.reader import (
    CHUNK_BYTES,
    Chunk,
    Document,
    OpenFile,
    Options,
    Parsed,
    Unreadable,
)

EXTENSIONS = (".warc", ".wet")

_KINDS = ("response", "resource", "conversion")
_HTML = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(rb"<(!doctype html|html|head|body)", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=["'\s]*([\w-]+)""", re.IGNORECASE)


class _Content(io.RawIOBase):
    """The archive, decompressed here because FastWARC takes a truncated one for a whole one."""

    def __init__(self, file: OpenFile) -> None:
        self._file, self._piece, self._position = file, memoryview(b""), 0
        whole = ((None, piece) for piece in file.pieces(1 << 20))
        self._pieces = gzip_members(file.raw) if file.compression == "gzip" else whole
        self._members: deque[tuple[int, int]] = deque()  # each start, in the content and the file
        self.tail = b""
        self.failure: Exception | None = None  # FastWARC does not pass one on as it is

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        try:
            while not self._piece and (found := next(self._pieces, None)):
                self._file.check_expansion(self._position)
                if found[0] is not None:
                    self._members.append((self._position, found[0]))
                self._piece = memoryview(found[1])
        except Exception as error:
            self.failure = error
        data = bytes(self._piece[: size if size >= 0 else None])
        self._piece, self._position = self._piece[len(data) :], self._position + len(data)
        self.tail = (self.tail + data[-4:])[-4:]
        return data

    def place_of(self, position: int) -> dict[str, int]:
        """`offset` is where a ranged read of the file finds the record, as a CDX index gives it."""
        while self._members and self._members[0][0] < position:
            self._members.popleft()
        if self._members and self._members[0][0] == position:
            return {"offset": self._members[0][1]}
        return {"uncompressed_offset" if self._file.compression else "offset": position}


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    """In a chunk, a line of JSON describes each record and its block of bytes follows."""
    first, held, size = 1, list[bytes](), 0
    for entry in _entries(_Content(file)):
        held.append(entry)
        if (size := size + len(entry)) >= CHUNK_BYTES:
            yield Chunk(first, len(held), b"".join(held))
            first, held, size = first + len(held), [], 0
    if held:
        yield Chunk(first, len(held), b"".join(held))


def _entries(content: _Content) -> Iterator[bytes]:
    from fastwarc.warc import ArchiveIterator

    try:
        for record in ArchiveIterator(content, parse_http=False, stream_detect=False):
            header, place = record.headers.get, content.place_of(record.stream_pos)
            url = (header("WARC-Target-URI") or "").strip("<>")
            wanted = header("WARC-Type") in _KINDS and not url.startswith("metadata:")
            fits = record.content_length <= MAX_PAGE_BYTES
            block = record.reader.read() if wanted and fits else b""
            if len(block) + record.consume() != record.content_length:
                raise DamagedFileError("it ends inside a record")
            if wanted:
                known = {"id": (header("WARC-Record-ID") or "").strip("<>"), "url": url}
                about = known | {"date": header("WARC-Date"), "source": place}
                entry = [about, header("Content-Type") or "", len(block) if fits else None]
                yield orjson.dumps(entry) + b"\n" + block
    except (OSError, ValueError, DamagedFileError) as error:
        raise content.failure or DamagedFileError(error) from None
    if content.failure:
        raise content.failure
    if content.tail and not content.tail.endswith((b"\n\r\n", b"\n\n")):
        raise DamagedFileError("it ends inside a record")


def parse(chunk: Chunk, options: Options) -> Iterator[Parsed]:
    stream = io.BytesIO(chunk.data)
    for number, line in enumerate(stream, chunk.first):
        about, kind, size = orjson.loads(line)
        known = Document(about)
        if size is None:
            yield number, too_large(known)
        else:
            yield number, _document(stream.read(size), kind, options, known)


def _document(block: bytes, kind: str, options: Options, known: Document) -> Document | Unreadable:
    if kind.lower().startswith("application/http") or (not kind and block.startswith(b"HTTP/")):
        if (response := _response(block)) is None:
            return Unreadable("bad_http", "the response cannot be decoded", known=known)
        status, kind, block = response
        if not 200 <= status < 300:
            return Unreadable("http_status", f"the server answered {status}", known=known)
    media = kind.partition(";")[0].strip().lower()
    if media in _HTML or (not media and _LOOKS_LIKE_HTML.search(block, 0, 2048)):
        charset = _CHARSET.search(kind)
        return page_document(block, options, known, charset[1] if charset else None)
    if media not in ("text/plain", "text/markdown"):
        return Unreadable("not_text", f"it is {media or 'of no stated type'}", known=known)
    return too_large(known) if len(block) > MAX_PAGE_BYTES else text_document(block, options, known)


def _response(block: bytes) -> tuple[int, str, bytes] | None:
    """Its status, content type and body. Some crawlers decode a body and leave its headers."""
    from fastwarc.warc import WarcRecord

    decodings: tuple[Any, ...] = ("all", "content", "transfer", "none")
    for decoding in decodings:
        record = WarcRecord()
        record.init_headers()
        record.set_bytes_content(block)
        record.is_http = True
        with suppress(OSError, ValueError):
            record.parse_http(decoding)
            headers, body = record.http_headers, record.reader.read(MAX_PAGE_BYTES + 1)
            if headers.status_code and not body.startswith(b"\x1f\x8b\x08"):
                return headers.status_code, headers.get("Content-Type") or "", body
    return None
