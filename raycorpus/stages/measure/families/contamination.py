"""Looks for the items of `decontaminate` in every text."""

from bisect import bisect_left
from itertools import accumulate, pairwise

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.errors import UserError
from raycorpus.sources.reader import format_of, formats
from raycorpus.stages.blocks import Block
from raycorpus.stages.decontaminate.evaluations import evaluations_of
from raycorpus.stages.decontaminate.find import COLUMNS, FindItems, Tally
from raycorpus.stages.decontaminate.items import IndexItems
from raycorpus.stages.measure.measurement import Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column
from raycorpus.versions import code_version

_STAGE = "measure"
_BLOCKS_PER_TALLY = 256


def columns(config: Config) -> dict[str, Column]:
    names = [benchmark.name for benchmark in config.decontaminate]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UserError(f"decontaminate: two entries are named '{repeated[0]}'. Rename one.")
    return COLUMNS if names else {}


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    if not config.decontaminate:
        return [{} for _ in blocks]
    evaluations = evaluations_of(config, pinned)
    used = {format_of(file.url) for files in pinned.benchmarks for file in files}
    readers = [code_version(formats()[name].__name__) for name in sorted(used)]
    [indexed] = runner.run(_STAGE, [IndexItems(evaluations, config.clean, readers)])
    tasks = [FindItems(b.texts, indexed.index, indexed.names, about=b.about) for b in blocks]

    found = list(zip(runner.run(_STAGE, tasks), (b.records for b in blocks), strict=True))
    starts = range(0, len(found), _BLOCKS_PER_TALLY)
    counters = [Tally(found[at : at + _BLOCKS_PER_TALLY], indexed.names) for at in starts]
    tallies = runner.run(_STAGE, counters)
    seen = sorted({item for tally in tallies for item in tally.items})
    bounds = list(pairwise(bisect_left(seen, at) for at in accumulate(indexed.items, initial=0)))
    runner.notes["decontamination"] = {
        evaluation.name: {
            "items": indexed.items[i],
            "too_short": indexed.too_short[i],
            "hits": sum(tally.hits.get(evaluation.name, 0) for tally in tallies),
            "items_found": bounds[i][1] - bounds[i][0],
        }
        for i, evaluation in enumerate(evaluations)
    }
    return [{"contamination": task} for task in tasks]
