"""`run.json`: what one run did and cost, and where its work lies in the cache."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.task import blobs_in
from raycorpus.release.layout import FORMAT_VERSION
from raycorpus.sources.manifest import Manifest
from raycorpus.stages.blocks import Block
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.deny.stage import Denials
from raycorpus.stages.encode.stage import Encoded
from raycorpus.stages.measure.stage import Measured


def locate_blocks(
    config: Config,
    as_read: list[Block],
    measured: list[Measured],
    denials: list[Denials],
    decided: list[Decided],
    encoded: Encoded,
) -> list[dict[str, Any]]:
    """For each block, in the ledger's order: its text, and every cached file that may quote it."""
    return [
        {
            "source": config.sources[block.source].name,
            "rows": block.rows,
            "texts": asdict(measured[i].block.texts),
            "texts_as_read": asdict(block.texts),
            "sketches": asdict(measured[i].sketches),
            "quoted_in": _files(
                [block, measured[i].block, measured[i].drafts, denials[i : i + 1]],
                [decided[i].decisions, decided[i].own_reasons, encoded.ledgers[i]],
            ),
            "kept_in": _files(encoded.kept_in[i]),
        }
        for i, block in enumerate(as_read)
    ]


def _files(*holders: object) -> list[str]:
    return sorted({blob.file for blob in blobs_in(holders)})


def run_record(
    runner: Runner, config: Config, manifest: Manifest, blocks: list[dict[str, Any]], started: float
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
