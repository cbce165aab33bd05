"""Resolves a file, folder or glob to the files it names."""

import glob
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import IO, Any

from fsspec.utils import glob_translate

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.sources.reader import known_format

# What lies beside the shards of a published data set and is no part of it.
_HOUSEKEEPING = re.compile(
    r"(readme|licen[cs]e)([._-][a-z]{2}([_-][a-z]{2})?)?(\.md|\.txt)?|(md5|sha\d+)sums?(\.txt)?"
    r"|(dataset_infos?|dataset_dict|state)\.json|_success|_(common_)?metadata",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Listed:
    path: str  # relative to the root
    size: int
    stamp: str
    sha256: str | None = None  # where the listing gives it


def stamp_of(url: str) -> str:
    """Changes whenever a file may have. It is empty if the server tells nothing but the size."""
    return _describe(url, url).stamp


def has_stamp(url: str, stamp: str) -> bool:
    try:
        return stamp_of(url) == stamp
    except FileNotFoundError:
        return False


def stamp_of_open(url: str, stream: IO[bytes]) -> str:
    """That of the version which `stream` reads, on a disk or S3. Elsewhere, the present one."""
    if url.startswith("s3://"):
        return _remote(url, stream.details).stamp  # type: ignore[attr-defined]
    return stamp_of(url) if files.is_remote(url) else _local(url, os.fstat(stream.fileno())).stamp


def _describe(path: str, url: str) -> Listed:
    if files.is_remote(url):
        return _remote(path, files.filesystem(url).info(url))
    return _local(path, os.stat(url))


def _local(path: str, found: os.stat_result) -> Listed:
    """The change time catches an edit that restores mtime."""
    return Listed(path, found.st_size, f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}")


def _remote(path: str, info: dict[str, Any]) -> Listed:
    marks = [str(info[key]) for key in ("ETag", "mtime", "created", "Last-Modified") if key in info]
    return Listed(path, info["size"], " ".join([str(info["size"]), *marks]) if marks else "")


def _kind_of(url: str) -> str | None:
    """`directory`, `file`, or None for a glob. On S3, `isdir` would page through a whole folder."""
    if not files.is_remote(url):
        return "directory" if os.path.isdir(url) else "file" if os.path.isfile(url) else None
    try:
        return str(files.filesystem(url).info(url)["type"])
    except FileNotFoundError:
        return None


def root_of(path: str, url: str) -> str:
    """The folder that a source's files are named from, written as `path` is. `url` locates it."""
    if (kind := _kind_of(url)) == "directory":
        return path.rstrip("/")
    steps = path.split("/")
    fixed = next((i for i, s in enumerate(steps) if glob.has_magic(s) and not kind), -1)
    return "/".join(steps[:fixed]) or ("/" if path.startswith("/") else ".")


def list_files(url: str, root: str, any_format: bool, ours: tuple[str, ...] = ()) -> list[Listed]:
    """The files at `url`, by path. `ours` are files and folders that a build itself writes."""
    kind = _kind_of(url)
    whole_folder = kind == "directory"
    if kind == "file":
        return [_describe(url.rpartition("/")[2], url)]
    pattern = "**" if whole_folder else url.removeprefix(root).lstrip("/")
    found = (_matches_remote if files.is_remote(root) else _matches_local)(root, pattern, ours)
    if not (listed := select(url, list(found), whole_folder, any_format)):
        what = "holds no file of a known format" if whole_folder else "matches no file"
        hint = " A source's `format` names it for other files." if whole_folder else ""
        raise UserError(f"{url} {what}. Relative paths start at the config file's folder.{hint}")
    return listed


def glob_regex(pattern: str) -> re.Pattern[str]:
    """As in a shell, `**` goes into subfolders only as a whole step."""
    steps = (step if step == "**" else re.sub(r"\*+", "*", step) for step in pattern.split("/"))
    return re.compile(glob_translate("/".join(steps)))


def _matches_remote(root: str, pattern: str, ours: tuple[str, ...]) -> Iterator[Listed]:
    """fsspec's glob would take the root for a pattern too."""
    fs, wanted, own = files.filesystem(root), glob_regex(pattern), tuple(f"{p}/" for p in ours)
    start = fs._strip_protocol(root).rstrip("/") + "/"
    depth = None if "**" in pattern else pattern.count("/") + 1
    for name, info in fs.find(root, maxdepth=depth, detail=True).items():
        path = name.removeprefix(start)
        if info["type"] != "file" or name.endswith("/") or f"{root}/{path}/".startswith(own):
            continue
        if wanted.match(path) and not is_hidden(path):
            yield _remote(path, info)


def _matches_local(root: str, pattern: str, ours: tuple[str, ...]) -> Iterator[Listed]:
    """Python's glob would pass over a folder that it may not read, and follow a loop of links."""
    wanted, steps = glob_regex(pattern), pattern.split("/")
    named = steps[: steps.index("**")] if "**" in steps else steps[:-1]
    pending = [("", [os.path.realpath(root)])] if os.path.isdir(root) else []
    while pending:
        folder, above = pending.pop()
        depth = len(above) - 1
        for entry in list(os.scandir(os.path.join(root, folder))):
            path = folder + entry.name
            if entry.name.startswith(".") or entry.name == "lost+found" or entry.path in ours:
                continue
            if entry.is_dir():
                fits = (
                    fnmatchcase(entry.name, named[depth]) if depth < len(named) else "**" in steps
                )
                if fits and (real := os.path.realpath(entry)) not in above:
                    pending.append((f"{path}/", [*above, real]))
            elif not wanted.match(path):
                continue
            elif entry.is_file():
                yield _local(_checked(path, root), entry.stat())
            elif not os.path.exists(entry):
                raise UserError(f"{entry.path} links to nothing. Restore it or remove it.")


def _checked(path: str, root: str) -> str:
    if not path.isascii() and path.encode(errors="ignore").decode() != path:
        raise UserError(
            f"the name of {os.fsencode(path)!r} in {root} is not UTF-8, so no locator can "
            "hold it. Rename it, as `convmv -f gbk -t utf8` does for a whole folder."
        )
    return path


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def select(url: str, listed: list[Listed], whole_folder: bool, any_format: bool) -> list[Listed]:
    """A folder gives its data files. A README is one only where all of them are plain text."""
    listed = sorted(listed, key=lambda file: file.path)
    if not whole_folder:
        return listed
    kinds = {file.path: known_format(file.path) for file in listed}
    others = [file for file in listed if not _HOUSEKEEPING.fullmatch(file.path.rpartition("/")[2])]
    data = [file for file in others if any_format or kinds[file.path]]
    if data and len(data) < len(others):
        _say_left_out(url, [file.path for file in others if not kinds[file.path]])
    if all(kinds[file.path] == "text" for file in data):
        return [file for file in listed if kinds[file.path] == "text"]
    return data


def _say_left_out(url: str, paths: list[str]) -> None:
    endings = Counter(os.path.splitext(path)[1].lower() or "no extension" for path in paths)
    counts = ", ".join(f"{ending!r}: {count}" for ending, count in endings.most_common(5))
    logging.getLogger(__name__).warning(
        "%s: files of no known format are not read (%s). Unpack or convert any that hold text.",
        url,
        counts,
    )
