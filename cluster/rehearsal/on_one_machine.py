"""Trials of `raycorpus build` with its own Ray. Each returns what happened, or raises."""

import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.processes import Process, Usage, measure
from cluster.rehearsal.bench import BUCKET, Bench, expect
from cluster.rehearsal.nodes import JOB_SECONDS

_DRIVER_KILLS = 20
_PROMPT_SECONDS = 10


def _committed(workspace: Path) -> int:
    return len(list(workspace.glob("cache/tasks/*/[!.]*")))


def _interrupt(
    bench: Bench, workspace: Path, is_due: Callable[[], bool], send: Callable[[int], None]
) -> tuple[Usage, float]:
    """Builds until `is_due`. Also returns how long the driver then took to end."""
    sent: list[float] = []

    def watch(driver: int, _: list[Process]) -> None:
        if not sent and is_due():
            sent.append(time.monotonic())
            send(driver)

    started = time.monotonic()
    # Its own process group, as a shell would give it; and the progress lines go to stdout.
    command = ["setsid", "sh", "-c", 'exec "$@" 2>&1', "sh", *bench.local_build(workspace)]
    usage = measure(command, check=False, watch=watch)
    return usage, (started + usage.seconds - sent[0] if sent else 0)


def driver_killed(bench: Bench) -> str:
    """Each run is killed a random number of tasks further on, or else while it publishes."""
    dice, kills, publishing = random.Random(0), 0, 0
    for builds in count(1):
        workspace = bench.folder / f"killed-{builds}"
        while kills < _DRIVER_KILLS:
            goal = _committed(workspace) + dice.randint(1, bench.tasks // 4)
            earlier = set(workspace.glob("releases/.unfinished-*"))

            def is_due(
                workspace: Path = workspace, goal: int = goal, earlier: set[Path] = earlier
            ) -> bool:
                attempts = set(workspace.glob("releases/.unfinished-*")) - earlier
                return _committed(workspace) >= goal or (bool(attempts) and dice.random() < 0.2)

            usage, _ = _interrupt(bench, workspace, is_due, lambda p: os.kill(p, signal.SIGKILL))
            if usage.returncode != -signal.SIGKILL:
                expect(usage.returncode == 0, usage.stdout)
                break
            kills += 1
            if any(workspace.glob("releases/.unfinished-*")):
                publishing += 1
                break
        bench.run(*bench.local_build(workspace))
        bench.check(workspace)
        left = list(workspace.glob("releases/.unfinished-*/release"))
        expect(not left, f"A killed build was not cleared: {left}")
        if kills == _DRIVER_KILLS:
            break
    return f"{kills} kills over {builds} builds, {publishing} of them while publishing"


def ctrl_c(bench: Bench) -> str:
    workspace = bench.folder / "interrupted"
    usage, seconds = _interrupt(
        bench,
        workspace,
        lambda: _committed(workspace) > bench.tasks // 5,
        lambda driver: os.killpg(driver, signal.SIGINT),
    )
    expect(usage.returncode and "Traceback" not in usage.stdout, usage.stdout)
    expect(not usage.left_running, f"Left running: {usage.left_running}")
    expect(seconds < _PROMPT_SECONDS, f"It took {seconds:.1f} s to stop.")
    bench.run(*bench.local_build(workspace))
    bench.check(workspace)
    return f"stopped in {seconds:.1f} s and left no process"


def full_disk(bench: Bench) -> str:
    disk = bench.folder / "small-disk"
    disk.mkdir()
    bench.run("mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", str(disk))
    try:
        ended = subprocess.run(bench.local_build(disk), capture_output=True, text=True)
        message = ended.stderr.strip().splitlines()[-1]
        expect("No space left" in message and "Traceback" not in ended.stderr, ended.stderr)
        bench.run("mount", "-o", "remount,size=256m", str(disk))
        bench.run(*bench.local_build(disk))
        bench.check(disk)
    finally:
        bench.run("umount", "--lazy", str(disk))
    return message


def out_of_memory(bench: Bench) -> str:
    """With its threshold this low, Ray's memory monitor kills every worker."""
    workspace = bench.folder / "starved"
    starved = ["env", "RAY_memory_usage_threshold=0.001", *bench.local_build(workspace)]
    ended = subprocess.run(starved, capture_output=True, text=True, timeout=JOB_SECONDS)
    expect("1 at a time" in ended.stderr and "lack of memory" in ended.stderr, ended.stderr)
    expect("Traceback" not in ended.stderr, ended.stderr)
    bench.run(*bench.local_build(workspace))
    bench.check(workspace)
    return ended.stderr.strip().splitlines()[-1]


def two_builds(bench: Bench) -> str:
    for workspace in (bench.folder / "shared", f"{BUCKET}/shared"):
        command = [*bench.local_build(workspace), "--json"]
        with ThreadPoolExecutor(2) as pool:
            builds = [pool.submit(bench.run, *command) for _ in range(2)]
        is_new = sorted(json.loads(build.result())["new"] for build in builds)
        expect(is_new == [False, True], f"Whether each made a new release: {is_new}.")
        bench.check(workspace)
    return "on a disk and on S3, one published and the other found its release"
