"""Runs waves of tasks: reuses what is committed, and hands the rest to the workers."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from raycorpus import files
from raycorpus.config.cluster import StageResources
from raycorpus.engine.lease import lease
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.engine.task import Task, blobs_in, result_codec
from raycorpus.engine.units import Done, Failed
from raycorpus.engine.workers import Workers, join_workers
from raycorpus.errors import UserError

R = TypeVar("R")

_FILES_PER_AUDIT = 64
_INPUTS_NAMED = 3

Progress = Callable[[str, int, int], None]  # the stage, its tasks done, and its tasks so far


@dataclass
class StageCost:
    computed: int = 0
    reused: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    bytes_written: int = 0


class WorkPendingError(Exception):
    """A dry run met tasks that are not cached."""

    def __init__(self, stage: str, tasks: list[Task[Any]]) -> None:
        super().__init__(stage)
        self.stage, self.tasks = stage, tasks


@dataclass
class Runner:
    store: Store
    workers: int | None = None
    progress: Progress | None = None
    dry_run: bool = False
    resources: Mapping[Any, StageResources] = field(default_factory=dict)
    costs: dict[str, StageCost] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)  # every cached task that this build used
    modules: dict[str, set[str]] = field(default_factory=dict)  # the code that each stage ran
    notes: dict[str, Any] = field(default_factory=dict)  # JSON that stages leave for release.json
    _finished: dict[str, int] = field(default_factory=dict)  # tasks in each stage's earlier waves
    _computed: set[str] = field(default_factory=set)
    _makers: dict[str, set[str]] = field(default_factory=dict)
    _about: dict[str, str] = field(default_factory=dict)  # the input of each task that names one
    _damaged: set[str] = field(default_factory=set)
    _repairs: int = 0
    cpus: int = 0  # the most that Ray has had
    _pool: Workers | None = None
    _cleanup: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        self._lease = "" if self.dry_run else self._cleanup.enter_context(lease(self.store.root))

    def close(self) -> None:
        self._cleanup.close()

    def run(self, stage: str, tasks: Sequence[Task[R]]) -> list[R]:
        """The tasks' results, in order. Ray starts only if one of them is missing."""
        started = time.monotonic()
        cost = self.costs.setdefault(stage, StageCost())
        keys = [task.key() for task in tasks]
        distinct = dict(zip(keys, tasks, strict=True))
        cached = [key for key, task in distinct.items() if task.cached]
        markers = files.overlapped(self.store.root, self.store.committed, cached)
        stored = {key: data for key, data in zip(cached, markers, strict=True) if data is not None}
        missing = {key: task for key, task in distinct.items() if key not in stored}
        cost.reused += len(stored.keys() - self.keys - self._computed)
        if missing and self.dry_run:
            raise WorkPendingError(stage, list(missing.values()))
        self._report(stage, len(stored), len(distinct))
        for key, data, cpu_seconds in self._compute(stage, missing):
            stored[key] = data
            self._computed.add(key)
            cost.computed += 1
            cost.cpu_seconds += cpu_seconds
            self._report(stage, len(stored), len(distinct))
        results = {k: result_codec(type(t)).validate_json(stored[k]) for k, t in distinct.items()}
        for key, result in results.items():
            if about := distinct[key].about:
                self._about[key] = about
            for blob in blobs_in(result):
                self._makers.setdefault(blob.file, set()).add(key)
                cost.bytes_written += blob.size if key in missing else 0
        self.keys.update(cached)
        self.modules.setdefault(stage, set()).update(type(task).__module__ for task in tasks)
        self._finished[stage] = self._finished.get(stage, 0) + len(distinct)
        cost.seconds += time.monotonic() - started
        return [results[key] for key in keys]

    def discard_damaged(self) -> None:
        """Withdraws the marker of each task whose output is missing or altered.

        The first time, that is the one file that a task met. If there are more, the workers check
        every file that the build has used, which costs a read of them all.
        """
        damaged, known = self._damaged, sorted(self._makers)
        if self._repairs or not damaged:
            bundles = (
                known[i : i + _FILES_PER_AUDIT] for i in range(0, len(known), _FILES_PER_AUDIT)
            )
            audits: dict[str, Task[Any]] = {bundle[0]: Audit(bundle) for bundle in bundles}
            for done in self._compute("repair", audits):
                damaged.update(result_codec(Audit).validate_json(done.result))
        markers = [self.store.marker_url(k) for file in damaged for k in self._makers.get(file, ())]
        files.overlapped(self.store.root, files.remove, markers)
        self._repairs += 1
        self._damaged = set()
        self._finished.clear()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.progress and total:
            earlier = self._finished.get(stage, 0)
            self.progress(stage, earlier + done, earlier + total)

    def _compute(self, stage: str, tasks: dict[str, Task[Any]]) -> Iterator[Done]:
        if not tasks:
            return
        if self._pool is None:
            joined = join_workers(self.store, self._lease, self.workers)
            self._pool = self._cleanup.enter_context(joined)
        for outcome in self._pool.map(tasks, self.resources.get(stage, StageResources())):
            if isinstance(outcome, Failed):
                raise self._error(stage, tasks.get(outcome.key), outcome.error)
            yield outcome
        self.cpus = max(self.cpus, self._pool.cpus)

    def _error(self, stage: str, task: Task[Any] | None, error: Exception) -> Exception:
        """`error`, with the stage and the inputs that it is about."""
        if isinstance(error, DamagedBlobError):
            self._damaged.add(error.args[0])
            return error
        makers = (key for blob in blobs_in(task) for key in self._makers.get(blob.file, ()))
        names = {task.about} if task and task.about else {self._about.get(k) for k in makers}
        inputs = sorted(name for name in names if name and name not in str(error))
        more = f" and {len(inputs) - _INPUTS_NAMED} more" if len(inputs) > _INPUTS_NAMED else ""
        where = f"Stage {stage}" + (
            f", on {', '.join(inputs[:_INPUTS_NAMED])}{more}" if inputs else ""
        )
        if isinstance(error, UserError):
            return UserError(f"{where}: {error}")
        return RuntimeError(f"{where} failed:\n{error}")


@dataclass(frozen=True)
class Audit(Task[list[str]]):
    """Which of these cached files are missing or altered."""

    cached = False
    names: list[str]

    def weight(self) -> int:
        return len(self.names) << 20

    def run(self, store: Store) -> list[str]:
        return [name for name in self.names if not store.is_intact(name)]
