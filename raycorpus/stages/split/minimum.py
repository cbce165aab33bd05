"""Gives each source a minimum of validation and test groups, taken from `train` by hash.

It counts the groups of all readable records, so that no filter ever moves a record between splits.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raycorpus.arrays import values
from raycorpus.config.corpus import Split
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import SPLITS
from raycorpus.stages.relate.splits import GROUP_SPLITS, Move, group_hashes
from raycorpus.stages.split.past import STAGE

# For each split, the groups that hash lowest: (hash, group id, whether it may be moved).
Lowest = dict[str, list[tuple[int, str, bool]]]


@dataclass(frozen=True)
class LowestGroups(Task[Lowest]):
    splits: Blob
    standing: Blob | None  # none if nothing is inherited
    salt: str
    count: int

    def run(self, store: Store) -> Lowest:
        groups = store.table(self.splits, ["group_id", "split"])
        has_past = np.zeros(len(groups), bool)
        if self.standing:
            has_past = values(store.table(self.standing, ["has_past"])[0])
        groups = groups.append_column("has_past", [has_past]).drop_null()
        groups = groups.group_by(groups.column_names, use_threads=False).aggregate([])
        hashes = group_hashes(groups["group_id"], self.salt)
        # A group inherited as `train` may have been trained on, so it stays there.
        movable = ~values(groups["has_past"])
        order = np.lexsort((hashes, ~movable))
        split, ids = values(groups["split"])[order], groups["group_id"].to_pylist()
        return {
            name: [
                (int(hashes[i]), ids[i], bool(movable[i]))
                for i in order[split == name][: self.count]
            ]
            for name in SPLITS
        }


def ensure_minimum(
    runner: Runner,
    settings: Split,
    sources: list[int],
    splits: list[Blob],
    standings: list[Blob | None],
) -> list[Blob]:
    """Each block's splits once every source has its minimum, or one training group left."""
    blocks = zip(splits, standings, strict=True)
    tasks = [LowestGroups(*block, settings.salt, 4 * settings.min_groups) for block in blocks]
    lowest = runner.run(STAGE, tasks)
    moved: dict[str, str] = {}
    for source in sorted(set(sources)):
        own = [found for found, of in zip(lowest, sources, strict=True) if of == source]
        groups = {
            name: sorted({group for found in own for group in found[name]}) for name in SPLITS
        }
        for split in ("test", "validation"):
            staying = [(id, movable) for _, id, movable in groups["train"] if id not in moved]
            held = len(groups[split]) + sum(moved.get(id) == split for _, id, _ in groups["train"])
            wanted = settings.min_groups - held if getattr(settings, split) else 0
            candidates = [id for id, movable in staying if movable]
            moved |= dict.fromkeys(candidates[: max(0, min(wanted, len(staying) - 1))], split)
    moves = pa.table(
        [list(moved), list(moved.values()), ["minimum"] * len(moved)], schema=GROUP_SPLITS
    )
    inbox = [runner.store.put_table(moves)]
    return runner.run(STAGE, [Move(blob, inbox) for blob in splits])
