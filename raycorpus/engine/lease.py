"""The file that a running build keeps in `cache/running/`.

It tells `gc` since when a build has been running, and a worker that can read it has shown that it
sees the driver's workspace.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import orjson

from raycorpus import files
from raycorpus.errors import UserError

_RENEW_SECONDS = 20
_EXPIRY_SECONDS = 120  # a killed build's lease stops counting after this


@contextmanager
def lease(cache: str) -> Iterator[str]:
    """Yields the file's URL."""
    url, started, done = f"{cache}/running/{uuid.uuid4().hex}", time.time(), threading.Event()

    def renew() -> None:
        files.write(url, orjson.dumps({"started": started, "seen": time.time()}))

    def keep_renewing() -> None:
        while not done.wait(_RENEW_SECONDS):
            with suppress(OSError):  # the build itself reports storage that stays broken
                renew()

    try:
        renew()
    except OSError as error:
        if files.is_remote(cache):
            raise
        raise UserError(
            f"Cannot write to {cache}: {error.strerror}. Name another folder in `workspace`."
        ) from None
    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield url
    finally:
        done.set()
        thread.join()
        with suppress(OSError):
            files.remove(url)


def running_since(cache: str) -> float | None:
    """When the oldest running build started, if one is running. Expired leases are cleared."""
    starts = []
    for name in files.names_in(f"{cache}/running"):
        url = f"{cache}/running/{name}"
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            held = orjson.loads(files.read(url))
            if time.time() - held["seen"] < _EXPIRY_SECONDS:
                starts.append(float(held["started"]))
            else:
                files.remove(url)
    return min(starts, default=None)
