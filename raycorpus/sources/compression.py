"""Opens compressed files. A truncated or corrupt one raises; it never just ends early."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LONG_WINDOWS = {int(zstd.DecompressionParameter.window_log_max): 31}  # as `zstd --long=31` writes
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda stream: zstd.open(stream, options=_LONG_WINDOWS),
    ".zstd": lambda stream: zstd.open(stream, options=_LONG_WINDOWS),
}
DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError)


def compression_of(path: str) -> str:
    """The path's compression suffix, or an empty string."""
    return next((suffix for suffix in _OPENERS if path.lower().endswith(suffix)), "")


def without_compression(path: str) -> str:
    return path[: len(path) - len(compression_of(path))]


def decompressed(stream: IO[bytes], compression: str) -> IO[bytes]:
    return _OPENERS[compression](stream) if compression else stream
