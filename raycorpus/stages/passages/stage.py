"""The waves that remove repeated passages. Each source is counted by itself."""

from dataclasses import replace
from itertools import groupby

from raycorpus.config.corpus import Config
from raycorpus.config.curation import RepeatedPassages
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import deliver, partitions_for
from raycorpus.stages.blocks import Block
from raycorpus.stages.passages.tasks import COLUMNS, ChooseKeepers, CutPassages, ListPassages
from raycorpus.text.columns import Column

_STAGE = "read"
_TEXT_BYTES_PER_SENT_BYTE = 4  # 20 bytes for a line of about 80


def passage_columns(config: Config) -> dict[str, Column]:
    return COLUMNS if any(source.repeated_passages for source in config.sources) else {}


def remove_passages(runner: Runner, config: Config, blocks: list[Block]) -> list[Block]:
    edited: list[Block] = []
    for source, run in groupby(blocks, lambda block: block.source):
        own, settings = list(run), config.sources[source].repeated_passages
        edited += _remove(runner, settings, own) if settings else own
    return edited


def _remove(runner: Runner, settings: RepeatedPassages, blocks: list[Block]) -> list[Block]:
    partitions = partitions_for(sum(b.text_bytes for b in blocks) // _TEXT_BYTES_PER_SENT_BYTE)
    listers = [
        ListPassages(i, b.texts, b.records, settings, partitions, about=b.about)
        for i, b in enumerate(blocks)
    ]
    listed = runner.run(_STAGE, listers)
    holders = deliver(runner, _STAGE, [one.holders for one in listed], partitions)
    choosers = [ChooseKeepers(box, settings.min_texts, len(blocks)) for box in holders if box]
    verdicts = deliver(runner, _STAGE, runner.run(_STAGE, choosers), len(blocks))
    cutters = [
        CutPassages(b.texts, one.passages, box, about=b.about)
        for b, one, box in zip(blocks, listed, verdicts, strict=True)
    ]
    return [
        replace(
            b,
            texts=one.texts,
            text_bytes=one.text_bytes,
            columns=b.columns | {"passages": one.edits},
        )
        for b, one in zip(blocks, runner.run(_STAGE, cutters), strict=True)
    ]
