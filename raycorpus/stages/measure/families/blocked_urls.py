"""Rejects the records whose URL is on a block list. It reads no text."""

from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.errors import UserError
from raycorpus.release.layout import REASON
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.given_files import (
    note_digest,
    read_list,
    share_list,
    shared_list,
)
from raycorpus.stages.measure.measurement import Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column
from raycorpus.text.urls import BlockList

RULE = "blocked_url"
_CHECKED_AT_ONCE = 1000  # entries of a file that may hold millions; the workers check the rest
_FILES_KEY = "filters.block_url_files"


@lru_cache(maxsize=1)
def _load(store: Store, entries: Blob) -> BlockList:
    return _parse(shared_list(store, entries))


def _parse(entries: list[str], where: str = _FILES_KEY) -> BlockList:
    try:
        return BlockList(entries)
    except ValueError as error:
        raise UserError(f"{where}: {error}. Write one on each line.") from None


@dataclass(frozen=True)
class BlockedUrls(Task[Blob]):
    records: Blob
    entries: Blob

    def run(self, store: Store) -> Blob:
        blocked = _load(store, self.entries)
        urls = store.table(self.records, ["url"])["url"].to_pylist()
        entries = (url and blocked.entry_for(url) for url in urls)
        found = [[{"rule": RULE, "detail": entry}] if entry else [] for entry in entries]
        return store.put_table(pa.table({RULE: pa.array(found, pa.list_(REASON))}))


def columns(config: Config) -> dict[str, Column]:
    _parse(config.filters.block_urls, "filters.block_urls")
    for path in config.filters.block_url_files:
        _parse(read_list(config, _FILES_KEY, path)[:_CHECKED_AT_ONCE], path)
    return {}


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    entries = list(config.filters.block_urls)
    for path in config.filters.block_url_files:
        entries += read_list(config, _FILES_KEY, path)
    if not entries:
        return [{} for _ in blocks]
    shared = share_list(runner.store, entries)
    note_digest(runner, "block_url_files", shared.digest)
    return [{RULE: BlockedUrls(b.records, shared, about=b.about)} for b in blocks]
