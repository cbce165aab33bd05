"""Adds records to the deny list, and says what that affects."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single, values
from raycorpus.config.corpus import Config
from raycorpus.config.load import ConfigLike, load_config
from raycorpus.engine.store import Store
from raycorpus.errors import UserError, nearest
from raycorpus.release.documents import find_documents
from raycorpus.release.records import nearest_record
from raycorpus.stages.deny.addresses import unmatched
from raycorpus.stages.deny.denylist import DenyList, is_id_request
from raycorpus.stages.deny.entries import MOST_URL_CHARS, Entry, entries_table, requests_of
from raycorpus.stages.deny.format_1 import is_format_1_text
from raycorpus.stages.deny.ids import shown_id, shown_ids, with_shown_ids
from raycorpus.stages.deny.witness import deny_list_of, leave_witness
from raycorpus.takedown.choices import Choice, choices_for, must_choose
from raycorpus.takedown.follow import Followed, tables_of
from raycorpus.takedown.repair import repair_list
from raycorpus.takedown.stored import History, StoredRelease
from raycorpus.takedown.urls import masked, patterns_with_secrets, url_requests
from raycorpus.text.pii.urls import mask_ids, mask_urls

Names = str | Sequence[str] | None
MOST_RECORDS_LISTED = 100_000  # for each release


def forget(
    config: ConfigLike,
    *,
    id: Names = None,
    url: Names = None,
    source: Names = None,
    release: str | None = None,
    all_texts: bool = False,
    repair: bool = False,
    overrides: Sequence[str] = (),
) -> dict[str, Any]:
    """Denies records by id, those whose URL matches a glob, or whole sources.

    Their copies and descendants go with them. Existing releases never change: the result lists
    the tokens that each one holds, and the next build leaves them out.

    An id that has named several texts needs `release`, `all_texts` or the form `ID#FINGERPRINT`.
    With `repair`, those choose for the ids of a list that raycorpus 0.1.0 swelled.
    """
    settings = load_config(config, overrides)
    urls, sources = map(_cleaned, (url, source))
    listed = deny_list_of(settings)
    history = History(settings.releases_url, Store(settings.cache_url))
    releases, command = history.releases, _command(config, overrides)
    release = release and _release_name(releases, release)
    raw_ids = _as_records_have_them(settings, releases, _names(id))
    ids = list(dict.fromkeys(shown_ids(pa.array(raw_ids, pa.string())).to_pylist()))
    if repair:
        if urls or sources:
            raise UserError("--repair takes no --url or --source. Forget those afterwards.")
        return repair_list(settings, listed, history, ids, release, all_texts, command)
    _check_asked(settings, releases, ids, urls, sources)
    choices = choices_for(settings, releases, raw_ids, release)
    _check_choices(releases, choices, release, all_texts, command)
    asked = entries_table(
        [
            *(Entry(format_version=2, id=id) for id in ids),
            *url_requests(releases, urls, all_texts, command),
            *(Entry(format_version=2, source=source) for source in sources),
        ]
    )
    new, roots = _entries(listed, asked, choices)
    unsure = [choice.id for choice in choices if choice.has_others]
    followed = Followed(releases, tables_of(listed, roots), unsure, read_inputs=True)
    added = followed.save(settings, listed, new)
    leave_witness(settings)
    lost = [
        r.id for c in choices for text in c.texts if all(r.text is None for r in text) for r in text
    ]
    return {
        "deny_list": settings.deny_url,
        "added": added,
        "releases": [_describe(r, followed) for r in releases if followed.denied_in(r)],
        "unmatched_urls": _unmatched(urls, followed),
        "patterns_with_secrets": patterns_with_secrets(urls),
        "texts_not_found": sorted({*lost, *followed.lost}) if added else [],
        "missing_files": history.missing,
    }


def _names(given: Names) -> list[str]:
    names = [given] if isinstance(given, str) else given or ()
    return [name.encode(errors="replace").decode() for name in names]


def _cleaned(given: Names) -> list[str]:
    """A pasted name may bring a space or a line end with it."""
    return list(dict.fromkeys(map(str.strip, _names(given))))


def _as_records_have_them(
    config: Config, releases: list[StoredRelease], ids: list[str]
) -> list[str]:
    """An id keeps the space around it only if a record's id has that space too."""
    padded = [id for id in ids if id != id.strip()]
    choices = choices_for(config, releases, padded) if padded else []
    held = {id for id, choice in zip(padded, choices, strict=True) if choice.texts}
    return list(dict.fromkeys(id if id in held else id.strip() for id in ids))


def _command(config: ConfigLike, overrides: Sequence[str]) -> str:
    path = os.fspath(config) if isinstance(config, str | os.PathLike) else "CONFIG"
    return shlex.join(["raycorpus", "forget", path, *(p for o in overrides for p in ("--set", o))])


