"""Resolves a file, folder or glob to the files it names."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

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


def stamp_of(info: dict[str, Any]) -> str:
    """Changes whenever a file may have. The change time catches an edit that restores mtime."""
    marks = ("size", "ETag", "mtime", "created")
    return " ".join(str(info[mark]) for mark in marks if mark in info)


def file_info(url: str) -> dict[str, Any]:
    """As fsspec's `info`, which is several times slower and describes a link, not its target."""
    if files.is_remote(url):
        return dict(files.filesystem(url).info(url))
    found = os.stat(url)
    kind = "file" if stat.S_ISREG(found.st_mode) else "other"
    return {"type": kind, "size": found.st_size, "mtime": found.st_mtime, "created": found.st_ctime}


def root_of(path: str, url: str) -> str:
    """The folder that a source's files are named from, written as `path` is. `url` locates it."""
    fs = files.filesystem(url)
    if fs.isdir(url):
        return path.rstrip("/")
    steps = path.split("/")
    literal = fs.exists(url)
    fixed = next((i for i, s in enumerate(steps) if glob.has_magic(s) and not literal), -1)
    return "/".join(steps[:fixed]) or ("/" if path.startswith("/") else ".")


def list_files(url: str, root: str, any_format: bool, ours: tuple[str, ...] = ()) -> list[Listed]:
    """The files at `url`, by path. `ours` are files and folders that a build itself writes."""
    fs = files.filesystem(url)
    whole_folder = fs.isdir(url)
    if not whole_folder and fs.exists(url):
        found = {url.rpartition("/")[2]: file_info(url)}
    else:
        pattern = "**" if whole_folder else url.removeprefix(root).lstrip("/")
        own = tuple(f"{place}/" for place in ours)
        found = {
            path: info
            for path, info in _matches(root, pattern)
            if not is_hidden(path) and not f"{root}/{path}/".startswith(own)
        }
    listed = [Listed(p, i["size"], stamp_of(i)) for p, i in found.items() if i["type"] == "file"]
    if not (listed := select(listed, whole_folder, any_format)):
        what = "holds no file of a known format" if whole_folder else "matches no file"
        hint = " A source's `format` names it for other files." if whole_folder else ""
        raise UserError(f"{url} {what}. Relative paths start at the config file's folder.{hint}")
    return listed


def _matches(root: str, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if files.is_remote(root):
        fs = files.filesystem(root)
        prefix = fs._strip_protocol(root).rstrip("/") + "/"
        for name, info in fs.glob(f"{root}/{pattern}", detail=True).items():
            yield name.removeprefix(prefix), info
        return
    # Unlike fsspec's, this glob follows links and takes the root literally.
    for name in glob.iglob(pattern, root_dir=root, recursive=True):
        if not name.isascii() and name.encode(errors="ignore").decode() != name:
            raise UserError(
                f"the name of {os.fsencode(name)!r} in {root} is not UTF-8, so no locator can "
                "hold it. Rename it, as `convmv -f gbk -t utf8` does for a whole folder."
            )
        try:
            yield name, file_info(f"{root}/{name}")
        except FileNotFoundError:
            raise UserError(f"{root}/{name} links to nothing. Restore it or remove it.") from None


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def select(listed: list[Listed], whole_folder: bool, any_format: bool) -> list[Listed]:
    """A folder gives its data files. A README is one only where all of them are plain text."""
    listed = sorted(listed, key=lambda file: file.path)
    if not whole_folder:
        return listed
    known = [file for file in listed if any_format or known_format(file.path)]
    data = [file for file in known if not _HOUSEKEEPING.fullmatch(file.path.rpartition("/")[2])]
    if all(known_format(file.path) == "text" for file in data):
        return [file for file in known if known_format(file.path) == "text"]
    return data
