"""Remembers what each release name has held, so that it never comes to mean other content.

The record is `WORKSPACE/used-names/NAME.json`, which outlives both the cache and the release. With
a file for each name, builds that publish at the same time cannot undo each other's entries.
"""

from raycorpus import files
from raycorpus.errors import UserError

_FORMAT_VERSION = 1


def _folder(releases: str) -> str:
    return f"{files.parent(releases)}/used-names"


def location(releases: str, name: str) -> str:
    return f"{_folder(releases)}/{name}.json"


def recorded(releases: str) -> list[str]:
    found = files.names_in(_folder(releases))
    return [name.removesuffix(".json") for name in found if name.endswith(".json")]


def record(releases: str, name: str, identity: str) -> None:
    entry = {"format_version": _FORMAT_VERSION, "identity": identity}
    files.write_json(location(releases, name), entry)


def identity_of(releases: str, name: str) -> str | None:
    """What the release of this name held, or None if the name was never used."""
    url = location(releases, name)
    try:
        entry = files.read_json(url)
    except FileNotFoundError:
        return None
    if not isinstance(entry, dict) or entry.get("format_version") != _FORMAT_VERSION:
        raise UserError(f"{url} is damaged or from a newer raycorpus. Restore it, or upgrade.")
    return str(entry.get("identity"))
