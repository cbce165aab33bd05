"""Judges the paths that users give: a release that is not there, and a file to be written."""

import os
from collections.abc import Iterator
from difflib import get_close_matches

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.layout import INFO

_FOLDERS_ABOVE = 4  # a shard lies that deep in its release
_MOST_NAMES = 50  # looked into in one folder
_USUAL_PLACES = ("", "/releases", "/work/releases")


def release_hint(path: str) -> str:
    """Names the release that `path` most probably stands for."""
    if holder := release_around(path):
        return f"Did you mean {holder}?"
    for folder in (path, *_folders_above(path)):
        found = [url for place in _USUAL_PLACES for url in _releases_in(folder + place)]
        if found:
            name = path.removeprefix(folder).lower()
            close = {url.removeprefix(folder).lower(): url for url in found}
            [best] = get_close_matches(name, close, n=1, cutoff=0)
            return f"Did you mean {close[best]}?"
    return "Give a folder such as WORKSPACE/releases/v1."


def release_around(path: str) -> str | None:
    return next((folder for folder in _folders_above(path) if _is_release(folder)), None)


def outside_releases(place: str | os.PathLike[str]) -> str:
    """The absolute path or URL of something to be written."""
    url = files.absolute(place)
    if holder := release_around(f"{url if files.is_remote(url) else os.path.realpath(url)}/"):
        raise UserError(
            f"{url} is inside the release {holder}, which never changes. Write elsewhere."
        )
    return url


def file_to_write(place: str | os.PathLike[str]) -> str:
    """Its absolute path or URL. Call it before the work whose result would be lost."""
    url = outside_releases(place)
    if files.filesystem(url).isdir(url):
        raise UserError(f"{url} is a folder. Name the file to write.")
    return url


def _folders_above(path: str) -> Iterator[str]:
    for _ in range(_FOLDERS_ABOVE + 1):
        if (path := files.parent(path)).endswith("/"):  # the root, or what precedes a bucket
            return
        yield path


def _releases_in(folder: str) -> list[str]:
    try:
        names = files.names_in(folder)[:_MOST_NAMES]
    except OSError:
        return []
    return list(filter(_is_release, (f"{folder}/{name}" for name in names)))


def _is_release(folder: str) -> bool:
    """Other projects have a file of that name too, but no ledger beside it."""
    try:
        return files.exists(f"{folder}/{INFO}") and files.exists(f"{folder}/ledger")
    except OSError:  # a folder that is not the user's to read
        return False
