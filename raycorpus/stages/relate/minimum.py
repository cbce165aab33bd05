"""Gives each source a minimum of validation and test groups, taken from `train` by hash.

It counts the groups of all readable records, so that no filter ever moves a record between splits.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Split
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import SPLITS
from raycorpus.stages.relate.splits import GROUP_SPLITS, Move, group_hashes

# For each split, the groups that hash lowest: (hash, group id, whether it may be moved).
Lowest = dict[str, list[tuple[int, str, bool]]]


@dataclass(frozen=True)
class LowestGroups(Task[Lowest]):
    splits: Blob
    salt: str
    count: int

    def run(self, store: Store) -> Lowest:
        groups = store.table(self.splits).drop_null()
        groups = groups.group_by(groups.column_names, use_threads=False).aggregate([])
        hashes = group_hashes(groups["group_id"], self.salt)
        # A group inherited as `train` may have been trained on, so it stays there.
        movable = values(pc.equal(groups["split_basis"], "hash"))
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
    runner: Runner, settings: Split, sources: list[int], splits: list[Blob]
) -> list[Blob]:
    """Each block's splits once every source has its minimum, or one training group left."""
    tasks = [LowestGroups(blob, settings.salt, 4 * settings.min_groups) for blob in splits]
    lowest = runner.run("relate", tasks)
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
    return runner.run("relate", [Move(blob, inbox) for blob in splits])
