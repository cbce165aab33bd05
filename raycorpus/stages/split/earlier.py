"""Chooses the release that a build inherits its splits from."""

from raycorpus import files
from raycorpus.config.corpus import LATEST, Config
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import latest_release


def earlier_release(config: Config) -> ReleaseFolder | None:
    inherit = config.split.inherit
    if inherit == LATEST:
        return latest_release(config.releases_url)
    return ReleaseFolder(config.locate_release(inherit)) if inherit else None


def check_inheritable(earlier: ReleaseFolder) -> None:
    names = [*earlier.ledger_files, *earlier.history_files]
    found = files.overlapped(earlier.path, files.exists, list(map(earlier.url, names)))
    if not all(found):
        raise UserError(
            f"Splits are inherited from {earlier.path}, but it has lost "
            f"{names[found.index(False)]}. Restore that, name another release in `split.inherit`, "
            "or set it to null to draw the splits anew."
        )
