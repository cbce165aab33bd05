"""URL requests. A ledger shows a URL with its secrets masked, and a build matches it unmasked."""

import re
import shlex
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import place, single, values
from raycorpus.config.sources import Fields
from raycorpus.engine.store import table_from
from raycorpus.errors import UserError
from raycorpus.kernels import Array
from raycorpus.sources.records import Upstream, identity_of
from raycorpus.stages.deny.addresses import Addresses, address_hashes, has_wildcard
from raycorpus.stages.deny.entries import Entry
from raycorpus.stages.deny.ids import shown_ids
from raycorpus.takedown.blocks import LedgerBlock, blocks_of
from raycorpus.takedown.recall import in_inputs
from raycorpus.takedown.stored import StoredRelease
from raycorpus.text.pii.urls import mask_urls

_MASK = r"(?:\[|%5B)[A-Z_]+(?:\]|%5D)"
_SCHEMA_BYTES = 1 << 14  # a cached table's schema lies within its first bytes
_CHOICES_SHOWN = 10


def masked(urls: list[str]) -> list[str]:
    """A request may lack the scheme, by which masking knows a password."""
    schemes = ["" if "://" in url else "https://" for url in urls]
    whole = pa.array(map(str.__add__, schemes, urls), pa.string())
    return list(map(str.removeprefix, mask_urls(whole).to_pylist(), schemes))


def is_shown_as(wanted: Addresses, urls: pa.ChunkedArray) -> Array:
    """A ledger may have masked less than `masked` does, or nothing."""
    found: Array = (wanted.find(urls) >= 0) | (wanted.find(mask_urls(single(urls))) >= 0)
    return found


def patterns_with_secrets(urls: list[str]) -> list[str]:
    """No hash can stand for a pattern, so these are listed as they were given."""
    patterns = list(filter(has_wildcard, urls))
    literal = [pattern.replace("*", "") for pattern in patterns]
    return [
        p
        for p, *forms in zip(patterns, literal, masked(literal), strict=True)
        if len(set(forms)) > 1
    ]


def url_requests(
    releases: list[StoredRelease], urls: list[str], all_texts: bool, command: str
) -> list[Entry]:
    """An address that holds a secret is listed masked, with a hash of the whole."""
    plain = []
    for url in urls:
        meant = _behind_masks(releases, url) if re.search(_MASK, unquote(url)) else {}
        if len(meant) > 1 and not (all_texts or has_wildcard(url)):
            choices = [f"{command} --id {shlex.quote(id)}" for id, _ in meant.values()]
            raise UserError(
                f"{len(meant):,} addresses are masked as {url}, so nothing was forgotten. Give "
                "the unmasked address, or choose a record, or take them all:\n  "
                + "\n  ".join(choices[:_CHOICES_SHOWN])
                + f"\n  {command} --url {shlex.quote(url)} --all-texts"
            )
        plain += [raw for _, raw in meant.values()] or [url]
    entries = []
    digests = address_hashes(pa.array(plain, pa.string())).to_pylist()
    for url, shown, digest in zip(plain, masked(plain), digests, strict=True):
        if url == shown or (has_wildcard(url) and url in urls):
            entries.append(Entry(format_version=2, url=url))
        else:
            request = f"url {shown} {digest[:8]}"
            entries.append(Entry(format_version=2, url=shown, url_sha256=digest, request=request))
    return entries


def _behind_masks(releases: list[StoredRelease], url: str) -> dict[str, tuple[str, str]]:
    """For each address that is masked as `url`, by its hash: a record's id, and the address."""
    found: dict[str, tuple[str, str]] = {}
    wanted = Addresses([url])
    for block in (block for release in releases for block in blocks_of(release)):
        table = block.ledger(["id", "url"])
        if len(rows := np.flatnonzero(is_shown_as(wanted, table["url"]))):
            raw = raw_urls(block, table["url"], wanted).take(rows)
            own = zip(shown_ids(table["id"].take(rows)).to_pylist(), raw.to_pylist(), strict=True)
            found |= dict(zip(address_hashes(raw).to_pylist(), own, strict=True))
    lost = [id for id, raw in found.values() if re.search(_MASK, raw)]
    if lost and len(lost) == len(found):
        raise UserError(
            f"Neither the cache nor the inputs still have the address that is masked as {url}. "
            f"Give it unmasked, or forget its record with --id {shlex.quote(lost[0])}."
        )
    return {digest: own for digest, own in found.items() if own[0] not in lost}


def raw_urls(block: LedgerBlock, urls: pa.ChunkedArray, wanted: Addresses) -> pa.Array:
    """A block's URLs as read. Without the cache, only the `wanted` ones are looked for."""
    is_masked = values(pc.match_substring_regex(urls, _MASK).fill_null(False))
    if not is_masked.any():
        return single(urls)
    if (cached := _cached_urls(block)) is not None:
        return cached
    rows = np.flatnonzero(is_masked & is_shown_as(wanted, urls))
    fields = Fields(**block.release.sources[block.source]["fields"])
    found: dict[int, str] = {}
    for own, record, _ in in_inputs(block.release, block.ledger(["source", "locator"]), rows):
        found |= dict.fromkeys(own, identity_of(Upstream([record]), fields)["url"][0].as_py())
    raw = pa.array(list(found.values()), pa.string())
    return single(pc.coalesce(place(raw, np.array(list(found), np.int64), len(urls)), urls))


def _cached_urls(block: LedgerBlock) -> pa.Array | None:
    """A run's record lists a block's files without saying which of them holds its records."""
    for url in map(block.release.store.blob_url, sorted(block.files_quoting(False))):
        with suppress(pa.ArrowException, OSError):
            names = pa.ipc.open_stream(files.read(url, 0, _SCHEMA_BYTES)).schema.names
            if {"line", "url", "unreadable_detail"} <= set(names):
                return single(table_from(files.read(url), ["url"])["url"])
    return None
