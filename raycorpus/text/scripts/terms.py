"""Gives the terms of the mainland, Taiwan and Hong Kong one spelling, as for 软体 and 软件."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from raycorpus.arrays import offsets_of, run_starts
from raycorpus.kernels import Array, kernel
from raycorpus.text.scripts.tables import table_lines
from raycorpus.text.scripts.unit_map import look_up, unit_map
from raycorpus.text.texts import Ragged, Texts

_NONE = 0xFFFFFFFF


class _Terms(NamedTuple):
    """Sorted by their first two units, and then the longest first."""

    first_of_pair: Array  # a unit map
    pairs: Array
    starts: Array  # in `units`
    ends: Array
    usual_starts: Array  # of the spelling that each folds to
    usual_ends: Array
    units: Array


@lru_cache(maxsize=1)  # a block's sketches and its anchors are made in turn
def with_usual_terms(texts: Texts) -> Ragged:
    """The folded units, with the longest term at each place replaced. Their number may change."""
    units, bounds = texts.folded.units
    terms = _terms()
    places = _find(units, bounds, terms)
    return Ragged(*_replace(units, bounds, places, terms))


@cache
def _terms() -> _Terms:
    lines = [line.split() for line in table_lines("terms")]
    sizes = np.array([len(line) for line in lines])
    units, offsets = Texts([term for line in lines for term in line]).folded.units
    usual, lengths = np.repeat(offsets_of(sizes)[:-1], sizes), np.diff(offsets)
    rows = np.flatnonzero(lengths > 1)
    pairs = np.array([_pair(*units[at : at + 2]) for at in offsets[rows]], np.uint32)
    order = np.lexsort((-lengths[rows], pairs))
    rows, pairs = rows[order], pairs[order]
    firsts = np.flatnonzero(run_starts(pairs))
    places = (offsets[rows], offsets[rows + 1], offsets[usual[rows]], offsets[usual[rows] + 1])
    return _Terms(unit_map(pairs[firsts], firsts), pairs, *places, units)


@kernel
def _pair(first: Any, second: Any) -> Any:
    return np.uint32(np.uint32(first * np.uint32(0x9E3779B1)) + second)


@kernel
def _term_at(rest: Array, term: Any, terms: _Terms) -> Any:
    """The longest term that `rest` starts with, from `term` on among those of its pair, or -1."""
    pair = terms.pairs[term]
    while term < len(terms.pairs) and terms.pairs[term] == pair:
        start, size = terms.starts[term], terms.ends[term] - terms.starts[term]
        same = size <= len(rest)
        for i in range(size if same else 0):
            same &= rest[i] == terms.units[start + i]
        if same:
            return term
        term += 1
    return -1


@kernel
def _find(units: Array, bounds: Array, terms: _Terms) -> Array:
    """Rows of place and term, for the terms that are not in their usual spelling."""
    found, table = [0][:0], terms.first_of_pair
    for text in range(len(bounds) - 1):
        own, free = units[bounds[text] : bounds[text + 1]], 0
        following = own[1:]
        for i in range(len(following)):
            first = look_up(table, _pair(own[i], following[i]), _NONE)
            if first == _NONE or i < free:
                continue
            term = _term_at(own[i:], np.int64(first), terms)
            if term >= 0:
                free = i + terms.ends[term] - terms.starts[term]
                if terms.starts[term] != terms.usual_starts[term]:
                    found.append(bounds[text] + i)
                    found.append(term)
    return np.array(found).reshape(-1, 2)


@kernel
def _replace(units: Array, bounds: Array, places: Array, terms: _Terms) -> tuple[Array, Array]:
    growth = terms.usual_ends - terms.usual_starts - (terms.ends - terms.starts)
    result = np.empty(len(units) + growth[places[:, 1]].sum(), np.uint32)
    offsets = np.zeros(len(bounds), np.int64)
    read = written = place = 0
    for text in range(len(bounds) - 1):
        while place < len(places) and places[place, 0] < bounds[text + 1]:
            at, term = places[place]
            written = _append(result, written, units[read:at])
            usual = terms.units[terms.usual_starts[term] : terms.usual_ends[term]]
            written = _append(result, written, usual)
            read, place = at + terms.ends[term] - terms.starts[term], place + 1
        written = offsets[text + 1] = _append(result, written, units[read : bounds[text + 1]])
        read = bounds[text + 1]
    return result, offsets


@kernel
def _append(result: Array, written: int, units: Array) -> int:
    rest = result[written:]
    for i in range(len(units)):
        rest[i] = units[i]
    return written + len(units)
