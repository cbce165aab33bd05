"""Files by path or URL, through fsspec. A write is whole or absent."""

import hashlib
import os
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import fsspec
import orjson

from raycorpus.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
_REQUESTS_IN_FLIGHT = 16


def is_remote(url: str) -> bool:
    return "://" in url


def absolute(path: str | os.PathLike[str], base: str = ".") -> str:
    """A URL, or an absolute local path. A relative path starts at `base`."""
    name = os.fspath(path).removeprefix("file://")
    if is_remote(name):
        return name.rstrip("/")
    name = os.path.expanduser(name)
    if is_remote(base) and not os.path.isabs(name):
        return f"{base}/{name}".rstrip("/")
    return os.path.abspath(os.path.join(base, name))


def parent(url: str) -> str:
    return url.rpartition("/")[0] or "/"


@cache
def _connect(protocol: str) -> Any:
    # A cached listing would hide what other workers have written since.
    options = {"use_listings_cache": False} if protocol == "s3" else {}
    try:
        return fsspec.filesystem(protocol, **options)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {protocol}:// paths: {error}") from None


def filesystem(url: str) -> Any:
    return _connect(url.partition("://")[0] if is_remote(url) else "file")


def exists(url: str) -> bool:
    return bool(filesystem(url).exists(url))


def names_in(folder: str) -> list[str]:
    """The names directly inside `folder`; none if it does not exist."""
    try:
        paths = filesystem(folder).ls(folder, detail=False)
    except FileNotFoundError:
        return []
    return sorted(path.rstrip("/").rpartition("/")[2] for path in paths)


def open_file(url: str) -> IO[bytes]:
    stream: IO[bytes] = filesystem(url).open(url, "rb")
    return stream


def read(url: str, start: int | None = None, end: int | None = None) -> bytes:
    data: bytes = filesystem(url).cat_file(url, start=start, end=end)
    return data


def sha256(url: str) -> str:
    digest = hashlib.sha256()
    with open_file(url) as stream:
        while data := stream.read(1 << 20):
            digest.update(data)
    return digest.hexdigest()


def write(url: str, data: bytes | memoryview) -> None:
    if is_remote(url):
        filesystem(url).pipe_file(url, bytes(data))
        return
    target = Path(url)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def json_bytes(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def write_json(url: str, value: object) -> None:
    write(url, json_bytes(value))


def read_json(url: str) -> Any:
    try:
        return orjson.loads(read(url).removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise UserError(f"{url} is not valid JSON ({error}). Restore it from a copy.") from None


def remove(url: str) -> None:
    try:
        filesystem(url).rm_file(url)
    except FileNotFoundError:
        return


def overlapped(where: str, request: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`request` for each item, several at a time when each waits on the network."""
    if not is_remote(where) or len(items) < 2:
        return [request(item) for item in items]
    with ThreadPoolExecutor(_REQUESTS_IN_FLIGHT) as pool:
        return list(pool.map(request, items))
