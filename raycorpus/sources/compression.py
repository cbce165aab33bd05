"""Opens compressed files. A truncated or corrupt one raises; it never just ends early."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PIECE_BYTES = 16 << 20
_READ_BYTES = 1 << 14
_LONG_WINDOWS = {int(zstd.DecompressionParameter.window_log_max): 31}  # as `zstd --long=31` writes
_SUFFIXES = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd"}
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\0)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gzip": gzip.open,
    "bzip2": lambda stream: io.BufferedReader(_Members(stream, bz2.BZ2Decompressor)),
    "xz": lambda stream: io.BufferedReader(_Members(stream, lzma.LZMADecompressor)),
    "zstd": lambda stream: zstd.open(stream, options=_LONG_WINDOWS),
}
_DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError)


class DamagedFileError(Exception):
    """A file is truncated or corrupt. The argument says how that shows."""


@contextmanager
def damage_reported(*kinds: type[Exception]) -> Iterator[None]:
    """Parsers report damage as `kinds` or as a bare OSError. Storage fails with a richer one."""
    try:
        yield
    except Exception as error:
        if isinstance(error, kinds) or (type(error) is OSError and not error.errno):
            raise DamagedFileError(str(error).strip()) from None
        raise


def without_compression(path: str) -> str:
    stem, dot, suffix = path.rpartition(".")
    return stem if dot + suffix.lower() in _SUFFIXES else path


def compression_of(stream: IO[bytes], path: str) -> str | None:
    """What the first bytes say, else what the name says."""
    magic = _MAGIC.match(stream.read(10))
    stream.seek(0)
    return magic.lastgroup if magic else _SUFFIXES.get(path[path.rfind(".") :].lower())


def pieces(stream: IO[bytes], compression: str | None, size: int = PIECE_BYTES) -> Iterator[bytes]:
    """The decompressed content, `size` bytes at a time."""
    content = _OPENERS[compression](stream) if compression else stream
    with damage_reported(*_DAMAGE):
        while piece := content.read(size):
            yield piece


class _Members(io.RawIOBase):
    """`bz2.open` and `lzma.open` take a member with a damaged start for the end of the file."""

    def __init__(self, stream: IO[bytes], new_member: Callable[[], Any]) -> None:
        self._stream, self._new_member, self._member = stream, new_member, new_member()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            if self._member.eof:
                data = self._member.unused_data
                while not (data := data.lstrip(b"\0")):  # padding
                    if not (data := self._stream.read(_READ_BYTES)):
                        return 0
                self._member = self._new_member()
            elif not self._member.needs_input:
                data = b""
            elif not (data := self._stream.read(_READ_BYTES)):
                raise DamagedFileError("it ends inside a member")
            content = self._member.decompress(data, len(buffer))
        buffer[: len(content)] = content
        return len(content)


def gzip_members(stream: IO[bytes]) -> Iterator[tuple[int | None, bytes]]:
    """Pieces of the content. The first of each member comes with the member's place in the file."""
    data = b""
    while data := data or stream.read(_READ_BYTES):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        start: int | None = stream.tell() - len(data)
        member = zlib.decompressobj(wbits=31)
        while not member.eof:
            if not (data := data or stream.read(_READ_BYTES)):
                raise DamagedFileError("it ends inside a gzip member")
            try:
                yield start, member.decompress(data)
            except zlib.error as error:
                raise DamagedFileError(error) from None
            start, data = None, member.unused_data
