"""Runs waves of tasks: reuses what is committed, and maps the rest over Ray Data."""

import pickle
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa

from raycorpus import files
from raycorpus.config.cluster import StageResources
from raycorpus.engine.session import ray_session
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.engine.task import Task, blobs_in, result_codec
from raycorpus.errors import UserError

R = TypeVar("R")

# A Ray Data task costs about 20 ms, so small tasks travel together.
_UNIT_BYTES = 12 << 20
_UNIT_TASKS = 64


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
    cpus: int = 0  # known once Ray has started
    _cleanup: ExitStack = field(default_factory=ExitStack)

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
            for blob in blobs_in(result):
                self._makers.setdefault(blob.file, set()).add(key)
                cost.bytes_written += blob.size if key in missing else 0
        self.keys.update(cached)
        self.modules.setdefault(stage, set()).update(type(task).__module__ for task in tasks)
        self._finished[stage] = self._finished.get(stage, 0) + len(distinct)
        cost.seconds += time.monotonic() - started
        return [results[key] for key in keys]

    def discard_damaged(self) -> None:
        """Withdraws the marker of every task whose output is missing or altered."""
        for file, keys in self._makers.items():
            if not self.store.is_intact(file):
                for key in keys:
                    files.remove(self.store.marker_url(key))
        self._makers.clear()
        self._finished.clear()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.progress and total:
            earlier = self._finished.get(stage, 0)
            self.progress(stage, earlier + done, earlier + total)

    def _compute(
        self, stage: str, tasks: dict[str, Task[Any]]
    ) -> Iterator[tuple[str, bytes, float]]:
        if not tasks:
            return
        if not self.cpus:
            self.cpus = self._cleanup.enter_context(ray_session(self.workers))
        import ray.data

        units = _pack(tasks, self.workers or self.cpus)
        items = [{"unit": pickle.dumps((stage, self.store, unit))} for unit in units]
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        dataset.context.enable_progress_bars = False
        wanted = self.resources.get(stage, StageResources())
        mapped = dataset.map_batches(
            _run_units,
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=wanted.concurrency or self.workers),
            num_cpus=wanted.cpus,
        )
        for batch in mapped.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for outcome in map(pickle.loads, batch["outcome"].to_pylist()):
                if isinstance(outcome, Exception):
                    raise outcome
                yield outcome


def _pack(tasks: dict[str, Task[Any]], cpus: int) -> list[dict[str, Task[Any]]]:
    """Joins neighbouring tasks into units of work, heaviest first so that none finishes alone."""
    weights = {key: task.weight() for key, task in tasks.items()}
    target = min(_UNIT_BYTES, sum(weights.values()) // (4 * cpus))
    units: list[dict[str, Task[Any]]] = [{}]
    weight, shared = 0, None
    for key, task in tasks.items():
        joined = shared is not None and task.shares() == shared
        if not joined and (weight > max(target, 1 << 18) or len(units[-1]) >= _UNIT_TASKS):
            units.append({})
            weight = 0
        units[-1][key] = task
        weight, shared = weight + weights[key], task.shares()
    return sorted(units, key=lambda unit: -sum(weights[key] for key in unit))


def _run_units(batch: pa.Table) -> pa.Table:
    """Runs on a worker. Errors return as values, so that Ray neither retries nor prints them."""
    outcomes: list[object] = []
    for stage, store, unit in map(pickle.loads, batch["unit"].to_pylist()):
        for key, task in unit.items():
            outcomes.append(_attempt(stage, store, key, task))
            if isinstance(outcomes[-1], Exception):
                break
    return pa.table({"outcome": [pickle.dumps(outcome) for outcome in outcomes]})


def _attempt(stage: str, store: Store, key: str, task: Task[Any]) -> object:
    where = f"Stage {stage}" + (f", on {task.about}" if task.about else "")
    started = time.process_time()
    try:
        result = result_codec(type(task)).dump_json(task.run(store))
        if task.cached:
            store.commit(key, result)
    except DamagedBlobError as error:
        return error
    except UserError as error:
        return UserError(f"Stage {stage}: {error}")
    except OSError as error:
        return UserError(f"{where}: {error}. Fix that and build again; finished work is kept.")
    except Exception:
        return RuntimeError(f"{where} failed:\n{traceback.format_exc()}")
    return key, result, time.process_time() - started
