"""Gives a build its Ray: the caller's own, the cluster that RAY_ADDRESS names, or a private one."""

import logging
import os
import socket
import sys
import textwrap
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from raycorpus.engine import embedded
from raycorpus.errors import UserError

_CONNECT_SECONDS = 10
# Without this, a task that Ray kills for its memory is tried for ever, whatever `max_retries` says.
_BOUNDED_RETRIES = {"RAY_task_oom_retries": "3"}
_ELSEWHERE = "To build on this machine, unset RAY_ADDRESS. On a cluster, use `ray job submit`."
_changed = threading.Condition()
_users: list[int] = []  # for each session in this process, the CPUs of the Ray that they share


@contextmanager
def ray_session(workers: int | None = None) -> Iterator[int]:
    """Yields the number of CPUs. A Ray that the caller has started is used and left running.

    Threads share one Ray. Its processes end with the thread that started them, so that one waits.
    """
    started = ExitStack()
    with _changed:
        is_first = not _users
        _users.append(started.enter_context(_open(workers)) if is_first else _users[0])
    try:
        yield _users[0]
    finally:
        with _changed, started:
            _users.pop()
            _changed.notify_all()
            _changed.wait_for(lambda: not (is_first and _users))


@contextmanager
def _open(workers: int | None) -> Iterator[int]:
    address = os.environ.get("RAY_ADDRESS") or "local"
    with ExitStack() as stack:
        with patch.dict(os.environ, embedded.ENVIRONMENT if address == "local" else {}):
            import ray
        is_callers = ray.is_initialized()
        if not is_callers:
            options = _safer_defaults(stack)
            if address == "local":
                embedded.start(stack, workers, options)
            else:
                _connect(stack, address, options)
        import ray.data

        logger = logging.getLogger("ray.data")
        if is_callers:
            stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        yield max(1, int(ray.cluster_resources().get("CPU", 1)))


def _safer_defaults(stack: ExitStack) -> dict[str, Any]:
    """Changes them until `stack` closes. Returns those that are options of `ray.init`."""
    from ray._private import ray_constants, worker
    from ray.job_config import JobConfig

    # Under `uv run`, Ray would upload the working directory, data and all.
    stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
    stack.enter_context(patch.object(worker, "print_to_stdstream", _log_briefly))
    stack.callback(embedded.reread_environment)
    stack.enter_context(patch.dict(os.environ, _BOUNDED_RETRIES | dict(os.environ)))
    embedded.reread_environment()
    job = JobConfig()
    job._py_driver_sys_path = _OnDriversPath()
    return {"job_config": job, "logging_level": logging.ERROR, "log_to_driver": False}


def _log_briefly(report: dict[str, Any], **_: object) -> None:
    """Ray tells of each lost worker or node at length and on stdout, where it spoils `--json`."""
    logging.getLogger("raycorpus").warning("Ray: %s", textwrap.shorten(report["lines"][0], 160))


class _OnDriversPath(list[str]):
    """The folders that Ray puts first on a worker's import path.

    It adds the current one even if the driver does not import from there. A stray `tokenizers.py`
    or another checkout of raycorpus would then run in the workers, under the driver's cache keys.
    """

    def extend(self, folders: Iterable[str]) -> None:
        own = set(map(os.path.abspath, sys.path))
        super().extend(folder for folder in folders if folder in own)


def _connect(stack: ExitStack, address: str, options: dict[str, Any]) -> None:
    import ray
    from ray._common.network_utils import parse_address
    from ray._private.services import canonicalize_bootstrap_address

    if "://" in address:
        raise UserError(
            "RAY_ADDRESS names a dashboard or a Ray Client server, and a build can join only "
            f"`auto` or the head's HOST:PORT, from a node. {_ELSEWHERE}"
        )
    stack.callback(ray.shutdown)
    try:
        # Ray itself would keep trying a dead address for minutes.
        head = parse_address(canonicalize_bootstrap_address(address))
        socket.create_connection(head, _CONNECT_SECONDS).close()
        ray.init(address, **options)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error.__cause__ or error).strip().rstrip(".")
        raise UserError(f"Cannot join RAY_ADDRESS={address}: {cause}. {_ELSEWHERE}") from None
