"""Reads the pinned evaluation files and indexes their items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.errors import UserError, nearest
from raycorpus.sources.records import as_label, value_at
from raycorpus.sources.scan import read_records
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.pin import Input
from raycorpus.text.overlap.index import Items, build_index
from raycorpus.text.texts import Texts

_OPTIONS = 3  # fewer answers are a solution and its result


@dataclass(frozen=True)
class Evaluation:
    name: str
    fields: list[str]
    share: float
    min_units: int
    files: list[Input]
    paths: list[str]  # they name the items, so unlike an input's path they are in the key


@dataclass(frozen=True)
class Indexed:
    index: Blob
    names: Blob  # the benchmark, locator and share of each item
    items: list[int]  # for each benchmark
    too_short: list[int]


@dataclass(frozen=True)
class IndexItems(Task[Indexed]):
    evaluations: list[Evaluation]
    clean: Clean
    readers: list[str]  # the code of the files' formats

    def run(self, store: Store) -> Indexed:
        items = [read_items(evaluation) for evaluation in self.evaluations]
        counts = [len(own) for own in items]
        owner = np.repeat(np.arange(len(items)), counts)
        locators, options, *parts = zip(*(item for own in items for item in own), strict=True)
        # Masked like the corpus, so that an item with a phone number still matches its copies.
        questions, answers = (
            Texts(clean_texts(pa.array(part, pa.large_string()), self.clean)[0]) for part in parts
        )
        shares, min_units = np.array([(e.share, e.min_units) for e in self.evaluations])[owner].T
        index = build_index(Items(questions, answers, np.array(options), owner, shares, min_units))
        too_short = np.bincount(owner[index.twins < 0], minlength=len(items)).tolist()
        for evaluation, count, short in zip(self.evaluations, counts, too_short, strict=True):
            if short == count:
                raise UserError(
                    f"decontaminate '{evaluation.name}': every item is too short to be looked for. "
                    "Add its answer to `fields`, or lower `min_units`."
                )
        names = {
            "benchmark": pa.array([evaluation.name for evaluation in self.evaluations]).take(owner),
            "locator": pa.array(locators, pa.string()),
            "limit": shares,
        }
        return Indexed(
            store.put_table(index.to_table()),
            store.put_table(pa.table(names)),
            counts,
            too_short,
        )


def read_items(evaluation: Evaluation) -> list[tuple[str, bool, str, str]]:
    """Each item's locator, whether its answer is a list of options, its question and its answer."""
    items: list[tuple[str, bool, str, str]] = []
    keys: set[str] = set()
    fields, unseen = evaluation.fields, set(evaluation.fields)
    for file in evaluation.files:
        asked = has_rows = False
        for number, record in read_records(file.url, fields=fields, pin=file) if file.size else ():
            question, *rest = parts = [list(_leaves(value_at(record, f))) for f in fields]
            keys.update(record)
            has_rows |= any(record.values())
            if not any(parts):  # an empty row, or a note
                continue
            answers = [answer for part in rest for answer in part]
            texts = "\n".join(question), "\n".join(answers)
            items.append((f"{file.path}:{number}", len(answers) >= _OPTIONS, *texts))
            unseen -= {field for field, part in zip(fields, parts, strict=True) if part}
            asked |= bool(question)
        if has_rows and not asked:
            raise _no_field(evaluation.name, fields[0], file.path, keys)
    if not items:
        raise UserError(f"decontaminate '{evaluation.name}' has no items. Check its `path`.")
    if unseen:
        raise _no_field(evaluation.name, min(unseen), "its files", keys)
    return items


def _no_field(benchmark: str, field: str, where: str, keys: set[str]) -> UserError:
    return UserError(
        f"decontaminate '{benchmark}': no item in {where} has text in the field '{field}'; "
        f"{nearest(field, keys - {field})}"
    )


def _leaves(value: Any) -> Iterator[str]:
    """A field may be a list of choices, or an object that holds them."""
    if isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _leaves(member)
    elif label := as_label(value):
        yield label
