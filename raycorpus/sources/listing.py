"""Resolves a file, folder or glob to the files it names."""

import glob
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from raycorpus import files
from raycorpus.errors import UserError


@dataclass(frozen=True, slots=True)
class Listed:
    path: str  # relative to the root
    size: int
    stamp: str


def stamp_of(info: dict[str, Any]) -> str:
    """Changes whenever a file may have. The change time catches an edit that restores mtime."""
    marks = ("size", "ETag", "blob_id", "mtime", "created")
    return " ".join(str(info[mark]) for mark in marks if mark in info)


def root_of(path: str, url: str) -> str:
    """The folder that a source's files are named from, written as `path` is. `url` locates it."""
    fs = files.filesystem(url)
    if fs.isdir(url):
        return path.rstrip("/")
    steps = path.split("/")
    literal = fs.exists(url)
    fixed = next((i for i, s in enumerate(steps) if glob.has_magic(s) and not literal), -1)
    return "/".join(steps[:fixed]) or ("/" if path.startswith("/") else ".")


def list_files(url: str, root: str, wanted: Callable[[str], bool]) -> list[Listed]:
    """The files at `url`, by path. Hidden files are skipped, and a folder gives the wanted ones."""
    fs = files.filesystem(url)
    whole_folder = fs.isdir(url)
    if not whole_folder and fs.exists(url):
        info = fs.info(url)
        return [Listed(url.rpartition("/")[2], info["size"], stamp_of(info))]
    prefix = fs._strip_protocol(root).rstrip("/") + "/"
    pattern = "**" if whole_folder else url.removeprefix(root).lstrip("/")
    if files.is_remote(url):
        found = fs.glob(f"{root}/{pattern}", detail=True)
    else:  # unlike fsspec's, this glob follows links and takes the root literally
        names = glob.iglob(pattern, root_dir=root, recursive=True)
        found = {prefix + name: fs.info(prefix + name) for name in names}
    listed = []
    for name, info in sorted(found.items()):
        path = name.removeprefix(prefix)
        hidden = any(step.startswith(".") for step in path.split("/"))
        if info["type"] == "file" and not hidden and (wanted(path) or not whole_folder):
            listed.append(Listed(path, info["size"], stamp_of(info)))
    if not listed:
        what = "holds no file of a known format" if whole_folder else "matches no file"
        raise UserError(f"{url} {what}. Relative paths start at the config file's folder.")
    return listed
