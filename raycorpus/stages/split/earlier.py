"""Chooses the releases that a build inherits its splits from."""

from raycorpus import files
from raycorpus.config.corpus import LATEST, Config
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import generation_of, latest_of, releases_in

DRAWING = ("salt", "train", "validation", "test")  # the settings by which a hash gives a split


def earlier_releases(config: Config) -> list[ReleaseFolder]:
    """The last release first. Then those that it knows nothing of, whose texts were used too."""
    inherit = config.split.inherit
    if inherit != LATEST:
        return [ReleaseFolder(config.locate_release(inherit))] if inherit else []
    releases = releases_in(config.releases_url)
    if (last := latest_of(releases)) is None:
        return []
    known = accounted_for([last])
    others = {r.info["identity"]: r for r in releases if r.info["identity"] not in known}
    return [last, *(r for r in others.values() if _counts(r, last) and not _lost_files(r))]


def accounted_for(releases: list[ReleaseFolder]) -> set[str]:
    """The identities of these, and of the releases that they inherited from or set aside."""
    return {i for r in releases for i in (r.info["identity"], *r.info.get("accounts_for", ()))}


def _counts(release: ReleaseFolder, last: ReleaseFolder) -> bool:
    """In version 0.1.0, another salt or other shares were the way to draw the splits anew."""
    ours, theirs = (one.info["config"]["split"] for one in (release, last))
    return bool(generation_of(release)) or all(ours[key] == theirs[key] for key in DRAWING)


def _lost_files(release: ReleaseFolder) -> list[str]:
    names = [*release.ledger_files, *release.history_files]
    found = files.overlapped(release.path, files.exists, list(map(release.url, names)))
    return [name for name, is_there in zip(names, found, strict=True) if not is_there]


def check_inheritable(last: ReleaseFolder) -> None:
    if lost := _lost_files(last):
        raise UserError(
            f"Splits are inherited from {last.path}, but it has lost {lost[0]}. Restore that, "
            "name another release in `split.inherit`, or set it to null to draw the splits anew."
        )
