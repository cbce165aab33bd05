"""Chooses a release's name, and makes the release appear under it whole or not at all."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.layout import INFO


class NameTakenError(Exception):
    """Another build published under the name first."""


def identity_at(url: str) -> str | None:
    """What the release at `url` holds, or None if there is no finished release."""
    try:
        return str(files.read_json(f"{url}/{INFO}")["identity"])
    except (FileNotFoundError, NotADirectoryError):
        return None


def numbered(releases: str) -> list[str]:
    """The names v1, v2, ... that are in use, in order."""
    names = [name for name in files.names_in(releases) if re.fullmatch(r"v\d+", name)]
    return sorted(names, key=lambda name: int(name[1:]))


def choose(releases: str, wanted: str | None, identity: str) -> tuple[str, bool]:
    """The release's URL, and whether it is already there."""
    if wanted is None:
        names = numbered(releases)
        if names and identity_at(f"{releases}/{names[-1]}") == identity:
            return f"{releases}/{names[-1]}", True
        return f"{releases}/v{int(names[-1][1:]) + 1 if names else 1}", False
    url = f"{releases}/{wanted}"
    existing = identity_at(url)
    if existing != identity and (existing or files.names_in(url)):
        raise UserError(
            f"{url} exists and differs from what this config builds. Releases never change: "
            "choose another --release, or leave it out for the next number."
        )
    return url, existing == identity


@contextmanager
def staged(url: str, identity: str) -> Iterator[str]:
    """A folder to fill, which becomes `url` when the block ends without an error."""
    folder = f"{files.parent(url)}/.unfinished-{uuid.uuid4().hex}"
    try:
        yield folder
        try:
            os.rename(folder, url)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTEMPTY):
                raise NameTakenError(url) from None
            raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)
