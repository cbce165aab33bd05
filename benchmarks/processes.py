"""Runs a command, and measures every process that it starts. Linux only.

`time` misses Ray's workers: they outlive their parent, or nobody waits for them. Here orphans are
adopted and waited for, which gives the kernel's own count of their CPU. A process whose parent
discards that count is read from /proc instead, which loses at most its last 0.1 s.

    python -m benchmarks.processes COMMAND [ARGUMENT...]
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

_SECONDS_BETWEEN_SAMPLES = 0.1
_SECONDS_FOR_STRAGGLERS = 5
_PR_SET_CHILD_SUBREAPER = 36
_TICKS = os.sysconf("SC_CLK_TCK")


@dataclass
class Process:
    pid: int
    name: str = ""
    cpu_seconds: float = 0.0
    peak_rss: int = 0  # bytes


@dataclass(frozen=True)
class Usage:
    returncode: int
    stdout: str
    seconds: float  # until the command itself ended
    cpu_seconds: float  # user and system, of all processes
    driver_peak_rss: int  # bytes, of the command's own process
    peak_rss: int  # bytes, of the largest process
    processes: list[Process]
    left_running: list[str]  # still there 5 s after the command ended, and then killed


@dataclass(frozen=True)
class _Stat:
    parent: int
    cpu_seconds: float
    waited_cpu_seconds: float
    discards_children: bool


def _stats() -> dict[int, _Stat]:
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()  # proc_pid_stat(5), from `state` on
            own, waited = (sum(map(int, fields[at : at + 2])) / _TICKS for at in (11, 13))
            ignores = bool(int(fields[30]) >> (signal.SIGCHLD - 1) & 1)
            found[int(pid)] = _Stat(int(fields[1]), own, waited, ignores)
    return found


class _Family:
    """The processes that descend from this one, but for those that were there before."""

    def __init__(self) -> None:
        self.processes: dict[int, Process] = {}
        self.uncounted: dict[int, float] = {}  # CPU that no `wait` will report
        self.waited = 0.0
        self._strangers = set(_stats())

    def sample(self) -> list[int]:
        """Updates the figures, and returns the family's processes that still exist."""
        stats, members = _stats(), [os.getpid()]
        for member in members:
            members += [p for p, s in stats.items() if s.parent == member and self._is_new(p)]
        for pid in members[1:]:
            stat, process = stats[pid], self.processes.setdefault(pid, Process(pid))
            if stats[stat.parent].discards_children:
                self.uncounted[pid] = stat.cpu_seconds + stat.waited_cpu_seconds
            if stat.cpu_seconds != process.cpu_seconds or not process.name:
                process.cpu_seconds = stat.cpu_seconds
                _read_memory_and_name(process)
        return members[1:]

    def reap(self, pid: int) -> int | None:
        """The exit code, if `pid` is a child of this process that has ended."""
        with suppress(ChildProcessError):
            ended, status, used = os.wait4(pid, os.WNOHANG)
            if ended:
                self.waited += used.ru_utime + used.ru_stime
                self.uncounted.pop(pid, None)
                return os.waitstatus_to_exitcode(status)
        return None

    def _is_new(self, pid: int) -> bool:
        return pid not in self._strangers


def _read_memory_and_name(process: Process) -> None:
    with suppress(OSError, IndexError):
        peak = Path(f"/proc/{process.pid}/status").read_bytes().split(b"VmHWM:")[1].split()[0]
        process.peak_rss = max(process.peak_rss, int(peak) << 10)
        words = Path(f"/proc/{process.pid}/cmdline").read_text(errors="replace").split("\0")
        process.name = " ".join(map(os.path.basename, words[:3])).strip()[:80] or process.name


def measure(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    check: bool = True,
    watch: Callable[[int, list[Process]], None] | None = None,
) -> Usage:
    """`watch` is called at each sample with the command's pid and the processes then alive."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    family = _Family()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        started = time.monotonic()
        child = subprocess.Popen(command, env=env, cwd=cwd, stdout=output)
        next_sample = started
        while (returncode := family.reap(child.pid)) is None:
            if time.monotonic() >= next_sample:
                alive = [family.processes[pid] for pid in family.sample()]
                next_sample = time.monotonic() + _SECONDS_BETWEEN_SAMPLES
                if watch:
                    watch(child.pid, alive)
            time.sleep(0.02)
        seconds, child.returncode = time.monotonic() - started, returncode
        left_running = _end_stragglers(family)
        output.seek(0)
        stdout = output.read()
    if check and returncode:
        raise subprocess.CalledProcessError(returncode, list(command), stdout)
    processes = list(family.processes.values())
    sampled = sum(process.cpu_seconds for process in processes)
    return Usage(
        returncode,
        stdout,
        seconds,
        max(sampled, family.waited + sum(family.uncounted.values())),
        family.processes.get(child.pid, Process(child.pid)).peak_rss,
        max((process.peak_rss for process in processes), default=0),
        processes,
        left_running,
    )


def _end_stragglers(family: _Family) -> list[str]:
    deadline, killed = time.monotonic() + _SECONDS_FOR_STRAGGLERS, {}
    while alive := [pid for pid in family.sample() if family.reap(pid) is None]:
        for pid in alive if time.monotonic() > deadline else ():
            killed[pid] = family.processes[pid].name
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(_SECONDS_BETWEEN_SAMPLES)
    return list(killed.values())


if __name__ == "__main__":
    print(json.dumps(asdict(measure(sys.argv[1:])), indent=2))
