"""Adds records to the deny list, and says what that affects."""

from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.engine.store import Store
from raycorpus.errors import UserError, nearest
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import releases_in
from raycorpus.stages.deny.denylist import Entry, check_size, read_deny_list, write_deny_list
from raycorpus.stages.deny.witness import deny_list_of, leave_witness
from raycorpus.takedown.affected import Struck, find_struck, token_ranges


def forget(
    config: ConfigLike, *, id: str | None = None, url: str | None = None, source: str | None = None
) -> dict[str, Any]:
    """Denies one record, the records whose URL matches a glob, or a whole source.

    Their copies and descendants go with them. Existing releases never change: the result lists
    the tokens that each one holds, and the next build leaves them out.
    """
    settings = load_config(config)
    if [bool(id), bool(url), bool(source)].count(True) != 1:
        raise UserError("Give exactly one of --id, --url and --source.")
    asked = Entry(id=id or None, url=url or None, source=source or None)
    listed, releases = deny_list_of(settings), releases_in(settings.releases_url)
    for release in releases:
        counts = release.info["counts"]["by_source"]
        check_size(sum(row["records"] for row in counts if row["source"] == source))
    store = Store(settings.cache_url)
    # Twice, since what one release reveals, such as a copy's id, may be all that another holds.
    entries = [asked]
    struck: list[list[Struck]] = []
    for _ in range(min(2, len(releases))):
        struck = [find_struck(release, store, entries) for release in releases]
        entries = list(dict.fromkeys(entries + [one.entry for found in struck for one in found]))
    affected = [(r, found) for r, found in zip(releases, struck, strict=True) if found]
    if not affected and asked not in listed:
        _check_known(settings, asked, bool(releases))
    listed = read_deny_list(settings.deny_url)  # another `forget` may have finished meanwhile
    known = set(listed)
    added = [entry for entry in entries if entry not in known]
    if added:
        write_deny_list(settings.deny_url, listed + added)
    leave_witness(settings)
    return {
        "deny_list": settings.deny_url,
        "added": len(added),
        "releases": [_describe(release, found) for release, found in affected],
    }


def _check_known(config: Config, asked: Entry, has_releases: bool) -> None:
    """A mistyped name must not look like a takedown that has been honoured."""
    names = [source.name for source in config.sources]
    if asked.id and has_releases:
        raise UserError(
            f"No release in {config.releases_url} has a record '{asked.id}'. An id is "
            "SOURCE:RECORD_ID, as in the ledger; `raycorpus explain RELEASE URL` finds it by URL."
        )
    source = asked.source or (asked.id or "").partition(":")[0]
    if source and source not in names:
        raise UserError(f"There is no source '{source}'; {nearest(source, names)}")


def _describe(release: ReleaseFolder, struck: list[Struck]) -> dict[str, Any]:
    return {
        "release": release.path,
        "records": [
            {"id": s.id, "status": s.status, "locator": s.locator, "why": s.why} for s in struck
        ],
        "tokens": token_ranges(release, struck),
    }
