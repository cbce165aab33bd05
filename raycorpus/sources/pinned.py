"""Opens an input file so that only the bytes that were pinned can be read from it.

Results are cached under the pinned SHA-256, so any other bytes would stay in the cache under it.
"""

import errno
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Protocol

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.sources.hub import is_on_hub
from raycorpus.sources.listing import has_stamp, stamp_of_open

_PIECE_BYTES = 16 << 20
_CHANGED = "it changed during the build. Run `raycorpus pin`, then build"
_NOT_AS_PINNED = (
    "its bytes do not have the SHA-256 that was pinned, so the download or the mirror is damaged. "
    "Check HF_ENDPOINT and any proxy, and build again"
)


class Pin(Protocol):
    @property
    def sha256(self) -> str: ...

    @property
    def stamp(self) -> str: ...


@contextmanager
def open_pinned(url: str, pin: Pin) -> Iterator[IO[bytes]]:
    """Raises `UserError`, at the latest when the block ends, unless the file is as pinned."""
    # A disk and S3 say which version of a file is open. Other servers cannot be held to one.
    is_versioned = not files.is_remote(url) or url.startswith("s3://")
    with (_unchanged if is_versioned else _downloaded)(url, pin) as stream:
        yield stream


@contextmanager
def _unchanged(url: str, pin: Pin) -> Iterator[IO[bytes]]:
    try:
        with files.open_file(url) as stream:
            # The name may lead to the pinned file again by the time that this one has been read.
            if stamp_of_open(url, stream) != pin.stamp:
                raise UserError(_CHANGED)
            yield stream
    except Exception:
        if has_stamp(url, pin.stamp):  # or else the change is the likely cause
            raise
        raise UserError(_CHANGED) from None
    if not has_stamp(url, pin.stamp):
        raise UserError(_CHANGED)


@contextmanager
def _downloaded(url: str, pin: Pin) -> Iterator[IO[bytes]]:
    """A copy on the local disk, because a reader may skip parts of a file or read them twice."""
    with tempfile.TemporaryFile(prefix="raycorpus-") as copy:
        digest = hashlib.sha256()
        try:
            with files.open_file(url) as stream:
                while piece := stream.read(_PIECE_BYTES):
                    digest.update(piece)
                    copy.write(piece)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            folder = tempfile.gettempdir()
            raise UserError(f"it does not fit in {folder}. Set TMPDIR to a larger disk") from None
        if digest.hexdigest() != pin.sha256:
            raise UserError(_NOT_AS_PINNED if is_on_hub(url) else _CHANGED)
        copy.seek(0)
        yield copy
