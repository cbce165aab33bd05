"""Compares a block's measurements with the limits of its source."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.config.filters import Limit
from raycorpus.config.sources import Source
from raycorpus.errors import UserError, nearest
from raycorpus.stages.decide.reasons import REASONS, reasons
from raycorpus.text.columns import Column


@dataclass(frozen=True)
class Rules:
    """Everything that a source's records are held to."""

    languages: list[str] | None
    limits: dict[str, Limit]


def rules_for(config: Config, source: Source) -> Rules:
    return Rules(config.filters.languages, config.filters.limits_for(source.limits))


def check_rules(config: Config, columns: dict[str, Column]) -> None:
    """Refuses a limit that could never apply, before any work is done."""
    numeric = [name for name, column in columns.items() if column.type != pa.string()]
    for source in config.sources:
        for name in (*config.filters.limits, *source.limits):
            if name not in numeric:
                raise UserError(
                    f"limits: '{name}' is not a numeric measurement; {nearest(name, numeric)}"
                )
        for name, limit in rules_for(config, source).limits.items():
            if limit.min is not None and limit.max is not None and limit.min > limit.max:
                raise UserError(
                    f"limits: for source '{source.name}', {name} has min {limit.min:g} above max "
                    f"{limit.max:g} once merged over the preset. Set both, or lift one with null."
                )


def failures(columns: pa.Table, rules: Rules) -> pa.Table:
    """Every limit that a row fails. A null passes a limit, but an unknown language fails."""
    found = [REASONS.empty_table()]
    if rules.languages is not None:
        allowed = pc.is_in(columns["language"], pa.array(rules.languages, pa.string()))
        rows = np.flatnonzero(~values(allowed))
        found.append(
            reasons(rows, "language", detail=columns["language"].take(rows).fill_null("unknown"))
        )
    for name, limit in rules.limits.items():
        measured = values(columns[name].cast(pa.float64()))
        for bound, fails in ((limit.min, np.less), (limit.max, np.greater)):
            if bound is not None:
                rows = np.flatnonzero(fails(measured, bound))
                found.append(reasons(rows, name, measured[rows], bound))
    return pa.concat_tables(found)
