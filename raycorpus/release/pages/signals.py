"""One pass over a ledger: each signal's histogram, and the records nearest to each limit."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from raycorpus.arrays import values
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import CONTAMINATED, DENIED
from raycorpus.release.pages.histogram import Histogram
from raycorpus.release.rules import measured_columns

_CANDIDATES = 40  # on each side of a limit, so that a few blocks hold some of every side
_BATCH_ROWS = 1 << 16
# The report is published with the release, and these records were left out so as not to be.
_NEVER_QUOTED = (DENIED, CONTAMINATED, "license", "blocked_url")

Bound = tuple[str, float]  # `min` or `max`, and its value


class Candidate(NamedTuple):
    distance: float
    row: int  # in the whole ledger
    id: str
    value: float


@dataclass
class Signal:
    name: str
    histogram: Histogram
    constant: float | None  # the value, if every record has the same one
    limits: dict[Bound, str]  # whom each holds for; empty if that is everybody
    failed: int = 0
    # By the bound's kind and whether the records pass it, nearest first.
    candidates: dict[tuple[str, bool], list[Candidate]] = field(default_factory=dict)


def survey(release: ReleaseFolder) -> list[Signal]:
    signals, every_rule = [], release.info["rules"]
    for name, (low, high, whole) in _ranges(release).items():
        limits = _limits(every_rule, name)
        ends = [low, high, *(bound for _, bound in limits)]
        histogram = Histogram(min(ends), max(ends), whole)
        signals.append(Signal(name, histogram, low if low == high else None, limits))
    columns = ["id", "status", "reasons", "language", *(signal.name for signal in signals)]
    source_of = {name: source for source in every_rule for name in release.ledger_files_of(source)}
    first = 0
    for name in release.ledger_files:
        with release.parquet(name) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
                _count(signals, batch, first, every_rule[source_of[name]])
                first += len(batch)
    return signals


def _limits(every_rule: dict[str, Any], column: str) -> dict[Bound, str]:
    holders: dict[Bound, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for source, rules in every_rule.items():
        general = rules["limits"].get(column, {}).items()
        own = {lang: t.get(column, {}).items() for lang, t in rules["by_language"].items()}
        for bound in general:
            spared = ", ".join(language for language in own if bound not in own[language])
            holders[bound][spared and f"all but {spared}"].append(source)
        for language, bounds in own.items():
            for bound in sorted(bounds - general):
                holders[bound][language].append(source)

    def phrase(languages: str, sources: list[str]) -> str:
        where = ", ".join(sources) if len(sources) < len(every_rule) else ""
        return " in ".join(filter(None, (languages, where)))

    return {b: "; ".join(phrase(*pair) for pair in own.items()) for b, own in holders.items()}


def _ranges(release: ReleaseFolder) -> dict[str, tuple[float, float, bool]]:
    """Each numeric column's extremes, from the files' statistics, and whether it counts things."""
    extremes: dict[str, list[float]] = defaultdict(list)
    whole = {}
    for name in release.ledger_files:
        with release.parquet(name) as file:
            types, metadata = file.schema_arrow, file.metadata
        leaves = {metadata.schema.column(i).path: i for i in range(metadata.num_columns)}
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        for column in measured_columns(types.names):
            kind = types.field(column).type
            whole[column] = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
            if whole[column] or pa.types.is_floating(kind):
                for seen in (group.column(leaves[column]).statistics for group in groups):
                    if seen is not None and seen.has_min_max:
                        extremes[column] += filter(math.isfinite, map(float, (seen.min, seen.max)))
    return {name: (min(v), max(v), whole[name]) for name in whole if (v := extremes[name])}


def _count(signals: list[Signal], batch: pa.RecordBatch, first: int, rules: dict[str, Any]) -> None:
    kept, rejected = (values(pc.equal(batch["status"], status)) for status in ("kept", "rejected"))
    showable = rejected.copy()
    withheld = pc.is_in(batch["reasons"].flatten().field("rule"), pa.array(_NEVER_QUOTED))
    showable[values(pc.list_parent_indices(batch["reasons"]).filter(withheld))] = False
    by_language = rules["by_language"]
    tables = [*by_language.values(), rules["limits"]]
    language = pc.index_in(batch["language"], pa.array(list(by_language), pa.string()))
    table_of, ids = values(language.fill_null(len(by_language))), batch["id"]
    for signal in signals:
        measured = values(batch[signal.name].cast(pa.float64(), safe=False))
        signal.histogram.add(measured, kept)
        for kind in {kind for kind, _ in signal.limits}:
            bounds = np.array([table.get(signal.name, {}).get(kind) for table in tables], float)
            margin = (measured - bounds[table_of]) * (1 if kind == "min" else -1)
            signal.failed += int((rejected & (margin < 0)).sum())
            for passes, side in ((False, showable & (margin < 0)), (True, kept & (margin >= 0))):
                known = signal.candidates.setdefault((kind, passes), [])
                known += [
                    Candidate(abs(margin[row]), first + row, ids[row].as_py(), measured[row])
                    for row in _nearer(np.abs(margin), side, known)
                ]
                known[:] = sorted(known)[:_CANDIDATES]


def _nearer(distance: NDArray[Any], side: NDArray[np.bool_], known: list[Candidate]) -> list[int]:
    worst = known[-1].distance if len(known) == _CANDIDATES else np.inf
    rows = np.flatnonzero(side & (distance < worst))
    return list(rows[np.argsort(distance[rows], kind="stable")[:_CANDIDATES]].tolist())
