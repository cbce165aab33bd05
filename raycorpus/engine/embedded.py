"""Ray for one machine: on loopback, behind a token, and reaching nothing outside.

Ray has no public switch for some of this, so this module touches its private start-up code. That
is why the Ray version is bounded, and why a test watches the sockets of a real build.
"""

import os
import secrets
import shutil
import sys
import tempfile
import uuid
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

# Text never enters Ray's object store, only task descriptions and results.
_OBJECT_STORE_BYTES = 512 << 20
ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    # Each task allocates much what the last one freed. Keeping that saves the page faults.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MIMALLOC_PURGE_DELAY": "10000",  # Arrow's allocator, in milliseconds
}
# The API server asks cloud metadata addresses what machine this is. The other two only cost time.
_UNWANTED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")
_DASHBOARD_FEEDS = (
    "register_dataset_to_stats_actor",
    "update_execution_metrics",
    "update_iteration_metrics",
)
# A socket's path holds 103 bytes on macOS, and our folder and Ray's own take up to 83 of them.
_LONGEST_SCRATCH_ROOT = 20


def start(stack: ExitStack, workers: int | None, options: dict[str, Any]) -> None:
    """Starts Ray, with these `options` of `ray.init`. Closing `stack` stops it."""
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    same_imports = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    stack.enter_context(patch.dict(os.environ, ENVIRONMENT | same_imports))
    # The caller may have imported Ray before us.
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    reread_environment()
    for service in _UNWANTED_SERVICES:
        stack.enter_context(patch.object(Node, service, _nothing))
    # With the `default` extra installed, the node's agent would load a dashboard's modules.
    stack.enter_context(patch("ray._private.utils.get_dashboard_dependency_error", ImportError))
    scratch = _scratch_folder(stack)
    stack.callback(ray.shutdown)
    ray.init(
        address="local",
        num_cpus=min(workers or _cores(), _cores()),
        num_gpus=0,
        object_store_memory=_OBJECT_STORE_BYTES,
        include_dashboard=False,
        _temp_dir=scratch,
        # Workers load Ray Data while the driver does.
        _system_config={"preload_python_modules": ["raycorpus.engine.preload", "ray.data"]},
        **options,
    )
    _without_cluster_actors(stack, ray.cluster_resources())


def reread_environment() -> None:
    """Ray reads its settings only once, on import."""
    import ray

    ray._raylet.Config.initialize("")
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def _cores() -> int:
    """Ray heeds a container's quota, but not `taskset` or Slurm, and makes 0 of half a core."""
    from ray._private.utils import get_num_cpus

    cores = int(get_num_cpus(override_docker_cpu_warning=True))
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(1, cores)


def _scratch_folder(stack: ExitStack) -> str:
    """For Ray's logs and sockets. Where its path is too long for those, a link to it."""

    def new_folder(root: str) -> str:
        os.makedirs(root, exist_ok=True)
        folder = tempfile.mkdtemp(prefix="raycorpus-", dir=root)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    root = os.path.abspath(os.environ.get("RAY_TMPDIR") or "/tmp")
    folder = new_folder(root)
    if len(os.fsencode(root)) <= _LONGEST_SCRATCH_ROOT:
        return folder
    link = f"{new_folder('/tmp')}/ray"
    os.symlink(folder, link)
    return link


def _without_cluster_actors(stack: ExitStack, resources: dict[str, float]) -> None:
    """Ray Data starts one process to feed a dashboard and one to ask for nodes. Here is neither."""
    from ray.data import ExecutionResources
    from ray.data._internal.execution import streaming_executor
    from ray.data._internal.stats import _StatsManager

    class OneMachine:
        try_trigger_scaling = on_executor_shutdown = _nothing

        def get_total_resources(self) -> Any:
            # Ray Data looks for finished tasks only every 0.1 s. Told of twice the cores, it keeps
            # a task waiting for each, which Ray starts as soon as the core is free.
            return ExecutionResources.from_resource_dict(resources | {"CPU": 2 * resources["CPU"]})

    replacements = [
        (streaming_executor, "create_cluster_autoscaler", lambda *_, **__: OneMachine()),
        (_StatsManager, "gen_dataset_id_from_stats_actor", lambda: uuid.uuid4().hex),
        *((_StatsManager, feed, _nothing) for feed in _DASHBOARD_FEEDS),
    ]
    for owner, name, replacement in replacements:
        stack.enter_context(patch.object(owner, name, replacement))


def _nothing(*_: object, **__: object) -> None:
    pass
