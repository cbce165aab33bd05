"""Labels, verifies and counts the records of sources that have a `synthetic` section."""

import json
from itertools import groupby
from typing import Any

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.config.curation import Synthetic, Verify
from raycorpus.config.sources import Source
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import deliver, partitions_for
from raycorpus.errors import UserError
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.measurement import Plan
from raycorpus.stages.pin import Pinned
from raycorpus.stages.synthetic.checks import Checks, schema_validator
from raycorpus.stages.synthetic.siblings import (
    COLUMNS,
    CountChildren,
    DescribeRecords,
    SendChildren,
)
from raycorpus.stages.synthetic.verify import VerifyRecords
from raycorpus.text.columns import Column
from raycorpus.usercode import find_function

_STAGE = "measure"
_SENT_BYTES_PER_RECORD = 100


def columns(config: Config) -> dict[str, Column]:
    synthetic = [(source, source.synthetic) for source in config.sources if source.synthetic]
    for source, settings in synthetic:
        if settings.verify:
            _checks(config, source, settings.verify)
    return COLUMNS if synthetic else {}


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    plans: list[Plan] = []
    for index, own in groupby(blocks, lambda block: block.source):
        source = config.sources[index]
        if source.synthetic:
            plans += _plan_source(runner, config, source, source.synthetic, list(own))
        else:
            plans += [{} for _ in own]
    return plans


def _plan_source(
    runner: Runner, config: Config, source: Source, settings: Synthetic, blocks: list[Block]
) -> list[Plan]:
    checks = _checks(config, source, settings.verify) if settings.verify else None
    paths = settings.verify.paths() if settings.verify else []
    verifiers = [
        VerifyRecords(
            b.texts, b.records, b.columns["needed"], paths, checks, config.clean, about=b.about
        )
        for b in blocks
    ]
    verified = runner.run(_STAGE, verifiers)
    if absent := set(paths).difference(*(one.present for one in verified)):
        raise UserError(
            f"Source '{source.name}': synthetic.verify names the field '{min(absent)}', which no "
            "record has. Correct its name."
        )
    partitions = partitions_for(sum(b.rows for b in blocks) * _SENT_BYTES_PER_RECORD)
    senders = [
        SendChildren(i, b.texts, b.records, verified[i], partitions) for i, b in enumerate(blocks)
    ]
    children = deliver(runner, _STAGE, runner.run(_STAGE, senders), partitions)
    if settings.max_children and not any(children):
        raise UserError(
            f"Source '{source.name}' sets max_children, but no record names a parent. Name the "
            "field that does in the source's `fields: {parent_ids: ...}`."
        )
    counters = [CountChildren(box, len(blocks)) for box in children if box]
    standings = deliver(runner, _STAGE, runner.run(_STAGE, counters), len(blocks))
    labels = settings.labels()
    return [
        {"synthetic": DescribeRecords(b.records, b.columns["needed"], one, box, labels)}
        for b, one, box in zip(blocks, verified, standings, strict=True)
    ]


def _checks(config: Config, source: Source, verify: Verify) -> Checks:
    try:
        schema = None if verify.json_schema is None else _schema(config, verify.json_schema)
        function = find_function(verify.function, config.locate(".")) if verify.function else None
    except UserError as error:
        raise UserError(f"Source '{source.name}': {error}") from None
    return Checks(verify.output, verify.answer, schema, function, verify.fields)


def _schema(config: Config, given: str | dict[str, Any]) -> str:
    try:
        schema = json.loads(files.read(config.locate(given))) if isinstance(given, str) else given
    except (OSError, ValueError) as error:
        raise UserError(f"the JSON Schema {given} cannot be read: {error}.") from None
    schema_validator(schema)
    return json.dumps(schema)
