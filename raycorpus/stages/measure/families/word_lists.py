"""How much of each text is on each of `filters.word_lists`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.errors import UserError
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.given_files import note_digest, read_list, share_list, shared_list
from raycorpus.stages.measure.measurement import Measurement, Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column, count, number, ratio
from raycorpus.text.phrases import Phrases, find_phrases, index_phrases
from raycorpus.text.texts import Texts

_SEVERAL_CELLS = re.compile(r"[,，、;；|\t]\W*\w")


@lru_cache(maxsize=16)
def _load(store: Store, words: Blob) -> Phrases:
    return index_phrases(shared_list(store, words))


@dataclass(frozen=True)
class ListedWords(Measurement):
    name: str
    words: Blob

    def measure(self, texts: Texts, store: Store) -> pa.Table:
        hits, units = find_phrases(texts, _load(store, self.words))
        share = ratio(units, texts.units.lengths())
        return pa.table({f"{self.name}_hits": hits, f"{self.name}_share": share})


def _lists(config: Config) -> dict[str, list[str]]:
    given = config.filters.word_lists.items()
    lists = {name: read_list(config, f"filters.word_lists.{name}", path) for name, path in given}
    for name, entries in lists.items():
        # Read as phrases, the rows of a table would match nothing, and nobody would know.
        if 2 * len(rows := list(filter(_SEVERAL_CELLS.search, entries))) > len(entries):
            raise UserError(
                f"filters.word_lists.{name}: lines such as {rows[0][:40]!r} hold several cells. "
                "Write one word or phrase on each line, and nothing else."
            )
    return lists


def columns(config: Config) -> dict[str, Column]:
    declared = {}
    for name in _lists(config):
        declared[f"{name}_hits"] = count(f"matches of the word list {name}")
        declared[f"{name}_share"] = number(f"units in matches of the word list {name}, of all")
    return declared


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    lists = [(name, share_list(runner.store, words)) for name, words in _lists(config).items()]
    for name, words in lists:
        note_digest(runner, f"word_lists.{name}", words.digest)
    return [
        {f"words {name}": ListedWords(b.texts, name, words, about=b.about) for name, words in lists}
        for b in blocks
    ]
