"""A loader's settings: the release's own with the caller's changes, and the state they go into."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from raycorpus.config.faults import describe
from raycorpus.config.section import Section
from raycorpus.config.training import Mixture, Packing
from raycorpus.errors import UserError, refuse_newer
from raycorpus.training.mixture import FORMAT_VERSION as MIXTURE_VERSION

# Raise it for a new order of batches, and keep the old order for the states that have it.
# A state has the lowest version that gives its order. So far only the mixture has had two.
STATE_VERSION = MIXTURE_VERSION
# These decide the batches. `epochs` only says where they end, so a run may be made longer.
SETTINGS = ("split", "seed", "batch_size", "drop_last", "packing", "mixture")
_STATE_KEYS = ("format_version", "release", *SETTINGS, "epochs", "step")

S = TypeVar("S", bound=Section)
Changes = Mapping[str, Any] | Section | None


def domains_of(info: Mapping[str, Any]) -> dict[str, str | None]:
    return {source["name"]: source["domain"] for source in info["config"]["sources"]}


def packing_of(info: Mapping[str, Any], changes: Changes = None) -> Packing:
    return validated(Packing, "packing", info["config"]["packing"] | _given("packing", changes))


def mixture_of(info: Mapping[str, Any], changes: Changes = None) -> Mixture:
    own, given = info["config"]["mixture"], _given("mixture", changes)
    if given.keys() & {"weights", "alpha"}:  # else the release's would overrule the new ones
        own = {k: v for k, v in own.items() if k not in ("weights", "alpha", "phases")}
    return validated(Mixture, "mixture", own | given)


def version_of(info: Mapping[str, Any], mixture: Mixture) -> int:
    """A release's own mixture keeps the order that it was built with."""
    if "mixture" not in info or mixture != mixture_of(info):
        return STATE_VERSION
    refuse_newer(info["mixture"], STATE_VERSION, "The release's mixture")
    return int(info["mixture"].get("format_version", 1))


def validated(kind: type[S], name: str, settings: Mapping[str, Any]) -> S:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise UserError(f"{name}: {describe(error)}") from None


def _given(name: str, changes: Changes) -> dict[str, Any]:
    if isinstance(changes, Section):
        return changes.model_dump()
    if not isinstance(changes, Mapping | None):
        raise UserError(f"{name} must be a mapping with the keys of the config's `{name}`.")
    return dict(changes or {})


def check_state(state: Any) -> None:
    refuse_newer(state, STATE_VERSION, "The loader state")
    if missing := [
        key for key in _STATE_KEYS if not isinstance(state, Mapping) or key not in state
    ]:
        problem = f"it has no `{missing[0]}`"
    elif wrong := [
        k for k in ("format_version", "step") if type(state[k]) is not int or state[k] < 0
    ]:
        problem = f"its `{wrong[0]}` is {state[wrong[0]]!r}"
    else:
        return
    raise UserError(
        f"This is not a loader state: {problem}. Give what `Loader.state_dict()` returned."
    )


def check_same_run(state: Any, own: Mapping[str, Any]) -> None:
    check_state(state)
    found = [d for k in ("release", *SETTINGS) for d in _differences(k, state[k], own[k])]
    if found:
        raise UserError(
            f"The state is from another run: {'; '.join(found)}. "
            "Open the loader with the state's release and settings, or start from step 0."
        )


def _differences(key: str, saved: Any, own: Any) -> Iterator[str]:
    if isinstance(saved, Mapping) and isinstance(own, Mapping):
        for name in sorted({*saved, *own}):
            yield from _differences(f"{key}.{name}", saved.get(name), own.get(name))
    elif saved != own:
        was, now = (json.dumps(value, ensure_ascii=False, default=str) for value in (saved, own))
        yield f"{key} was {was} and is now {now}"
