"""The releases of a workspace."""

from raycorpus import files
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import INFO


def releases_in(folder: str) -> list[ReleaseFolder]:
    """Every finished release, with v2 before v10."""
    names = sorted(files.names_in(folder), key=lambda name: (len(name), name))
    urls = [f"{folder}/{name}" for name in names if not name.startswith(".")]
    return [ReleaseFolder(url) for url in urls if files.exists(f"{url}/{INFO}")]
