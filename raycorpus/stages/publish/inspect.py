"""Checks the copied release, and counts what it holds."""

from dataclasses import dataclass
from typing import Any

from raycorpus.engine.store import Store
from raycorpus.engine.task import Task
from raycorpus.release import summary
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.sql import open_views
from raycorpus.release.verify import broken_invariants


@dataclass(frozen=True)
class Inspect(Task[dict[str, Any]]):
    """Returns the draft of `release.json`, completed."""

    cached = False
    folder: str
    draft: dict[str, Any]

    def run(self, store: Store) -> dict[str, Any]:
        release = ReleaseFolder(self.folder, self.draft)
        with open_views(release) as db:
            if faults := broken_invariants(release, db):
                raise AssertionError("Nothing was published, because " + "; ".join(faults))
            info = self.draft | {"counts": self.draft["counts"] | summary.count(db)}
            return info | {"warnings": summary.warnings(db, info)}
