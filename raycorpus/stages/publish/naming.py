"""Chooses a release's name, and makes the release appear under it whole or not at all.

A release is assembled in `.unfinished-ID/release`. On a file system, one rename publishes it. S3
has no rename, so there the decisive step is creating `.claims/NAME`, which only one build can do.
The claim names a finished folder, and any build that meets it can copy that folder into place,
`release.json` last. A crash therefore leaves the name either free or as good as published.
"""

import errno
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from raycorpus import files
from raycorpus.engine.lease import running_since
from raycorpus.errors import UserError
from raycorpus.release.layout import INFO
from raycorpus.stages.publish import used_names

_UNFINISHED = ".unfinished-"
_CLAIMS = ".claims"
_OWNER = "owner"  # removed first when a folder is cleared, so that its build would notice
_ABANDONED_AFTER_SECONDS = 24 * 3600  # S3 has no lock that ends with its process


class NameTakenError(Exception):
    """Another build got in the way: choose a name and publish again."""


def identity_at(url: str) -> str | None:
    """What the release at `url` holds, or None if there is no finished release."""
    try:
        return str(files.read_json(f"{url}/{INFO}")["identity"])
    except (FileNotFoundError, NotADirectoryError):
        return None


def numbered(releases: str) -> list[str]:
    """The names v1, v2, ... that are in use, in order."""
    return _in_order(files.names_in(releases))


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted((name for name in names if re.fullmatch(r"v\d+", name)), key=_number)


def _number(name: str) -> int:
    return int(name[1:])


def compared_with(releases: str, wanted: str | None) -> str | None:
    """The URL of the release that `choose` returns if a build has the same identity."""
    names = numbered(releases)[-1:] if wanted is None else [wanted]
    if names and files.exists(f"{releases}/{names[0]}/{INFO}"):
        return f"{releases}/{names[0]}"
    return None


def choose(releases: str, wanted: str | None, identity: str) -> tuple[str, bool]:
    """The release's URL, and whether it is already there."""
    names = numbered(releases) if wanted is None else files.names_in(f"{releases}/{wanted}")
    # Listed first: whatever half-copied release the listing shows has a claim by now.
    if _honour_claims(releases):
        return choose(releases, wanted, identity)
    if wanted is None:
        if names and identity_at(f"{releases}/{names[-1]}") == identity:
            return f"{releases}/{names[-1]}", True
        return _after(releases, _number(names[-1]) if names else 0, identity)
    url = f"{releases}/{wanted}"
    existing = identity_at(url)
    if existing != identity and (existing or names):
        raise UserError(
            f"{url} exists and differs from what this config builds. Releases never change: "
            "choose another --release, or leave it out for the next number."
        )
    if existing is None and _held_other_content(url, identity):
        raise UserError(
            f"{url} was deleted, and differed from what this config builds. A name never means "
            "two things: choose another --release, or leave it out for the next number."
        )
    return url, existing == identity


def _after(releases: str, last: int, identity: str) -> tuple[str, bool]:
    """A deleted release's number if it held this content, or else one that was never used."""
    deleted = [name for name in _in_order(used_names.recorded(releases)) if _number(name) > last]
    for name in reversed(deleted):
        if used_names.identity_of(releases, name) == identity:
            # Another build may have published it since the releases were listed.
            return f"{releases}/{name}", identity_at(f"{releases}/{name}") == identity
    return f"{releases}/v{max([last, *map(_number, deleted)]) + 1}", False


def _held_other_content(url: str, identity: str) -> bool:
    releases, _, name = url.rpartition("/")
    return used_names.identity_of(releases, name) not in (None, identity)


def remember_names(releases: str) -> None:
    """Records the names of the releases that are there now, whatever wrote them."""
    for name in set(files.names_in(releases)) - set(used_names.recorded(releases)):
        # A damaged release is for `verify` to report, and must not stop a build.
        with suppress(UserError, KeyError, TypeError):
            if not name.startswith(".") and (identity := identity_at(f"{releases}/{name}")):
                used_names.record(releases, name, identity)


@contextmanager
def staged(url: str, identity: str) -> Iterator[str]:
    """A folder to fill, which becomes `url` when the block ends without an error."""
    releases = files.parent(url)
    clear_unfinished(releases)
    remember_names(releases)
    attempt = f"{releases}/{_UNFINISHED}{identity[:8]}-{uuid.uuid4().hex}"
    with (_by_claim if files.is_remote(url) else _by_rename)(attempt, url):
        files.write(f"{attempt}/{_OWNER}", b"")
        yield f"{attempt}/release"
        if not files.exists(f"{attempt}/{_OWNER}") or _held_other_content(url, identity):
            raise NameTakenError(url)
    remember_names(releases)


