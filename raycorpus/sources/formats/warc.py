"""Web archives: WARC and WET. Each response, resource or conversion is one record."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from raycorpus.sources.compression import DamagedFileError, damage_reported, gzip_members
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

_WITHOUT_CONTENT = ("warcinfo", "request", "metadata", "revisit")
_HTML = ("text/html", "application/xhtml+xml")
_PLAIN = ("text/plain", "text/markdown")
_PARTIAL_CONTENT = 206
_MAX_HEADER_BYTES = 1 << 20  # FastWARC's own 32 KiB is less than some URLs and cookies
_CHUNKED = re.compile(rb"[0-9a-fA-F]{1,8}[ \t]*(;[^\r\n]*)?\r?\n")
_STILL_PACKED = re.compile(rb"[\x01-\x08\x0e-\x1a]")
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

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        while not self._piece and (found := next(self._pieces, None)):
            self._file.check_expansion(self._position)
            if found[0] is not None:
                self._members.append((self._position, found[0]))
            self._piece = memoryview(found[1])
        data = bytes(self._piece[: size if size >= 0 else None])
        self._piece, self._position = self._piece[len(data) :], self._position + len(data)
        self.tail = (self.tail + data[-4:])[-4:]
        return data

    def place_of(self, position: int) -> dict[str, int | str]:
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

    with damage_reported(ValueError):
        for record in ArchiveIterator(
            content, parse_http=False, stream_detect=False, max_header_len=_MAX_HEADER_BYTES
        ):
            header, place = record.headers.get, content.place_of(record.stream_pos)
            kind = (header("WARC-Type") or "").lower()
            if not (kind and header("Content-Length")):  # FastWARC reads on
                raise DamagedFileError("a record has no WARC-Type or no Content-Length")
            url = (header("WARC-Target-URI") or "").strip("<>")
            wanted = kind not in _WITHOUT_CONTENT and not url.startswith("metadata:")
            fits = record.content_length <= MAX_PAGE_BYTES
            block = record.reader.read() if wanted and fits else b""
            if len(block) + record.consume() != record.content_length:
                raise DamagedFileError("it ends inside a record")
            if wanted:
                if reason := header("WARC-Truncated"):
                    place["truncated"] = reason
                known = {"id": (header("WARC-Record-ID") or "").strip("<>"), "url": url}
                about = known | {"date": header("WARC-Date"), "source": place}
                entry = [about, header("Content-Type") or "", len(block) if fits else None]
                yield orjson.dumps(entry) + b"\n" + block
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
    body: bytes | None = block
    if kind.lower().startswith("application/http") or (not kind and block.startswith(b"HTTP/")):
        status, kind, body = _response(block)
        if not status:
            return Unreadable("bad_http", "it is not an HTTP response", known=known)
        if not 200 <= status < 300 or status == _PARTIAL_CONTENT:
            return Unreadable("http_status", f"the server answered {status}", known=known)
    media = kind.partition(";")[0].strip().lower()
    if not media and body and _LOOKS_LIKE_HTML.search(body, 0, 2048):
        media = _HTML[0]
    if media not in _HTML + _PLAIN:
        return Unreadable("not_text", f"it is {media or 'of no stated type'}", known=known)
    if body is None:
        return Unreadable("bad_http", "its body is cut short or cannot be unpacked", known=known)
    if len(body) > MAX_PAGE_BYTES:
        return too_large(known)
    read, charset = page_document if media in _HTML else text_document, _CHARSET.search(kind)
    return read(body, options, known, charset[1] if charset else None)


def _response(block: bytes) -> tuple[int | None, str, bytes | None]:
    """Its status, content type and body. Some crawlers decode a body and leave its headers."""
    if (stored := _decoded(block, "none")) is None:
        return None, "", None
    headers, body = stored
    status, kind = headers.status_code, headers.get("Content-Type") or ""
    is_chunked = "chunked" in headers.get("Transfer-Encoding", "").lower() and _CHUNKED.match(body)
    is_packed = headers.get("Content-Encoding") or body.startswith(b"\x1f\x8b")
    if not (is_chunked or is_packed):
        return status, kind, body
    if unpacked := _decoded(block, "all" if is_chunked else "content"):
        return status, kind, None if unpacked[1].startswith(b"\x1f\x8b") else unpacked[1]
    plain = _decoded(block, "transfer") if is_chunked else stored
    return status, kind, plain[1] if plain and not _STILL_PACKED.search(plain[1], 0, 256) else None


def _decoded(block: bytes, decoding: Any) -> tuple[Any, bytes] | None:
    """A response's headers and body."""
    from fastwarc.warc import WarcRecord

    record = WarcRecord()
    record.init_headers()
    record.set_bytes_content(block)
    record.is_http = True
    with suppress(OSError, ValueError):
        record.parse_http(decoding, _MAX_HEADER_BYTES, quirks_mode=True)  # lines may end in LF
        return record.http_headers, record.reader.read(MAX_PAGE_BYTES + 1)
    return None
