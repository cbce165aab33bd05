"""A head and worker nodes on loopback addresses, with token authentication."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from cluster.rehearsal.proxy import Proxy

_HEAD = "127.0.0.2"
_DASHBOARD = "http://127.0.0.1:8265"
_START_SECONDS = 300
JOB_SECONDS = 900
# The nodes share one network, where two that each drew a free port could draw the same one.
_LISTENERS = (
    "node-manager",
    "object-manager",
    "dashboard-agent-listen",
    "dashboard-agent-grpc",
    "runtime-env-agent",
    "metrics-export",
)
# In its own PID namespace, one kill takes the whole node, as a power cut would.
_OWN_MACHINE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]


@dataclass
class Node:
    process: subprocess.Popen[bytes]
    proxy: Proxy  # all of this node's S3 requests pass through it

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def kill_workers(self) -> None:
        for process in psutil.Process(self.process.pid).children(recursive=True):
            if process.name().startswith("ray::MapBatches"):
                process.kill()


class Cluster:
    def __init__(self, folder: Path, s3_port: int) -> None:
        self.folder, self._s3_port = folder, s3_port
        self.heads_disk = folder / "heads-disk"  # worker nodes each have their own, empty
        self.heads_disk.mkdir(parents=True)
        # With this file present, the dashboard does not ask cloud metadata addresses where it is.
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        self.environment = os.environ | {
            "HOME": str(folder),
            "XDG_CACHE_HOME": str(user_cache_path()),  # where the compiled kernels are
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "RAY_TMPDIR": str(folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Three nodes share the cores of one machine, which may be busy.
            "RAY_raylet_start_wait_time_s": str(_START_SECONDS),
            "RAY_agent_register_timeout_ms": str(_START_SECONDS * 1000),
        }
        self.nodes: list[Node] = []  # the head, and then the workers

    @property
    def workers(self) -> list[Node]:
        return [node for node in self.nodes[1:] if node.process.poll() is None]

    def start_head(self) -> None:
        options = ["--head", "--num-cpus=0", "--dashboard-host=127.0.0.1", "--disable-usage-stats"]
        self._start([], [*options, "--include-dashboard=true"])

    def add_worker(self) -> Node:
        hide = ["sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', str(self.heads_disk)]
        return self._start(hide, [f"--address={_HEAD}:6379", "--num-cpus=1"])

    def stop(self) -> None:
        for node in reversed(self.nodes):
            node.kill()
            node.proxy.stop()

    def submit(
        self, project: Path, entrypoint: Sequence[str], token: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        command = ["ray", "job", "submit", f"--address={_DASHBOARD}"]
        return subprocess.run(
            [*command, "--runtime-env=jobs/runtime_env.yaml", "--", *entrypoint],
            cwd=project,
            env=self.environment | ({"RAY_AUTH_TOKEN": token} if token else {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=JOB_SECONDS,
            check=False,
        )

    def _start(self, wrapper: list[str], options: list[str]) -> Node:
        number = len(self.nodes)
        ports = 11000 + 500 * number  # below the range that the kernel hands out
        proxy = Proxy(ports, self._s3_port)
        proxy.start()
        command = [
            *(*_OWN_MACHINE, *wrapper, "ray", "start", "--block", *options),
            f"--node-ip-address=127.0.0.{2 + number}",
            "--object-store-memory=200000000",
            *(f"--{name}-port={port}" for port, name in enumerate(_LISTENERS, ports + 1)),
            f"--min-worker-port={ports + 11}",
            f"--max-worker-port={ports + 499}",
        ]
        own = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{proxy.port}", "PYTHONUNBUFFERED": "1"}
        log = self.folder / f"node-{number}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, env=self.environment | own, stdout=output, stderr=output
            )
        self.nodes.append(Node(process, proxy))
        deadline = time.monotonic() + _START_SECONDS
        while "Ray runtime started" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Node {number} did not start:\n{log.read_text()}")
            time.sleep(0.2)
        return self.nodes[-1]
