"""What `release.json` says of its splits: where they come from, and how well they are apart."""

from collections.abc import Iterator
from typing import Any

from raycorpus.config.corpus import LATEST, Config
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import generation_of, releases_in
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.publish import used_names
from raycorpus.stages.split.earlier import DRAWING, accounted_for
from raycorpus.stages.split.past import Past
from raycorpus.stages.split.verdict import total_overlap


def split_info(
    config: Config, identity: str, earlier: list[ReleaseFolder], past: Past, decided: list[Decided]
) -> dict[str, Any]:
    releases, known = releases_in(config.releases_url), accounted_for(earlier)
    warnings = list(_warnings(config, earlier[0], past)) if earlier else []
    if config.split.inherit in (LATEST, None):
        # What is not inherited now is set aside for good, so that one warning is enough.
        names = used_names.recorded(config.releases_url)
        unknown = {used_names.identity_of(config.releases_url, name) or "": name for name in names}
        unknown |= {release.info["identity"]: release.name for release in releases}
        missed = sorted(name for own, name in unknown.items() if own not in {*known, identity})
        known |= unknown.keys()
        if missed and config.split.inherit:
            warnings.append(
                f"Splits could not be inherited from {', '.join(missed)}: deleted, trimmed or "
                "drawn with other settings. Text that only those used may have changed sides."
            )
    return {
        "generation": max(map(generation_of, releases), default=0) + 1,
        "inherited_from": [{"name": r.name, "identity": r.info["identity"]} for r in earlier],
        "accounts_for": sorted(known - {identity}),
        "held_out_overlap": total_overlap([one.overlap for one in decided]),
        "warnings": warnings,
    }


def _warnings(config: Config, last: ReleaseFolder, past: Past) -> Iterator[str]:
    before, now = last.info["config"]["split"], config.split.model_dump()
    if changed := [key for key in (*DRAWING, "min_groups") if now[key] != before[key]]:
        yield (
            f"split.{changed[0]} has changed, but that applies to new text only: what {last.name} "
            "had keeps its split. If no model has used it, draw all splits anew with "
            "`--set split.inherit=null`."
        )
    if lost := sum(absent.lost for absent in past.absent):
        yield (
            f"An inherited release has lost files of its `text` folder, and the inputs no longer "
            f"have {lost:,} of the texts in them. Their near copies and excerpts cannot be told "
            "from new text."
        )
