"""The waves that bring in what earlier releases know. They come before relate, so that texts
which have left the inputs can still be matched."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.shuffle import Inbox, deliver, partitions_for
from raycorpus.engine.store import Blob
from raycorpus.engine.task import Task
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS
from raycorpus.stages.measure.stage import Measured
from raycorpus.stages.split.earlier import check_inheritable
from raycorpus.stages.split.history import Absent, AbsentFromHistory, AbsentFromLedger, present
from raycorpus.stages.split.recall import (
    KEY_BYTES_PER_RECORD,
    GatherPast,
    Recall,
    SendHistory,
    SendLedger,
    SendRecords,
    StoredFile,
)

STAGE = "decide"


@dataclass(frozen=True)
class Past:
    """Empty if nothing is inherited."""

    blocks: list[Blob] = field(default_factory=list)  # as `PAST`
    absent: list[Absent] = field(default_factory=list)


def recall_past(
    runner: Runner, config: Config, measured: list[Measured], earlier: list[ReleaseFolder]
) -> Past:
    if not earlier:
        return Past()
    check_inheritable(earlier[0])
    ledgers = [StoredFile.of(r, name) for r in earlier for name in r.ledger_files]
    histories = [StoredFile.of(r, name) for r in earlier for name in r.history_files]
    files, records = len(ledgers) + len(histories), sum(m.block.rows for m in measured)
    records += sum(r.info["counts"][key] for r in earlier for key in ("input_records", "segments"))
    # A text takes at least this much room in a history file.
    records += sum(r.info["files"][n]["size"] for r in earlier for n in r.history_files) // 256
    partitions = partitions_for(records * KEY_BYTES_PER_RECORD)

    last = earlier[0].path
    readers = [
        SendLedger(i, file, file.release == last, partitions) for i, file in enumerate(ledgers)
    ]
    sent = runner.run(STAGE, readers)
    senders = [SendHistory(i, file, partitions) for i, file in enumerate(histories, len(ledgers))]
    keys = [one.keys for one in sent] + runner.run(STAGE, senders)
    askers = [
        SendRecords(
            i, config.sources[m.block.source].name, m.block.records, m.fingerprints, partitions
        )
        for i, m in enumerate(measured)
    ]
    before, now = (deliver(runner, STAGE, s, partitions) for s in (keys, runner.run(STAGE, askers)))
    recallers = [Recall(*own, len(measured), files) for own in zip(before, now, strict=True)]
    recalled = runner.run(STAGE, [task for task in recallers if task.before])

    facts = deliver(runner, STAGE, [one.facts for one in recalled], len(measured))
    absent = deliver(runner, STAGE, [one.absent for one in recalled], files)
    gatherers = [GatherPast(box, m.block.rows) for box, m in zip(facts, measured, strict=True)]
    counted = list(zip(ledgers, (one.kept for one in sent), absent, strict=False))
    finders = [task for release in earlier for task in _absent_from_ledgers(release, counted)]
    own = zip(histories, absent[len(ledgers) :], strict=True)
    finders += [AbsentFromHistory(file, box) for file, box in own if box]
    return Past(runner.run(STAGE, gatherers), runner.run(STAGE, finders))


def _absent_from_ledgers(
    earlier: ReleaseFolder, ledgers: list[tuple[StoredFile, list[int], Inbox]]
) -> list[Task[Absent]]:
    """A source's shards hold its kept records in the ledger's order, so counting finds them."""
    starts: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for place in {(shard.source, shard.split) for shard in earlier.shards}:
        own = [shard for shard in earlier.shards if (shard.source, shard.split) == place]
        firsts = accumulate((shard.documents for shard in own), initial=0)
        starts[place] = [(first, shard.text) for first, shard in zip(firsts, own, strict=False)]
    tasks: list[Task[Absent]] = []
    seen: Counter[tuple[str, str]] = Counter()
    for file, counts, box in (own for own in ledgers if own[0].release == earlier.path):
        source, names = file.name.removeprefix("ledger/").rpartition("-")[0], []
        for split, count in zip(SPLITS, counts, strict=True):
            first, shards = seen[source, split], starts.get((source, split), []) if box else []
            names += [name for start, name in shards if first <= start < first + count]
            seen[source, split] += count
        if box:
            texts = present([StoredFile.of(earlier, name) for name in names])
            tasks.append(AbsentFromLedger(file, texts, box))
    return tasks
