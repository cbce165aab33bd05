"""Starts Ray for one machine, reaching nothing outside it, or joins the cluster we run in."""

import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

# Text never enters Ray's object store, only task descriptions and results.
_OBJECT_STORE_BYTES = 512 << 20
_EMBEDDED_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}
# The API server asks cloud metadata addresses what machine this is. The other two only cost time.
_UNWANTED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")


@contextmanager
def ray_session(workers: int | None = None) -> Iterator[int]:
    """Yields the number of CPUs. A Ray that the caller has started is used and left running."""
    embedded = not os.environ.get("RAY_ADDRESS")
    with ExitStack() as stack:
        with patch.dict(os.environ, _EMBEDDED_ENVIRONMENT if embedded else {}):
            import ray
        if not ray.is_initialized():
            from ray._private import ray_constants

            # Under `uv run`, Ray would upload the working directory, data and all.
            stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
            if embedded:
                _start_embedded(stack, workers)
            else:
                ray.init(logging_level=logging.ERROR, log_to_driver=False)
            stack.callback(ray.shutdown)
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield max(1, int(ray.cluster_resources().get("CPU", 1)))


def _start_embedded(stack: ExitStack, workers: int | None) -> None:
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    stack.enter_context(patch.dict(os.environ, _EMBEDDED_ENVIRONMENT))
    # The caller may have imported Ray before us, and Ray reads its environment only once.
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    ray._raylet.Config.initialize("")
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
    for service in _UNWANTED_SERVICES:
        stack.enter_context(patch.object(Node, service, lambda *_, **__: None))
    # Socket paths must stay short, which TMPDIR on macOS is not.
    scratch = tempfile.mkdtemp(prefix="raycorpus-", dir=os.environ.get("RAY_TMPDIR", "/tmp"))
    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    ray.init(
        address="local",
        num_cpus=workers,
        num_gpus=0,
        object_store_memory=_OBJECT_STORE_BYTES,
        include_dashboard=False,
        logging_level=logging.ERROR,
        log_to_driver=False,
        _temp_dir=scratch,
    )
