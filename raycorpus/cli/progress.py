"""Progress on stderr: a bar for each stage on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from raycorpus.cli.output import complain

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    from rich import progress
    from rich.console import Console

    columns = ("{task.description:8}", progress.BarColumn(), progress.MofNCompleteColumn(), "tasks")
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bars:
        rows: dict[str, progress.TaskID] = {}

        def update(stage: str, done: int, total: int) -> None:
            if stage not in rows:
                rows[stage] = bars.add_task(stage)
            bars.update(rows[stage], completed=done, total=total)

        yield update


def _plain_lines() -> Callable[[str, int, int], None]:
    started = time.monotonic()
    shown: dict[str, float] = {}

    def update(stage: str, done: int, total: int) -> None:
        elapsed = time.monotonic() - started
        if stage not in shown or elapsed - shown[stage] >= _SECONDS_BETWEEN_LINES:
            shown[stage] = elapsed
            complain(f"[{elapsed:6.1f}s] {stage}: {done} of {total} tasks")

    return update
