"""What `release.json` says of its splits: where they come from, and how well they are apart."""

from collections.abc import Iterator
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.history import generation_of, latest_release
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.split.past import Past
from raycorpus.stages.split.verdict import total_overlap

_DRAWING = ("salt", "train", "validation", "test", "min_groups")


def split_info(
    config: Config, earlier: ReleaseFolder | None, past: Past, decided: list[Decided]
) -> dict[str, Any]:
    latest = latest_release(config.releases_url)
    return {
        "generation": generation_of(latest) + 1 if latest else 1,
        "inherited_from": earlier
        and {"name": _name(earlier), "identity": earlier.info["identity"]},
        "held_out_overlap": total_overlap([one.overlap for one in decided]),
        "warnings": list(_warnings(config, earlier, past)) if earlier else [],
    }


def _warnings(config: Config, earlier: ReleaseFolder, past: Past) -> Iterator[str]:
    before, name = earlier.info["config"]["split"], _name(earlier)
    if changed := [key for key in _DRAWING if getattr(config.split, key) != before[key]]:
        yield (
            f"split.{changed[0]} has changed, but that applies to new text only: what {name} had "
            "keeps its split. If no model has used it, draw all splits anew with "
            "`--set split.inherit=null`."
        )
    if lost := sum(absent.lost for absent in past.absent):
        yield (
            f"{name} has lost files of its `text` folder, and the inputs no longer have {lost:,} "
            "of the texts in them. Their near copies and excerpts cannot be told from new text."
        )


def _name(release: ReleaseFolder) -> str:
    return release.path.rpartition("/")[2]
