"""Runs independent series of waves in step, since each wave has a cost and leaves cores idle."""

from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any, TypeVar

from raycorpus.engine.runner import Runner
from raycorpus.engine.task import Task

R = TypeVar("R")
# Yields each wave's tasks, is sent their results, and returns what it has made of them.
Waves = Generator[Sequence[Task[Any]], Any, R]


def together(runner: Runner, stage: str, *series: Waves[Any]) -> list[Any]:
    """What each series returns."""
    returned: list[Any] = [None] * len(series)
    results: dict[int, list[Any] | None] = dict.fromkeys(range(len(series)))
    while results:
        waves = {}
        for number, own in results.items():
            try:
                waves[number] = series[number].send(own)
            except StopIteration as stop:
                returned[number] = stop.value
        done = iter(runner.run(stage, [task for wave in waves.values() for task in wave]))
        results = {number: list(islice(done, len(wave))) for number, wave in waves.items()}
    return returned
