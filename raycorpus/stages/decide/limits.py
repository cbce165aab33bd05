"""Compares a block's measurements with the limits of its source."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.config.filters import Filters, Limit
from raycorpus.config.sources import Source
from raycorpus.errors import UserError, nearest
from raycorpus.kernels import Array
from raycorpus.plugins import modules_in
from raycorpus.release.layout import LEDGER
from raycorpus.stages.blocks import RECORDS
from raycorpus.stages.decide.reasons import REASONS, reasons
from raycorpus.text.columns import Column


@dataclass(frozen=True)
class Rules:
    """Everything that a source's records are held to."""

    languages: list[str] | None
    limits: dict[str, Limit]
    by_language: dict[str, dict[str, Limit]]  # for these languages, in place of `limits`
    licenses: list[str] | None
    license: str | None  # of records that state none; given only with `licenses`


def rules_for(config: Config, source: Source) -> Rules:
    filters = config.filters
    special = sorted(filters.limits_by_language.keys() | source.limits_by_language.keys())
    return Rules(
        filters.languages_for(source),
        filters.limits_for(source),
        {language: filters.limits_for(source, language) for language in special},
        filters.licenses,
        source.license if filters.licenses else None,
    )


def check_rules(config: Config, columns: dict[str, Column]) -> None:
    """Refuses a limit that could never apply, before any work is done."""
    own = config.filters.signals.keys() | config.filters.classifiers.keys()
    if taken := own & {*LEDGER.names, *RECORDS.names, "text", "denied", "blocked_url"}:
        raise UserError(f"filters: the ledger uses the name '{min(taken)}'. Give yours another.")
    numeric = [name for name, column in columns.items() if _is_numeric(column.type)]
    levels: list[Filters | Source] = [config.filters, *config.sources]
    for level in levels:
        for limits in (level.limits, *level.limits_by_language.values()):
            if unknown := [name for name in limits if name not in numeric]:
                hint = nearest(unknown[0], numeric)
                raise UserError(f"limits: '{unknown[0]}' is not a numeric measurement; {hint}")
    for source in config.sources:
        rules = rules_for(config, source)
        _check_languages([*(rules.languages or []), *rules.by_language])
        for merged in (rules.limits, *rules.by_language.values()):
            for name, limit in merged.items():
                if limit.min is not None and limit.max is not None and limit.min > limit.max:
                    raise UserError(
                        f"limits: for source '{source.name}', {name} has min {limit.min:g} above "
                        f"max {limit.max:g} once merged. Set both, or lift one with null."
                    )


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


def _check_languages(codes: list[str]) -> None:
    known = modules_in("raycorpus.text.signals")["language"].CODES
    for code in codes:
        if code not in known:
            hint = nearest({"cn": "zh", "jp": "ja", "kr": "ko"}.get(code, code), known)
            raise UserError(f"languages: no text is ever labelled '{code}'; {hint}")


def failures(columns: pa.Table, rules: Rules) -> pa.Table:
    """Every rule that a row fails. A null passes a limit, but fails an allow-list."""
    found = [REASONS.empty_table()]
    language = columns["language"]
    if rules.languages is not None:
        found.append(_not_allowed("language", language, rules.languages))
    if rules.licenses is not None:
        stated = pc.coalesce(columns["license"], pa.scalar(rules.license, pa.string()))
        found.append(_not_allowed("license", stated, rules.licenses))
    others = np.ones(len(columns), bool)
    for code, limits in rules.by_language.items():
        own = values(pc.equal(language, code).fill_null(False))
        found.extend(_outside(columns, limits, own))
        others &= ~own
    found.extend(_outside(columns, rules.limits, others))
    return pa.concat_tables(found)


def _not_allowed(rule: str, column: pa.ChunkedArray, allowed: list[str]) -> pa.Table:
    given = pc.utf8_lower(pc.utf8_trim_whitespace(column))
    rows = np.flatnonzero(~values(pc.is_in(given, pa.array([a.lower() for a in allowed]))))
    return reasons(rows, rule, detail=column.take(rows).fill_null("unknown"))


def _outside(columns: pa.Table, limits: dict[str, Limit], held: Array) -> Iterator[pa.Table]:
    for name, limit in limits.items():
        if name not in columns.column_names:
            continue  # only other sources have it
        measured = values(columns[name].cast(pa.float64(), safe=False))
        for bound, fails in ((limit.min, np.less), (limit.max, np.greater)):
            if bound is not None:
                rows = np.flatnonzero(fails(measured, bound) & held)
                yield reasons(rows, name, measured[rows], bound)
