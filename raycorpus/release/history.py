"""The releases of a workspace."""

from contextlib import suppress

from raycorpus import files
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import INFO


def releases_in(folder: str) -> list[ReleaseFolder]:
    """Every finished release, with v2 before v10."""
    names = sorted(files.names_in(folder), key=lambda name: (len(name), name))
    urls = [f"{folder}/{name}" for name in names if not name.startswith(".")]
    return [ReleaseFolder(url) for url in urls if files.exists(f"{url}/{INFO}")]


def generation_of(release: ReleaseFolder) -> int:
    """Counts up with each release of a workspace. Version 0.1.0 wrote none."""
    return int(release.info.get("generation", 0))


def latest_of(releases: list[ReleaseFolder]) -> ReleaseFolder | None:
    """The one that was built last, whatever its name."""
    newest = max(map(generation_of, releases), default=0)
    tied = [release for release in releases if generation_of(release) == newest]
    return (sorted(tied, key=_started) if len(tied) > 1 else tied)[-1] if tied else None


def _started(release: ReleaseFolder) -> str:
    with suppress(FileNotFoundError):
        return str(release.run["started"])
    return ""
