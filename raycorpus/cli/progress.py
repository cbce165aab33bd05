"""Progress on stderr: a bar for each stage on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from raycorpus.cli.output import complain

_SECONDS_BETWEEN_LINES = 10


Update = Callable[[str, int, int], None]


@contextmanager
def show_progress() -> Iterator[Update]:
    with _display() as display:
        is_working = False

        def update(stage: str, done: int, total: int) -> None:
            nonlocal is_working
            if done < total and not is_working:
                is_working = True
                if not _has_compiled():
                    complain("The first build on a machine compiles its kernels: allow a minute.")
            display(stage, done, total)

        yield update


def _has_compiled() -> bool:
    """Judged by the kernels that clean text, which every first build runs."""
    from raycorpus.kernels import compiled_folder
    from raycorpus.text import clean

    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    return any(compiled_folder(clean.__name__).rglob(f"*.{python}*.nbi"))


@contextmanager
def _display() -> Iterator[Update]:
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


def _plain_lines() -> Update:
    started = time.monotonic()
    shown: dict[str, float] = {}

    def update(stage: str, done: int, total: int) -> None:
        elapsed = time.monotonic() - started
        if stage not in shown or elapsed - shown[stage] >= _SECONDS_BETWEEN_LINES:
            shown[stage] = elapsed
            complain(f"[{elapsed:6.1f}s] {stage}: {done} of {total} tasks")

    return update