def _release_name(releases: list[StoredRelease], given: str) -> str:
    name, names = os.fspath(given).rstrip("/").rpartition("/")[2], [r.name for r in releases]
    if name not in names:
        raise UserError(f"The workspace has no release '{name}'; {nearest(name, names)}")
    return name


def _check_asked(
    config: Config,
    releases: list[StoredRelease],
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
            if releases:
                raise _not_held(releases, id, None)
            raise UserError(
                f"'{id}' is not SOURCE:RECORD_ID with one of {', '.join(sorted(known))}."
            )
    if unknown := [source for source in sources if source not in known]:
        raise UserError(f"There is no source '{unknown[0]}'; {nearest(unknown[0], known)}")


def _check_choices(
    releases: list[StoredRelease],
    choices: list[Choice],
    release: str | None,
    all_texts: bool,
    command: str,
) -> None:
    if releases and (missing := [choice.id for choice in choices if not choice.texts]):
        raise _not_held(releases, missing[0], release)
    if not all_texts and (several := [choice for choice in choices if len(choice.texts) > 1]):
        raise must_choose(several, command, "Nothing was forgotten.")


def _not_held(releases: list[StoredRelease], id: str, name: str | None) -> UserError:
    hint = "Some files of a release are missing, and it may have been in those."
    with suppress(UserError):
        hint = nearest_record(next((r for r in releases if r.name == name), releases[-1]), id)
    hint = mask_ids(pa.array([hint]))[0].as_py()  # raycorpus 0.1.0 left credentials in its ids
    holder = f"Release {name} has no record" if name else "No release has a record"
    return UserError(f"{holder} '{id}', so nothing was forgotten. {hint}")


def _entries(listed: DenyList, asked: pa.Table, choices: list[Choice]) -> tuple[pa.Table, pa.Table]:
    """The lines that the list lacks, and all the entries of these requests that are in force."""
    named = pa.concat_tables([asked.slice(0, 0), *(choice.entries() for choice in choices)])
    requests = requests_of(asked)
    is_own = values(pc.is_in(requests_of(listed.entries), requests))
    own = listed.entries.filter(is_own & ~values(is_format_1_text(listed.entries)))
    lines = own.filter(pc.and_(own["fingerprint"].is_null(), own["file"].is_null()))

    def said(entries: pa.Table) -> pa.ChunkedArray:
        in_full = entries["units"].is_valid().cast(pa.string())
        return pc.binary_join_element_wise(entries["request"], entries["fingerprint"], in_full, " ")

    # An id that was written again is bound only by a line that comes after it.
    unbound = pa.array([f"id {id}" for id in listed.unbound_ids], pa.string())
    is_listed = values(pc.is_in(said(named), said(own), skip_nulls=True))
    is_listed &= ~values(pc.is_in(named["request"], unbound))
    is_asked = pc.is_in(requests, requests_of(lines))
    new = pa.concat_tables([asked.filter(pc.invert(is_asked)), named.filter(~is_listed)])
    own = own.filter(pc.invert(is_id_request(own)))
    together = pa.concat_tables([asked.filter(is_id_request(asked)), own, new])
    return new, DenyList(listed.url, together, "").in_force


def _unmatched(urls: list[str], followed: Followed) -> list[str]:
    pending = dict(zip(urls, masked(urls), strict=True))
    for block, found in (pair for r in followed.releases for pair in followed.denied_in(r)):
        if pending:
            held = single(block.ledger(["url"])["url"].take(found.rows))
            held = pa.concat_arrays([held, mask_urls(held)])
            absent = set(unmatched([*pending, *pending.values()], held))
            pending = {url: shown for url, shown in pending.items() if {url, shown} <= absent}
    return list(pending)


def _describe(release: StoredRelease, followed: Followed) -> dict[str, Any]:
    records: list[dict[str, Any]] = []
    kept: list[dict[str, Any]] = []
    counts = {"record_count": 0, "kept_count": 0}
    for block, found in followed.denied_in(release):
        table = block.ledger(["id", "status", "locator", "source", "split"]).take(found.rows)
        is_kept = values(pc.equal(table["status"], "kept"))
        counts["record_count"] += len(table)
        counts["kept_count"] += int(is_kept.sum())
        rows = found.rows[: MOST_RECORDS_LISTED - len(records)]
        shown = table.slice(0, len(rows)).append_column("why", found.details(rows))
        records += with_shown_ids(shown, "id", "why").drop_columns(["source", "split"]).to_pylist()
        kept += shown.select(["id", "source", "split"]).filter(is_kept[: len(rows)]).to_pylist()
    documents = []
    with release.tolerating("tokens"):
        documents = find_documents(release, kept)
    tokens = [
        {"id": shown_id(d.id), "shard": d.shard.bin, "start": d.start, "end": d.end}
        for d in documents
    ]
    return {"release": release.path, **counts, "records": records, "tokens": tokens}
