"""Adds records to the deny list, and says what that affects."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.config.corpus import Config
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.engine.store import Store
from raycorpus.errors import UserError, nearest
from raycorpus.release.documents import find_documents
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import releases_in
from raycorpus.release.records import nearest_record
from raycorpus.stages.deny.addresses import unmatched
from raycorpus.stages.deny.denylist import (
    MOST_URL_CHARS,
    Entry,
    add_entries,
    check_size,
    entries_table,
)
from raycorpus.stages.deny.witness import deny_list_of, leave_witness
from raycorpus.takedown.affected import STRUCK
from raycorpus.takedown.learn import follow, unlisted

Names = str | Sequence[str] | None


def forget(
    config: ConfigLike, *, id: Names = None, url: Names = None, source: Names = None
) -> dict[str, Any]:
    """Denies records by id, those whose URL matches a glob, or whole sources.

    Their copies and descendants go with them. Existing releases never change: the result lists
    the tokens that each one holds, and the next build leaves them out.
    """
    settings = load_config(config)
    ids, urls, sources = map(_cleaned, (id, url, source))
    listed, releases = deny_list_of(settings), releases_in(settings.releases_url)
    _check_asked(settings, releases, ids, urls, sources)
    asked = entries_table(
        Entry.model_validate({kind: name})
        for kind, names in (("id", ids), ("url", urls), ("source", sources))
        for name in names
    )
    struck, learned = follow(releases, Store(settings.cache_url), asked, read_inputs=True)
    new = unlisted(asked, listed.entries)
    _check_held(releases, new["id"].drop_null().to_pylist(), struck)
    added = pa.concat_tables([new, unlisted(learned, listed.entries)])
    if len(added):
        add_entries(settings.deny_url, listed, added)
    leave_witness(settings)
    return {
        "deny_list": settings.deny_url,
        "added": len(added),
        "releases": [_describe(r, s) for r, s in zip(releases, struck, strict=True) if len(s)],
        "unmatched_urls": unmatched(urls, pa.concat_tables([STRUCK.empty_table(), *struck])["url"]),
        "texts_not_found": sorted(_lost(struck).intersection(added["id"].to_pylist())),
    }


def _cleaned(given: Names) -> list[str]:
    """A pasted name may bring a space or a line end with it."""
    names = [given] if isinstance(given, str) else given or ()
    return list(dict.fromkeys(name.encode(errors="replace").decode().strip() for name in names))


def _check_asked(
    config: Config,
    releases: list[ReleaseFolder],
    ids: list[str],
    urls: list[str],
    sources: list[str],
) -> None:
    """A mistyped name must not look like a takedown that has been honoured."""
    if not (asked := ids + urls + sources) or not all(asked):
        raise UserError("Say what to forget with --id, --url or --source. None may be empty.")
    if any(len(url) > MOST_URL_CHARS for url in urls):
        raise UserError(f"--url has over {MOST_URL_CHARS:,} characters. End it early, with `*`.")
    known = {s.name for s in config.sources}.union(*(release.sources for release in releases))
    for id in ids:
        if id.partition(":")[0] not in known or ":" not in id:
            _check_held(releases, [id], [])
            raise UserError(
                f"'{id}' is not SOURCE:RECORD_ID with one of {', '.join(sorted(known))}."
            )
    if unknown := [source for source in sources if source not in known]:
        raise UserError(f"There is no source '{unknown[0]}'; {nearest(unknown[0], known)}")
    for release in releases:
        counts = release.info["counts"]["by_source"]
        check_size(sum(row["records"] for row in counts if row["source"] in sources))


def _check_held(releases: list[ReleaseFolder], ids: list[str], struck: list[pa.Table]) -> None:
    held: set[str] = set()
    for found in struck if ids else ():
        plain = pc.binary_join_element_wise(found["source"], found["record_id"], ":")
        held.update(found["id"].to_pylist(), plain.to_pylist())
    if releases and (missing := [id for id in ids if id not in held]):
        raise UserError(
            f"No release has a record '{missing[0]}', so nothing was forgotten. "
            + nearest_record(releases[-1], missing[0])
        )


def _lost(struck: list[pa.Table]) -> set[str]:
    lost, found = (
        {id for s in struck for id in s["id"].filter(pc.equal(s["is_lost"], is_lost)).to_pylist()}
        for is_lost in (True, False)
    )
    return lost - found


def _describe(release: ReleaseFolder, struck: pa.Table) -> dict[str, Any]:
    kept = struck.select(["id", "source", "split"]).filter(pc.equal(struck["status"], "kept"))
    return {
        "release": release.path,
        "records": struck.select(["id", "status", "locator", "why"]).to_pylist(),
        "tokens": [
            {"id": d.id, "shard": d.shard.bin, "start": d.start, "end": d.end}
            for d in find_documents(release, kept.to_pylist())
        ],
    }
