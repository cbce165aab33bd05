"""Random sequences of edits, builds and takedowns, against a plain model of what may be kept.

RAYCORPUS_TEST_SEEDS=100 runs more of them.
"""

import os
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass

import pytest

from raycorpus import UserError
from tests.support import by_id, chinese
from tests.takedown.steps import denied, forget, gc

STEPS = 22


@dataclass(eq=False)
class Row:
    topic: int  # rows of one topic are exact or near copies
    parent: "Row | None" = None
    ending: str = ""

    @property
    def text(self):
        return chinese(f"topic {self.topic}", 240) + self.ending


class Model:
    """Ids are row numbers. A snapshot has each row's topic, and the row of its parent."""

    def __init__(self, corpus, seed):
        self.corpus, self.random = corpus, random.Random(seed)
        self.rows, self.topics = [Row(topic) for topic in range(6)], 6
        self.releases = {}  # a snapshot for each path
        self.forgotten = set()  # the topics that the deny list must know
        # All in one split, so that no record is left out for crossing between them.
        corpus.settings["split"] = {"train": 1000, "validation": 0, "test": 0}
        self.requests = defaultdict(set)  # those that it knows for each forgotten id
        self.write()
        self.build()

    def snapshot(self):
        places = {row: number for number, row in enumerate(self.rows)}
        return [(row.topic, places.get(row.parent)) for row in self.rows]

    def write(self):
        records = [
            {"id": number, "text": row.text, "parent_ids": [] if parent is None else [parent]}
            for number, (row, (_, parent)) in enumerate(
                zip(self.rows, self.snapshot(), strict=True)
            )
        ]
        self.corpus.add("a", records)

    def insert(self, row):
        self.rows.insert(self.random.randrange(len(self.rows) + 1), row)
        self.write()

    def add(self):
        self.topics += 1
        self.insert(Row(self.topics, self.random.choice([None, *self.rows])))

    def copy(self):
        """Of any text so far, so that a forgotten one comes back."""
        topic = self.random.choice([*self.forgotten, *(row.topic for row in self.rows[:3])])
        self.insert(Row(topic, ending=self.random.choice(["", "完"])))

    def remove(self):
        if len(self.rows) > 3:
            self.rows.pop(self.random.randrange(len(self.rows)))
            self.write()

    def renumber(self):
        self.random.shuffle(self.rows)
        self.write()

    def build(self):
        release, snapshot = self.corpus.build(), self.snapshot()
        self.releases[release.path] = snapshot
        out = reached(self.forgotten, [snapshot])
        topics = {f"a:{number}": topic for number, (topic, _) in enumerate(snapshot)}
        assert denied(release) == {id for id, topic in topics.items() if topic in out}
        kept = [topics[id] for id, row in by_id(release).items() if row["status"] == "kept"]
        assert sorted(kept) == sorted(set(topics.values()) - out)

    def forget(self):
        path = self.random.choice(list(self.releases))
        number = self.random.randrange(len(self.releases[path]))
        everywhere = [*self.releases.values(), self.snapshot()]
        topics = {snapshot[number][0] for snapshot in everywhere if number < len(snapshot)}
        request = {"id": f"a:{number}"}
        if len(topics) > 1:
            with pytest.raises(UserError, match=f"{len(topics)} different texts"):
                forget(self.corpus, **request)
            if self.random.random() < 0.2:
                request["all_texts"] = True
            else:
                request["release"], topics = path, {self.releases[path][number][0]}
        forget(self.corpus, **request)
        self.requests[number] = reached(self.requests[number] | topics, self.releases.values())
        self.forgotten |= self.requests[number]

    def gc(self):
        gc(self.corpus)
        self.forgotten = reached(self.forgotten, self.releases.values())

    def delete_release(self):
        if len(self.releases) > 1:
            path = self.random.choice(list(self.releases))
            shutil.rmtree(path)
            del self.releases[path]


def reached(topics, snapshots):
    """With the topics of all their descendants."""
    while True:
        children = {
            topic
            for snapshot in snapshots
            for topic, parent in snapshot
            if parent is not None and snapshot[parent][0] in topics
        }
        if children <= topics:
            return topics
        topics = topics | children


@pytest.mark.parametrize("seed", range(int(os.environ.get("RAYCORPUS_TEST_SEEDS", 2))))
def test_exactly_what_was_forgotten_stays_out(corpus, seed):
    model = Model(corpus, seed)
    edits = [model.add, model.add, model.copy, model.remove, model.renumber]
    steps = [*edits, model.build, model.build, model.forget, model.forget, model.gc]
    for step in model.random.choices([*steps, model.delete_release], k=STEPS):
        step()
    model.build()
