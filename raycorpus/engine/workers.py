"""Maps one wave of tasks over Ray Data."""

import pickle
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from raycorpus.config.cluster import StageResources
from raycorpus.engine.admission import Admission, admission_for
from raycorpus.engine.session import ray_session
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.engine.task import Task, result_codec
from raycorpus.errors import UserError

# A Ray Data task costs about 20 ms, so our tasks travel together.
_TINY_UNIT, _SMALL_UNIT, _LARGEST_UNIT = 256 << 10, 12 << 20, 192 << 20  # in bytes read
_LEAST_WEIGHT = 4 << 10
# Ray Data's default has no limit, so an input that crashes its worker would do so for ever.
_RETRIES = 8
_RESUME = "Fix that and build again; finished work is kept."


class Done(NamedTuple):
    key: str
    result: bytes
    cpu_seconds: float


class Failed(NamedTuple):
    key: str
    error: Exception


@dataclass
class Workers:
    store: Store
    cpus: int
    limit: int | None  # on tasks at a time
    admission: Admission | None  # None when Ray is this process's own

    def map(self, tasks: dict[str, Task[Any]], wanted: StageResources) -> Iterator[Done | Failed]:
        """Each task's outcome, as it arrives."""
        import ray.data

        units = _pack(tasks, self.limit or self.cpus)
        setting = pickle.dumps((self.store, self.admission))
        items = [
            {"setting": setting, "first": next(iter(u)), "unit": pickle.dumps(u)} for u in units
        ]
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        dataset.context.enable_progress_bars = False
        # One huge input, or a wait for new nodes, can outlast the default of 30 minutes.
        dataset.context.execution_no_progress_timeout_s = -1
        # One machine's own cores already hold it to `limit`, and then units can wait in line.
        limit = None if self.admission is None and self.limit == self.cpus else self.limit
        at_once = min(filter(None, (wanted.concurrency, limit, len(units))))
        with warnings.catch_warnings():
            # Ray 2.61 has no other way to pass `max_retries`.
            warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
            mapped = dataset.map_batches(
                _run_units,
                batch_size=None,
                batch_format="pyarrow",
                compute=ray.data.TaskPoolStrategy(size=at_once),
                max_retries=_RETRIES,
                **self._reservation(wanted),
            )
        pending = dict.fromkeys(key for unit in units for key in unit)
        batches = mapped.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        try:
            with closing(iter(batches)) as arriving:
                for batch in arriving:
                    for outcome in map(pickle.loads, batch["outcome"].to_pylist()):
                        pending.pop(outcome.key, None)
                        yield outcome
        except ray.exceptions.RayError as error:
            # Units start in order, so the oldest unfinished one is the one that kept failing.
            yield Failed(next(iter(pending or tasks)), _explain(error))
        if self.admission:
            self.admission = replace(self.admission, first_wave=False)

    def _reservation(self, wanted: StageResources) -> dict[str, float]:
        """A cluster may grow to meet a request. One machine cannot, so it gives all that it has."""
        import ray

        asked = {"num_cpus": wanted.cpus}
        if wanted.memory_gb:
            asked["memory"] = int(wanted.memory_gb * 1e9)
        if self.admission is None:
            asked["num_cpus"] = min(wanted.cpus, self.cpus)
            if wanted.memory_gb:
                asked["memory"] = min(asked["memory"], int(ray.cluster_resources()["memory"]))
        return asked


@contextmanager
def join_workers(store: Store, limit: int | None) -> Iterator[Workers]:
    with ray_session(limit) as cpus, ExitStack() as stack:
        import ray

        node = ray._private.worker._global_node
        is_our_own = node is not None and node.is_head()
        admission = None if is_our_own else stack.enter_context(admission_for(store))
        yield Workers(store, cpus, limit, admission)


def _explain(error: Exception) -> UserError:
    import ray

    if isinstance(error, ray.exceptions.WorkerCrashedError | ray.exceptions.OutOfMemoryError):
        return UserError(
            "the worker died each time that it tried, most often for lack of memory. Give the "
            "stage more with `resources: {STAGE: {memory_gb: N}}`, or use fewer --workers."
        )
    return UserError(f"Ray could not run it: {str(error).strip()}\n{_RESUME}")


def _pack(tasks: dict[str, Task[Any]], cpus: int) -> list[dict[str, Task[Any]]]:
    """Joins tasks into units of work that shrink towards the end, so that none finishes alone."""
    together: dict[object, dict[str, Task[Any]]] = {}
    for key, task in tasks.items():
        together.setdefault(task.shares() or key, {})[key] = task
    weighed = [
        (max(_LEAST_WEIGHT, *(t.weight() for t in g.values())), g) for g in together.values()
    ]
    units: list[dict[str, Task[Any]]] = []
    remaining, room = sum(weight for weight, _ in weighed), 0
    least = min(max(remaining // cpus, _TINY_UNIT), _SMALL_UNIT)
    for weight, group in sorted(weighed, key=lambda pair: -pair[0]):
        if room <= weight // 2:
            units.append({})
            room = min(max(remaining // (2 * cpus), least), _LARGEST_UNIT)
        units[-1] |= group
        remaining, room = remaining - weight, room - weight
    return units


def _run_units(batch: pa.Table) -> pa.Table:
    """Runs on a worker. Errors return as values, so that Ray neither retries nor prints them."""
    outcomes = [outcome for row in batch.to_pylist() for outcome in _run_unit(**row)]
    return pa.table({"outcome": [pickle.dumps(outcome) for outcome in outcomes]})


def _run_unit(setting: bytes, first: str, unit: bytes) -> Iterator[Done | Failed]:
    store, admission = pickle.loads(setting)
    key, about = first, ""
    try:
        if admission:
            admission.check()  # before the tasks are unpickled, which other code may fail at
        tasks: dict[str, Task[Any]] = pickle.loads(unit)
        for key, task in tasks.items():
            about, started = task.about, time.process_time()
            result = result_codec(type(task)).dump_json(task.run(store))
            if task.cached:
                store.commit(key, result)
            yield Done(key, result, time.process_time() - started)
    except DamagedBlobError as error:
        yield Failed(key, error)
    except (UserError, OSError) as error:
        message = str(error) if isinstance(error, UserError) else f"{error}. {_RESUME}"
        yield Failed(key, UserError((admission and admission.unseen_input(about)) or message))
    except Exception:
        yield Failed(key, RuntimeError(traceback.format_exc()))
