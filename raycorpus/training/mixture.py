"""Turns a mixture's settings into how many sequences each source gives in each phase."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from raycorpus.config.training import Mixture, Phase
from raycorpus.errors import UserError, nearest

# In version 1, the default budget also counted the sources that have no weight.
FORMAT_VERSION = 2

Domains = Mapping[str, str | None]  # every source, with its domain
Counts = Mapping[str, int]


@dataclass(frozen=True)
class Allotment:
    """One phase: the share that each source should have, and the sequences that it gives."""

    targets: dict[str, float]
    counts: dict[str, int]


@dataclass(frozen=True)
class _Group:
    name: str
    weight: float
    sources: list[str]


class _ShortError(Exception):
    """The sources named cannot give what is asked of them within their caps."""


def check_mixture(mixture: Mixture, domains: Domains) -> None:
    """Refuses what no data could satisfy."""
    for phase in mixture.phases or [Phase()]:
        _groups(mixture, phase, domains, dict.fromkeys(domains, 1))
    epoch_caps(mixture, domains)
    if (budget := _budget(mixture)) or not any(phase.tokens for phase in mixture.phases):
        _phase_shares(mixture, budget or 1)


def allot(
    mixture: Mixture, domains: Domains, sizes: Counts, length: int, version: int = FORMAT_VERSION
) -> list[Allotment]:
    """`sizes` has the number of sequences of every source."""
    check_mixture(mixture, domains)
    phases = [_groups(mixture, phase, domains, sizes) for phase in mixture.phases or [Phase()]]
    fixed = [bool(_weights(mixture, phase)) for phase in mixture.phases or [Phase()]]
    budget, available = _budget(mixture), sum(sizes.values())
    if version > 1:
        available -= unread_in_budget(mixture, domains, sizes)
    if not available:
        if budget:
            raise UserError("mixture.tokens: the train split has no sequences. Add data.")
        return []
    shares = _phase_shares(mixture, budget or available * length)
    caps = {s: math.floor(c * sizes[s] + 1e-6) for s, c in epoch_caps(mixture, domains).items()}

    def attempt(total: int) -> list[Allotment]:
        room = {source: caps.get(source, total) if size else 0 for source, size in sizes.items()}
        lengths, found = _divide(total, shares, [total] * len(shares)), {}
        # Phases with explicit weights have no slack, so they choose first.
        for i in sorted(range(len(phases)), key=lambda i: not fixed[i]):
            found[i] = _fill(lengths[i], phases[i], fixed[i], sizes, room)
            room = {source: left - found[i].counts[source] for source, left in room.items()}
        return [found[i] for i in range(len(phases))]

    def fails(total: int) -> bool:
        try:
            attempt(total)
        except _ShortError:
            return True
        return False

    wanted = -(-budget // length) if budget else available
    try:
        return attempt(wanted)
    except _ShortError as short:
        most = bisect_left(range(1, wanted), True, key=fails)
        if most and not budget:
            return attempt(most)
        raise UserError(
            f"mixture: {budget or wanted * length:,} tokens need more of {short} than "
            f"`max_epochs` allows; at most {most * length:,} are possible. Lower `tokens`, "
            "raise `max_epochs`, or change the weights."
        ) from None


def unread_in_budget(mixture: Mixture, domains: Domains, sizes: Counts) -> int:
    """The sequences that version 1 adds to the default budget although no phase reads them."""
    if _budget(mixture):
        return 0
    phases = (_groups(mixture, phase, domains, sizes) for phase in mixture.phases or [Phase()])
    read = {source for groups in phases for group in groups for source in group.sources}
    return sum(size for source, size in sizes.items() if source not in read)


def rounded_away(mixture: Mixture, allotments: list[Allotment]) -> list[str]:
    """A warning for each source that was given a share, but less than one sequence of it."""
    found: dict[str, str] = {}
    phases = zip(mixture.phases or [Phase()], allotments, strict=False)
    for number, (phase, allotted) in enumerate(phases, 1):
        for source, target in allotted.targets.items():
            # Under `alpha`, a small source may well have its turn in another phase.
            counted = [allotted] if _weights(mixture, phase) else allotments
            if target and not any(one.counts[source] for one in counted):
                where = f"phase '{phase.name or number}'" if mixture.phases else "the mixture"
                found.setdefault(
                    source,
                    f"Source '{source}' has {100 * target:.3g}% of {where}, which rounds to none "
                    f"of its {sum(allotted.counts.values()):,} sequences. Raise its weight or "
                    "`mixture.tokens`.",
                )
    return list(found.values())


def epoch_caps(mixture: Mixture, domains: Domains) -> dict[str, float]:
    if not isinstance(mixture.max_epochs, dict):
        return dict.fromkeys(domains, mixture.max_epochs) if mixture.max_epochs else {}
    caps: dict[str, float] = {}
    for name, cap in mixture.max_epochs.items():
        for source in _members("max_epochs", name, mixture, domains):
            caps[source] = min(cap, caps.get(source, cap))
    return caps


def _budget(mixture: Mixture) -> int | None:
    if mixture.tokens or not all(phase.tokens for phase in mixture.phases):
        return mixture.tokens
    return sum(phase.tokens or 0 for phase in mixture.phases) or None


def _phase_shares(mixture: Mixture, budget: int) -> list[float]:
    given = [p.tokens / budget if p.tokens else p.share for p in mixture.phases or [Phase()]]
    rest = 1 - sum(share or 0 for share in given)
    if rest < 1e-9 if None in given else abs(rest) > 1e-3:
        fix = "leave some for the phase without a size" if None in given else "make them add up"
        raise UserError(
            f"mixture.phases: their sizes come to {1 - rest:.1%} of the mixture's tokens; {fix}."
        )
    return [share or rest for share in given]


def _weights(mixture: Mixture, phase: Phase) -> dict[str, float] | None:
    return phase.weights or (mixture.weights if phase.alpha is None else None)


def _members(key: str, name: str, mixture: Mixture, domains: Domains) -> list[str]:
    """The sources that a name stands for. If it is both a source and a domain, `by` decides."""
    in_domain = [source for source, domain in domains.items() if domain == name]
    if name in domains and not (in_domain and mixture.by == "domain"):
        return [name]
    if not in_domain:
        known = {*domains, *filter(None, domains.values())}
        raise UserError(f"mixture.{key}: '{name}' is no source or domain; {nearest(name, known)}")
    return in_domain


def _groups(mixture: Mixture, phase: Phase, domains: Domains, sizes: Counts) -> list[_Group]:
    """What the phase weighs: sources, or domains of them."""
    if not (weights := _weights(mixture, phase)):
        members: dict[str, list[str]] = {}
        for source, domain in domains.items():
            if mixture.by == "domain" and domain is None:
                raise UserError(f"mixture.by is 'domain', so give source '{source}' a `domain`.")
            if sizes[source]:
                members.setdefault(str(domain) if mixture.by == "domain" else source, []).append(
                    source
                )
        alpha = mixture.alpha if phase.alpha is None else phase.alpha
        return [_Group(n, sum(sizes[s] for s in own) ** alpha, own) for n, own in members.items()]
    # Sorted, so that the order in which the weights were written changes nothing.
    groups = [
        _Group(n, w, _members("weights", n, mixture, domains)) for n, w in sorted(weights.items())
    ]
    named: dict[str, str] = {}
    for group in groups:
        for source in group.sources:
            if (other := named.setdefault(source, group.name)) != group.name:
                raise UserError(
                    f"mixture.weights: '{other}' and '{group.name}' both cover source "
                    f"'{source}'. Weigh either the domain or its sources."
                )
        if group.weight and not any(sizes[source] for source in group.sources):
            raise UserError(
                f"mixture.weights: '{group.name}' has no sequence in the train split. "
                "Remove its weight, or see in the ledger why its records were dropped."
            )
    return [group for group in groups if group.weight]


def _fill(total: int, groups: list[_Group], fixed: bool, sizes: Counts, room: Counts) -> Allotment:
    """Explicit weights are met or refused. Under `alpha`, a capped group leaves the rest more."""
    limits = [total if fixed else sum(room[s] for s in group.sources) for group in groups]
    if sum(limits) < total:
        raise _ShortError("every source")
    weights = [group.weight for group in groups]
    found = Allotment(dict.fromkeys(sizes, 0.0), dict.fromkeys(sizes, 0))
    for group, count in zip(groups, _divide(total, weights, limits), strict=True):
        own, left = ([table[s] for s in group.sources] for table in (sizes, room))
        if sum(left) < count:
            raise _ShortError(f"'{group.name}'")
        found.counts.update(zip(group.sources, _divide(count, [*own], left), strict=True))
        scale = group.weight / sum(weights) / sum(own)
        found.targets.update({source: sizes[source] * scale for source in group.sources})
    return found


def _divide(total: int, weights: list[float], limits: list[int]) -> list[int]:
    """Whole parts of `total`, as near to the weights as their limits allow."""
    exact = [weight.as_integer_ratio() for weight in map(float, weights)]
    scale = max(denominator for _, denominator in exact)
    whole = {i: top * (scale // bottom) for i, (top, bottom) in enumerate(exact) if top}
    parts, weight = [0] * len(weights), sum(whole.values())
    for i in sorted(whole, key=lambda i: limits[i] / weights[i]):
        if total * whole[i] >= limits[i] * weight:
            parts[i], total, weight = limits[i], total - limits[i], weight - whole.pop(i)
    remainders = {}
    for i, own in whole.items():
        parts[i], remainders[i] = divmod(total * own, weight)
    for i in sorted(whole, key=lambda i: -remainders[i])[: total - sum(parts[i] for i in whole)]:
        parts[i] += 1
    return parts
