"""The CPU time of this process, with that of helper processes that are still running.

The operating system adds a child's time only once it has ended, so a helper reports its own.
"""

import time

_helpers_seconds = 0.0


def add_helper_time(seconds: float) -> None:
    global _helpers_seconds
    _helpers_seconds += seconds


def cpu_seconds() -> float:
    return time.process_time() + _helpers_seconds
