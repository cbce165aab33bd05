"""Tasks that misbehave, in a module that workers can import."""

import errno
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from raycorpus.engine.store import Blob
from raycorpus.engine.task import Task


@dataclass(frozen=True)
class Put(Task[Blob]):
    text: str

    def run(self, store) -> Blob:
        return store.put(self.text.encode())


@dataclass(frozen=True)
class Fail(Task[None]):
    blob: Blob

    def run(self, store) -> None:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@dataclass(frozen=True)
class Crash(Task[int]):
    """Kills its own worker `times` times, keeping the count in a file."""

    tally: str
    times: int

    def run(self, store) -> int:
        tally = Path(self.tally)
        deaths = len(tally.read_text()) if tally.exists() else 0
        if deaths < self.times:
            tally.write_text("x" * (deaths + 1))
            os.kill(os.getpid(), signal.SIGKILL)
        return deaths


@dataclass(frozen=True)
class Allocate(Task[int]):
    size: int

    def run(self, store) -> int:
        return len(bytearray(self.size))
