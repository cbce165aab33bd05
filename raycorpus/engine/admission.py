"""What a cluster's worker must show before its first task: our workspace, code and libraries.

The driver makes the cache keys. A worker with other code would store different results under
them, and one with its own disk at the workspace's path would store them where nobody looks.
"""

import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from raycorpus import files
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.versions import ingredients

_PACKAGE = Path(__file__).parent.parent
_RUN_BY_WORKERS = ("stages", "sources", "text")
_SHARE_IT = "Put it on S3, or on a file system that every node mounts at the same path."
_admitted: set[str] = set()


@dataclass(frozen=True)
class Admission:
    workspace: str
    witness: str  # a file that the driver wrote for this build
    versions: dict[str, str]
    first_wave: bool = True

    def check(self) -> None:
        if self.witness in _admitted:
            return
        self._check_versions()
        if not self.first_wave and self.witness.startswith("s3://"):
            from raycorpus import s3

            s3.assume_server_exists()
        try:
            files.read(self.witness)
        except OSError as error:
            remote = files.is_remote(self.workspace)
            advice = "Give every node the driver's AWS settings." if remote else _SHARE_IT
            raise UserError(
                f"{_this_node()} cannot see the workspace {self.workspace} "
                f"({error.strerror or error}). {advice}"
            ) from None
        _admitted.add(self.witness)

    def _check_versions(self) -> None:
        ours, differences = installed_versions(), []
        for name, wanted in self.versions.items():
            if name.startswith("raycorpus"):
                differences += [f"other code in {name}"] if ours.get(name) != wanted else []
            elif ours.get(name, wanted) != wanted:  # an extra that is absent cannot be used
                differences.append(f"{name} {ours[name]} (the driver has {wanted})")
        if differences:
            raise UserError(
                f"{_this_node()} has {', '.join(differences[:5])}. Give every node the same "
                "image, or the same runtime environment."
            )

    def unseen_input(self, url: str) -> str | None:
        """The true cause of a task's failure, if its input is on the driver's disk only."""
        if os.path.isabs(url) and not os.path.exists(url):
            return f"{_this_node()} cannot see the input {url}. {_SHARE_IT}"
        return None


@contextmanager
def admission_for(store: Store) -> Iterator[Admission]:
    witness = f"{store.root}/running/{uuid.uuid4().hex}"
    files.write(witness, b"")
    try:
        yield Admission(files.parent(store.root), witness, installed_versions())
    finally:
        with suppress(OSError):
            files.remove(witness)


@cache
def installed_versions() -> dict[str, str]:
    """The digest of each module that a task may run, and the version of each library."""
    found: dict[str, str] = {}
    for folder in _RUN_BY_WORKERS:
        for file in (_PACKAGE / folder).rglob("*.py"):
            module = ".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts)
            found |= ingredients(module.removesuffix(".__init__"))
    return found


def _this_node() -> str:
    import ray

    return f"the worker on {socket.gethostname()} ({ray.util.get_node_ip_address()})"
