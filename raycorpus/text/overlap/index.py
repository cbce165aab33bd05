"""Turns evaluation items into probes, and indexes the probes' grams.

A probe is what a text may hold of an item: all of it, its question, or its answer. A text holds a
probe if, within one short stretch, its grams cover enough of the probe's units, and at least half
of the probe's *own* units: those of the question that are not a quotation.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import offsets_of, run_heads, run_starts
from raycorpus.kernels import Array
from raycorpus.text.characters import KANA
from raycorpus.text.overlap.quotations import quoted
from raycorpus.text.texts import Texts, gram_hashes

GRAM = 5
# Lengths in Han characters. A word says more, so for spaced scripts they are scaled down.
QUESTION_UNITS, ANSWER_UNITS = 18, 24  # alone, shorter ones are stock phrases and plain facts
FRAGMENT_UNITS = 22  # the least part of a probe that counts, unless it is NEARLY_WHOLE
_SPACED_SCALE = 0.75
NEARLY_WHOLE = 0.8  # also asked of options without their question, which are often a known list
# A gram that more items share is their template, and says nothing about any one of them.
TEMPLATE_ITEMS = 32
_TELLING_UNITS = 8  # what must be left of a probe without its template


class Index(NamedTuple):
    # For each gram of each probe, in order of hash.
    grams: Array
    probes: Array
    places: Array  # where the gram starts in `own`
    # For each unit of each probe.
    own: Array
    # For each probe.
    items: Array
    units: Array  # that indexed grams cover
    needed: Array
    own_needed: Array
    reach: Array  # the longest stretch of a text that may hold it
    # For each item: the first one with the same units, or -1 if it is too short to look for.
    twins: Array

    def to_table(self) -> pa.Table:
        lists = [pa.LargeListArray.from_arrays([0, len(part)], part) for part in self]
        return pa.table(lists, names=self._fields)

    @classmethod
    def from_table(cls, table: pa.Table) -> "Index":
        return cls(*(column.chunk(0).values.to_numpy() for column in table.columns))


@cache
def option_labels() -> Array:
    """Units that are skipped on both sides, so that options match with or without their letters."""
    return Texts(["a b c d e"]).units.items


class Items(NamedTuple):
    """Each part has an entry for each item."""

    questions: Texts
    answers: Texts
    has_options: Array  # whether the answer is several choices
    benchmarks: Array
    shares: Array
    min_units: Array


class _Probe(NamedTuple):
    item: int
    units: Array
    own: Array
    share: float


def _probes_of(items: Items, scales: Array) -> tuple[list[_Probe], Array]:
    twins = np.full(len(scales), -1)
    firsts: dict[tuple[int, bytes, bytes], int] = {}
    probes = []
    pairs = zip(_units_of(items.questions), _units_of(items.answers), strict=True)
    for item, ((question, own), (answer, answers_own)) in enumerate(pairs):
        least, share = items.min_units[item], items.shares[item]
        if len(question) + len(answer) < least:
            continue
        content = items.benchmarks[item], question.tobytes(), answer.tobytes()
        twins[item] = firsts.setdefault(content, item)
        if twins[item] != item:
            continue
        whole_own = np.append(own, np.full(len(answer), not own.any()))
        probes.append(_Probe(item, np.append(question, answer), whole_own, share))
        if not (len(question) and len(answer)):
            continue
        if len(question) >= max(QUESTION_UNITS * scales[item], least) and own.any():
            probes.append(_Probe(item, question, own, share))
        if len(answer) >= max(ANSWER_UNITS * scales[item], least):
            share = max(share, NEARLY_WHOLE * items.has_options[item])
            probes.append(_Probe(item, answer, answers_own, share))
    return probes, twins


def build_index(given: Items) -> Index:
    unspaced = given.questions.kind_counts[:, KANA:].sum(axis=1)
    scales = np.where(unspaced > 0, 1, _SPACED_SCALE)
    probes, twins = _probes_of(given, scales)
    items = np.array([probe.item for probe in probes], np.int64)
    lengths = np.array([len(probe.units) for probe in probes], np.int64)
    units = np.concatenate([np.empty(0, np.uint32), *(probe.units for probe in probes)])
    own = np.concatenate([np.empty(0, bool), *(probe.own for probe in probes)])
    owner = np.repeat(np.arange(len(probes)), lengths)
    grams, places = _telling_grams(units, owner, items)

    covered = np.zeros(len(units), bool)
    for shift in range(GRAM):
        covered[places + shift] = True
    sizes = np.bincount(owner[covered], minlength=len(probes))
    own_sizes = np.bincount(owner[covered & own], minlength=len(probes))
    least = np.minimum(FRAGMENT_UNITS * scales[items], NEARLY_WHOLE * sizes)
    needed = np.maximum(sizes * [probe.share for probe in probes], least)
    usable = sizes >= _TELLING_UNITS
    twins[~np.isin(twins, items[usable])] = -1
    kept = usable[owner[places]]
    return Index(
        grams[kept],
        owner[places[kept]].astype(np.int32),
        places[kept].astype(np.int32),
        own.astype(np.uint8),
        items,
        sizes,
        np.ceil(needed - 1e-9).astype(np.int64),
        (own_sizes + 1) // 2,
        lengths * 3 // 2 + GRAM,
        twins,
    )


def _telling_grams(units: Array, owner: Array, items: Array) -> tuple[Array, Array]:
    """The hash and place of each probe's distinct grams, templates aside, in order of hash."""
    grams = gram_hashes(units, GRAM)
    places = np.flatnonzero(owner[: len(grams)] == owner[GRAM - 1 :])
    places = places[np.argsort(grams[places], kind="stable")]
    places = places[run_starts(grams[places], owner[places])]
    heads = run_heads(run_starts(grams[places]))
    holders = np.bincount(heads, run_starts(grams[places], items[owner[places]]))
    places = places[holders[heads] <= TEMPLATE_ITEMS]
    return grams[places], places


def _units_of(texts: Texts) -> list[tuple[Array, Array]]:
    """Each text's units, and which of them are not part of a quotation."""
    offsets, (units, bounds) = texts.characters.offsets, texts.folded.units
    at = np.repeat(offsets[:-1], texts.units.lengths()) + texts.unit_starts
    kept = ~np.isin(units, option_labels())
    cuts = offsets_of(kept)[bounds[1:]]
    unquoted = ~quoted(texts)[at]
    return list(zip(np.split(units[kept], cuts), np.split(unquoted[kept], cuts), strict=True))[:-1]
