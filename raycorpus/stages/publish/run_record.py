"""`run.json`: what one run did and cost, and where its work lies in the cache."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.task import blobs_in
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import FORMAT_VERSION
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.blocks import Block
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.deny.stage import Denials
from raycorpus.stages.encode.stage import Encoded
from raycorpus.stages.measure.stage import Measured

Place = dict[str, Any]
RUNS = "runs"  # in the cache: for a release, the run record of the last build that found it current


def locate_texts(config: Config, as_read: list[Block], measured: list[Measured]) -> list[Place]:
    """For each block, in the ledger's order: its text, and every cached file that may quote it."""
    return [
        {
            "source": config.sources[block.source].name,
            "rows": block.rows,
            "texts": asdict(one.block.texts),
            "texts_as_read": asdict(block.texts),
            "sketches": asdict(one.sketches),
            "quoted_in": _files(block, one.block, one.drafts),
        }
        for block, one in zip(as_read, measured, strict=True)
    ]


def locate_results(
    texts: list[Place], denials: list[Denials], decided: list[Decided], encoded: Encoded
) -> list[Place]:
    """The same, with the files that the later stages have written."""
    places = []
    for i, (place, one) in enumerate(zip(texts, decided, strict=True)):
        later = _files(denials[i : i + 1], one.decisions, one.own_reasons, encoded.ledgers[i])
        quoted_in = sorted({*place["quoted_in"], *later})
        places.append(place | {"quoted_in": quoted_in, "kept_in": _files(encoded.kept_in[i])})
    return places


def _files(*holders: object) -> list[str]:
    return sorted({blob.file for blob in blobs_in(holders)})


def run_record(
    runner: Runner, config: Config, manifest: Manifest, blocks: list[Place], started: float
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "started": datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        "seconds": time.time() - started,
        "workers": min(runner.workers or runner.cpus, runner.cpus),
        "stages": {stage: asdict(cost) for stage, cost in runner.costs.items()},
        "workspace": config.locate(config.workspace),
        "deny_list": config.deny_url,
        "roots": {name: config.locate(source.root) for name, source in manifest.sources.items()},
        "blocks": blocks,
        "tasks": sorted(runner.keys),
    }


def keep_later_run(cache: str, release: ReleaseFolder, run: dict[str, Any]) -> None:
    """A build that makes no release may still have used other tasks, which `gc` must spare."""
    record = run | {"identity": release.info["identity"]}
    url = f"{cache}/{RUNS}/{release.name}.json"
    files.write(url, files.json_bytes(record), durable=False)
