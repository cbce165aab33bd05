"""A unit of work: the tasks that travel to a worker together, and how the worker runs them."""

import pickle
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from raycorpus.cpu_time import cpu_seconds
from raycorpus.engine.admission import Admission
from raycorpus.engine.store import DamagedBlobError, Store
from raycorpus.engine.task import Task, result_codec
from raycorpus.errors import UserError

# A Ray Data task costs about 20 ms, so our tasks travel together.
_TINY_UNIT, _SMALL_UNIT, _LARGEST_UNIT = 256 << 10, 12 << 20, 192 << 20  # in bytes read
_LEAST_WEIGHT = 4 << 10
RESUME = "Fix that and build again; finished work is kept."
MORE_MEMORY = (
    "Give the stage more with `resources: {STAGE: {memory_gb: N}}`, or use fewer --workers."
)


class Done(NamedTuple):
    key: str
    result: bytes
    cpu_seconds: float


class Failed(NamedTuple):
    key: str  # empty when no one task is to blame
    error: Exception


@dataclass(frozen=True)
class Wave:
    """What every unit of one wave is told."""

    name: str
    store: Store
    admission: Admission | None  # None when the workers are this machine's own
    store_answers: bool  # the workers' settings are known to reach it

    def suspect(self) -> str:
        """The task that was last begun again after a worker's death. Ray's errors name none."""
        from ray.experimental.internal_kv import _internal_kv_get

        return (_internal_kv_get(self.name) or b"").decode()

    def run(self, unit: bytes) -> Iterator[Done | Failed]:
        key, about = "", ""
        try:
            self._prepare_worker()  # before the tasks are unpickled, which other code may fail at
            tasks: dict[str, Task[Any]] = pickle.loads(unit)
            for key, task in tasks.items():
                about, started = task.about, cpu_seconds()
                yield Done(key, self._result(key, task), cpu_seconds() - started)
        except DamagedBlobError as error:
            yield Failed(key, error)
        except MemoryError:
            yield Failed(key, UserError(f"the worker ran out of memory. {MORE_MEMORY}"))
        except (UserError, OSError) as error:
            message = str(error) if isinstance(error, UserError) else f"{error}. {RESUME}"
            unseen = self.admission and self.admission.unseen_input(about)
            yield Failed(key, UserError(unseen or message))
        except Exception:
            yield Failed(key, RuntimeError(traceback.format_exc()))

    def _prepare_worker(self) -> None:
        if self.store_answers and self.store.root.startswith("s3://"):
            from raycorpus import s3

            s3.assume_server_exists()
        if self.admission:
            self.admission.check()

    def _result(self, key: str, task: Task[Any]) -> bytes:
        from ray._private.worker import global_worker
        from ray.experimental.internal_kv import _internal_kv_put

        if global_worker.core_worker.get_current_task_attempt_number():
            if (finished := self.store.committed(key)) is not None:
                return finished
            _internal_kv_put(self.name, key)
        result = result_codec(type(task)).dump_json(task.run(self.store))
        if task.cached:
            self.store.commit(key, result)
        return result


def run_units(batch: pa.Table) -> pa.Table:
    """Runs on a worker. Errors return as values, so that Ray neither retries nor prints them."""
    rows = batch.to_pylist()
    outcomes = [outcome for row in rows for outcome in pickle.loads(row["wave"]).run(row["unit"])]
    return pa.table({"outcome": [pickle.dumps(outcome) for outcome in outcomes]})


def pack(tasks: dict[str, Task[Any]], cpus: int) -> list[dict[str, Task[Any]]]:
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
