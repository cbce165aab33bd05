"""Maps one wave of tasks over Ray Data."""

import logging
import pickle
import uuid
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from raycorpus import files
from raycorpus.config.cluster import StageResources
from raycorpus.engine.admission import Admission, installed_versions
from raycorpus.engine.session import ray_session
from raycorpus.engine.store import Store
from raycorpus.engine.task import Task
from raycorpus.engine.units import MORE_MEMORY, RESUME, Done, Failed, Wave, pack, run_units
from raycorpus.errors import UserError

# Ray Data's default has no limit, so an input that crashes its worker would do so for ever.
_RETRIES = 8
_LOG = logging.getLogger("raycorpus")


@dataclass
class Workers:
    store: Store
    limit: int | None  # on tasks at a time
    admission: Admission | None  # None when Ray is this process's own
    has_run: bool = False

    @property
    def cpus(self) -> int:
        """Asked afresh, because a cluster grows and shrinks."""
        import ray

        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    def map(self, tasks: dict[str, Task[Any]], wanted: StageResources) -> Iterator[Done | Failed]:
        """Each task's outcome, as it arrives."""
        from ray.exceptions import OutOfMemoryError, RayError, WorkerCrashedError

        store_answers, self.has_run = self.has_run or not self.admission, True
        wave = Wave(uuid.uuid4().hex, self.store, self.admission, store_answers)
        pending = dict(tasks)
        at_once = min(filter(None, (wanted.concurrency, self.limit, len(tasks))))
        try:
            for outcome in self._stream(wave, tasks, wanted, at_once):
                pending.pop(outcome.key, None)
                yield outcome
        except (OutOfMemoryError, WorkerCrashedError) as error:
            fewer = min(at_once, self.cpus) // 2
            if isinstance(error, OutOfMemoryError) and fewer and pending:
                _LOG.warning(f"Memory ran out. Going on with {fewer} at a time.")
                yield from self.map(pending, wanted.model_copy(update={"concurrency": fewer}))
            else:
                cause = "the worker died each time that it tried, most often for lack of memory."
                yield Failed(wave.suspect(), UserError(f"{cause} {MORE_MEMORY}"))
        except RayError as error:
            yield Failed("", UserError(f"Ray could not run it: {str(error).strip()}\n{RESUME}"))

    def _stream(
        self, wave: Wave, tasks: dict[str, Task[Any]], wanted: StageResources, at_once: int
    ) -> Iterator[Done | Failed]:
        import ray.data

        units = pack(tasks, self.limit or self.cpus)
        items = [{"wave": pickle.dumps(wave), "unit": pickle.dumps(unit)} for unit in units]
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        dataset.context.enable_progress_bars = False
        # One huge input, or a wait for new nodes, can outlast the default of 30 minutes.
        dataset.context.execution_no_progress_timeout_s = -1
        with warnings.catch_warnings():
            # Ray 2.61 has no other way to pass `max_retries`.
            warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
            mapped = dataset.map_batches(
                run_units,
                batch_size=None,
                batch_format="pyarrow",
                compute=ray.data.TaskPoolStrategy(size=min(at_once, len(units))),
                max_retries=_RETRIES,
                **self._reservation(wanted),
            )
        batches = mapped.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        with closing(iter(batches)) as arriving:
            for batch in arriving:
                yield from map(pickle.loads, batch["outcome"].to_pylist())

    def _reservation(self, wanted: StageResources) -> dict[str, float | None]:
        """A cluster may grow to meet a request. One machine cannot, so it gives all that it has."""
        import ray

        cpus, memory = wanted.cpus, int((wanted.memory_gb or 0) * 1e9)
        resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [(node.get("CPU", 0), int(node.get("memory", 0))) for node in resources]
        if self.admission is None:
            cpus, memory = min(cpus, nodes[0][0]), min(memory, nodes[0][1])
        elif not any(cpus <= node[0] and memory <= node[1] for node in nodes):
            _LOG.warning(
                f"Waiting for a node with cpus: {cpus:g} and memory_gb: {memory / 1e9:g}. "
                "Unless the cluster adds one, stop the build and lower `resources`."
            )
        return {"num_cpus": cpus, "memory": memory or None}


@contextmanager
def join_workers(store: Store, lease: str, limit: int | None) -> Iterator[Workers]:
    with ray_session(limit) as cpus:
        import ray

        node = ray._private.worker._global_node
        if node is not None and node.is_head():
            # Where the cores themselves are the limit, units may wait in line for them.
            yield Workers(store, limit if limit and limit < cpus else None, None)
        else:
            admission = Admission(files.parent(store.root), lease, installed_versions())
            yield Workers(store, limit, admission)