def clear_unfinished(releases: str, cache: str | None = None) -> None:
    """Removes what killed builds left behind, and nothing that a running build needs.

    On S3 that takes a day of waiting, unless the leases in `cache` show that no build is running.
    """
    names = [name for name in files.names_in(releases) if name.startswith(_UNFINISHED)]
    # In this order: a listed folder's build has its lease by now, and a dead one its claim.
    none_running = cache is not None and running_since(cache) is None
    _honour_claims(releases)
    for attempt in (f"{releases}/{name}" for name in names):
        if not files.is_remote(attempt):
            _clear_if_unlocked(attempt)
        elif none_running or _is_idle(attempt):
            _discard(attempt)


def _is_idle(attempt: str) -> bool:
    listed = files.filesystem(attempt).find(attempt, detail=True).values()
    written = max((file["LastModified"].timestamp() for file in listed), default=time.time())
    return bool(time.time() - written > _ABANDONED_AFTER_SECONDS)


def _clear_if_unlocked(attempt: str) -> None:
    # A lock that is held, or a folder that is another user's, is not ours to clear.
    with suppress(OSError):
        # A folder has no owner until its build holds the lock, nor when a late task remade it.
        is_old = time.time() - os.path.getmtime(attempt) > _ABANDONED_AFTER_SECONDS
        if is_old or files.exists(f"{attempt}/{_OWNER}"):
            with FileLock(f"{attempt}/lock", blocking=False):
                _discard(attempt)


def _discard(attempt: str) -> None:
    files.remove(f"{attempt}/{_OWNER}")
    if not files.is_remote(attempt):
        shutil.rmtree(attempt, ignore_errors=True)
    else:
        files.overlapped(attempt, files.remove, [f"{attempt}/{n}" for n in _objects_in(attempt)])


def _objects_in(folder: str) -> list[str]:
    prefix = folder.partition("://")[2] + "/"
    return [path.removeprefix(prefix) for path in files.filesystem(folder).find(folder)]


@contextmanager
def _by_rename(attempt: str, url: str) -> Iterator[None]:
    os.makedirs(attempt)
    try:
        with FileLock(f"{attempt}/lock"):
            yield
            for torn in Path(attempt).rglob(f".*{files.PARTIAL}"):  # of a worker that was killed
                torn.unlink(missing_ok=True)
            try:
                os.rename(f"{attempt}/release", url)
            except OSError as error:
                if error.errno in (errno.EEXIST, errno.ENOTEMPTY):
                    raise NameTakenError(url) from None
                raise
    finally:
        _discard(attempt)


@contextmanager
def _by_claim(attempt: str, url: str) -> Iterator[None]:
    releases, _, name = url.rpartition("/")
    try:
        yield
    except Exception:
        with suppress(OSError):
            _discard(attempt)
        raise
    ours = files.read(f"{attempt}/release/{INFO}")
    files.create(f"{releases}/{_CLAIMS}/{name}", attempt.rpartition("/")[2].encode())
    _honour_claim(releases, name)
    _discard(attempt)
    if not files.exists(f"{url}/{INFO}") or files.read(f"{url}/{INFO}") != ours:
        raise NameTakenError(url)


def _honour_claims(releases: str) -> bool:
    """Whether there were any."""
    names = files.names_in(f"{releases}/{_CLAIMS}") if files.is_remote(releases) else []
    for name in names:
        _honour_claim(releases, name)
    return bool(names)


def _honour_claim(releases: str, name: str) -> None:
    """Several builds may do this at once: they all copy the same bytes."""
    claim, url = f"{releases}/{_CLAIMS}/{name}", f"{releases}/{name}"
    try:
        claimant = files.read(claim).decode()
    except FileNotFoundError:
        return
    if not re.fullmatch(rf"{re.escape(_UNFINISHED)}[\w-]+", claimant):
        raise UserError(f"{claim} was not written by raycorpus. Remove it.")
    folder = f"{releases}/{claimant}/release"

    def copy(path: str) -> None:
        files.filesystem(url).cp_file(f"{folder}/{path}", f"{url}/{path}")

    # The folder is gone once another build has finished the copy.
    with suppress(FileNotFoundError):
        if not files.exists(f"{url}/{INFO}"):
            paths = {*files.read_json(f"{folder}/{INFO}")["files"], *_objects_in(folder)}
            files.overlapped(url, copy, sorted(paths - {INFO}))
            copy(INFO)
    files.remove(claim)
    _discard(f"{releases}/{claimant}")
