"""Gives a build its Ray: the caller's own, the cluster that RAY_ADDRESS names, or a private one."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from raycorpus.engine import embedded


@contextmanager
def ray_session(workers: int | None = None) -> Iterator[int]:
    """Yields the number of CPUs. A Ray that the caller has started is used and left running."""
    on_cluster = bool(os.environ.get("RAY_ADDRESS"))
    with ExitStack() as stack:
        with patch.dict(os.environ, {} if on_cluster else embedded.ENVIRONMENT):
            import ray
        if not ray.is_initialized():
            from ray._private import ray_constants

            # Under `uv run`, Ray would upload the working directory, data and all.
            stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
            if on_cluster:
                ray.init(logging_level=logging.ERROR, log_to_driver=False)
                stack.callback(ray.shutdown)
            else:
                embedded.start(stack, workers)
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield max(1, int(ray.cluster_resources().get("CPU", 1)))
