"""Files by path or URL, through fsspec. A write is whole or absent."""

import errno
import fcntl
import hashlib
import os
import posixpath
import re
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import fsspec
import orjson

from raycorpus.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
PARTIAL = ".partial"  # ends the name of a local file that is still being written
_REQUESTS_IN_FLIGHT = 16
# A password before the host, or on the web a token there or a signature after the path.
_CREDENTIALS = re.compile(r"\w+://(?!arn:)[^/:@]*:[^@]*@|https?://([^/]*@|.*\?)", re.IGNORECASE)


def is_remote(url: str) -> bool:
    return "://" in url


def absolute(path: str | os.PathLike[str], base: str = ".") -> str:
    """A URL, or an absolute local path. A relative path starts at `base`."""
    name = os.fspath(path).removeprefix("file://")
    if _CREDENTIALS.match(name):
        raise UserError(
            f"A {name.partition(':')[0]}:// URL holds a password or a query, which the manifest "
            "and the release would record. Put credentials in the environment (for S3, in "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY), or download the file."
        )
    if is_remote(name):
        return re.sub(r"(?i)^s3[an]?:", "s3:", name).rstrip("/")  # as Hadoop writes it, too
    name = os.path.expanduser(name)
    if is_remote(base) and not os.path.isabs(name):
        protocol, _, folder = base.partition("://")
        return f"{protocol}://{posixpath.normpath(f'{folder}/{name}')}"  # a store knows no `..`
    return os.path.abspath(os.path.join(base, name))


def parent(url: str) -> str:
    return url.rpartition("/")[0] or "/"


def is_uploaded(path: str) -> bool:
    """Whether `path` lies in the working directory that Ray unpacked for a job."""
    return "/runtime_resources/working_dir_files/" in path


@cache
def _connect(protocol: str, process: int) -> Any:
    """Each process has its own, because a connection does not survive a fork."""
    try:
        if protocol != "s3":
            return fsspec.filesystem(protocol)
        from raycorpus import s3

        return s3.connect()
    except (ImportError, ValueError) as error:
        cause = (
            "they need an extra. Run: pip install 'raycorpus[s3]'" if protocol == "s3" else error
        )
        raise UserError(f"Cannot open {protocol}:// paths: {cause}") from None


def filesystem(url: str) -> Any:
    return _connect(url.partition("://")[0] if is_remote(url) else "file", os.getpid())


@contextmanager
def _naming(url: str) -> Iterator[None]:
    """An error may name no file, as a full disk's does, or the temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename).endswith(PARTIAL)):
            raise OSError(error.errno, error.strerror, url) from None
        raise


def exists(url: str) -> bool:
    return bool(filesystem(url).exists(url))


def names_in(folder: str) -> list[str]:
    """The names directly inside `folder`; none if it does not exist."""
    try:
        if not is_remote(folder):
            return sorted(os.listdir(folder))
        paths = filesystem(folder).ls(folder, detail=False)
    except (FileNotFoundError, NotADirectoryError):
        return []
    # A folder made in a web console is an object whose name ends in a slash.
    return sorted(filter(None, (path.rpartition("/")[2] for path in paths)))


def open_file(url: str) -> IO[bytes]:
    stream: IO[bytes] = filesystem(url).open(url, "rb")
    return stream


def read(url: str, start: int | None = None, end: int | None = None) -> bytes:
    """Like a slice, a range that is empty or lies past the end gives no bytes."""
    if end is not None and end == (start or 0):
        return b""  # S3 would ignore the range and send the whole file
    with _naming(url):
        try:
            data: bytes = filesystem(url).cat_file(url, start=start, end=end)
        except OSError as error:
            if error.errno != errno.ERANGE:
                raise
            return b""
    return data


def sha256(url: str) -> str:
    digest = hashlib.sha256()
    with open_file(url) as stream:
        while data := stream.read(1 << 20):
            digest.update(data)
    return digest.hexdigest()


def write(url: str, data: bytes | memoryview, *, durable: bool = True) -> None:
    """A `durable` file is on the disk before it has its name, so a power cut cannot empty it."""
    _check_writable(url)
    if is_remote(url):
        filesystem(url).pipe_file(url, bytes(data))
    else:
        with _naming(url):
            _write_locally(Path(url), data, durable)


def _check_writable(url: str) -> None:
    if is_uploaded(url):
        raise UserError(
            f"{url} is in the job's working directory, which other nodes do not share and Ray "
            "deletes. Put `workspace`, `manifest` and `deny` on S3 or a shared file system."
        )
    if is_remote(url) and not url.startswith("s3://"):
        raise UserError(f"Cannot write {url}. Give a folder, or an s3:// URL.")


def write_shared(url: str, data: bytes | memoryview) -> None:
    """Writes into a subfolder that is open to whoever may write to the folder above it."""
    if not is_remote(url):
        folder = Path(url).parent
        folder.mkdir(parents=True, exist_ok=True)
        _copy_access(folder.parent.stat(), folder)
    write(url, data)


def _copy_access(model: os.stat_result, path: Path) -> None:
    """As far as the user may, and as the file system has groups and permissions."""
    with suppress(OSError):
        os.chown(path, -1, model.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(model.st_mode))


def update(url: str, change: Callable[[bytes], bytes]) -> None:
    """Replaces a file's bytes with `change` of them, and loses no other user's update.

    A missing file reads as empty. `change` may be called again, even with its own result.
    """
    _check_writable(url)
    if is_remote(url):
        filesystem(url).update(url, change)
        return
    target = Path(url).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _locked(target.with_name(f".{target.name}.lock")):
        write(url, change(read(url) if target.exists() else b""))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock's file stays, and is open to all, whatever its maker's umask."""
    if not path.exists():
        # It gets its name only once it has its permissions.
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", suffix=PARTIAL) as new:
            try:
                os.chmod(new.name, 0o666)
                os.link(new.name, path)
            except FileExistsError:
                pass
            except OSError:  # not every file system has links or permissions
                path.touch()
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _write_locally(target: Path, data: bytes | memoryview, durable: bool) -> None:
    """A file that is replaced keeps its group and permissions, and a link to it stays a link."""
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
        target.parent.mkdir(parents=True, exist_ok=True)
    if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device
        target.write_bytes(data)
        return
    if target.is_symlink():
        target = target.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if old:
            _copy_access(old, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def create(url: str, data: bytes) -> None:
    """Writes a small object unless there is one. The store decides which of two writers wins."""
    with suppress(FileExistsError):
        filesystem(url).pipe_file(url, data, mode="create")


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
