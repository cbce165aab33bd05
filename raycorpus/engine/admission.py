"""What a cluster's worker must show before its first task: our workspace, code and libraries.

The driver makes the cache keys. A worker with other code would store different results under
them, and one with its own disk at the workspace's path would store them where nobody looks.
"""

import os
import socket
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from raycorpus import files
from raycorpus.engine.store import digest_of
from raycorpus.errors import UserError
from raycorpus.versions import ingredients

_PACKAGE = Path(__file__).parent.parent
_RUN_BY_WORKERS = ("stages", "sources", "text")
_SHARE_IT = "Put it on S3, or on a file system that every node mounts at the same path."
_admitted: set[str] = set()


@dataclass(frozen=True)
class Admission:
    workspace: str
    lease: str
    versions: dict[str, str]

    def check(self) -> None:
        if self.lease in _admitted:
            return
        self._check_versions()
        try:
            files.read(self.lease)
        except OSError as error:
            remote = files.is_remote(self.workspace)
            advice = "Give every node the driver's AWS settings." if remote else _SHARE_IT
            raise UserError(
                f"{_this_node()} cannot see the workspace {self.workspace} "
                f"({error.strerror or error}). {advice}"
            ) from None
        _admitted.add(self.lease)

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


@cache
def installed_versions() -> dict[str, str]:
    """The digest of each of our modules, and the version of each library that a task may use."""
    libraries: dict[str, str] = {}
    digests = {}
    for file in sorted(_PACKAGE.rglob("*.py")):
        path = file.relative_to(_PACKAGE.parent).with_suffix("").parts
        module = ".".join(path).removesuffix(".__init__")
        digests[module] = digest_of(file.read_bytes())
        if path[1] in _RUN_BY_WORKERS:
            libraries |= ingredients(module)
    return libraries | digests


def _this_node() -> str:
    import ray

    return f"the worker on {socket.gethostname()} ({ray.util.get_node_ip_address()})"
