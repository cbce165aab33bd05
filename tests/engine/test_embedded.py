"""Watches a real embedded Ray: where it listens, whom it calls, and who may call it."""

import ipaddress
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from cluster.rehearsal.minio import free_port
from raycorpus.engine import embedded
from tests.support import Corpus, documents

# Ray is imported first, as a user's program may do: its defaults are then already read.
PROGRAM = """
import sys, ray, raycorpus
from raycorpus.demo import write_demo
from pathlib import Path
with raycorpus.session(1):
    raycorpus.build(write_demo(Path(sys.argv[1])))
    print(ray.get_runtime_context().gcs_address, flush=True)
    input()
"""
CALLER = """
import sys, ray
from ray._raylet import GcsClient
GcsClient(address=sys.argv[1]).internal_kv_keys(b"", None, timeout=5)
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """The running program, its Ray's address, and every address that its sockets had."""
    folder = tmp_path_factory.mktemp("embedded")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")}
    environment |= {"HOME": str(folder), "RAY_TMPDIR": str(folder / ("long" * 20))} | _caches()
    # The program does not import from its current folder, so neither may its workers.
    (folder / "xxhash.py").write_text("raise ImportError('a stray file')")
    command = [sys.executable, "-P", "-c", PROGRAM, folder / "demo"]
    with subprocess.Popen(
        command, stdin=-1, stdout=-1, text=True, env=environment, cwd=folder
    ) as program:
        os.set_blocking(program.stdout.fileno(), False)
        addresses, commands, address = set(), set(), b""
        while not address and program.poll() is None:
            for process in (root := psutil.Process(program.pid), *root.children(recursive=True)):
                with suppress(psutil.Error):
                    commands.add(" ".join(process.cmdline()[:3]))
                    for socket in process.net_connections("inet"):
                        addresses.update(end.ip for end in (socket.laddr, socket.raddr) if end)
            with suppress(BlockingIOError):
                address = os.read(program.stdout.fileno(), 100)
            time.sleep(0.1)
        yield address.decode().strip(), addresses, commands, root.children(recursive=True)
        program.stdin.write("\n")


def _caches():
    return {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))}


def test_every_socket_is_on_loopback(watched):
    address, addresses, commands, _ = watched
    assert address and addresses
    parsed = [ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in addresses]
    assert [ip for ip in parsed if not ip.is_loopback] == []
    assert not [c for c in commands if "dashboard.py" in c]  # it asks cloud metadata addresses


def test_only_the_right_token_is_accepted(watched):
    address, _, _, processes = watched
    token = next(p for p in processes if p.name() == "raylet").environ()["RAY_AUTH_TOKEN"]

    def call(token):
        environment = os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
        return subprocess.run(
            [sys.executable, "-c", CALLER, address],
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    assert call(token).returncode == 0
    refused = call("0" * 64)
    assert refused.returncode != 0
    assert "token" in refused.stderr.lower()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Linux only")
def test_only_the_cores_that_the_process_may_use_are_counted():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert embedded._cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("address", "cause"),
    [("http://127.0.0.1:{}", "names a dashboard"), ("127.0.0.1:{}", "refused")],
)
def test_an_address_that_cannot_be_joined_is_explained(address, cause):
    # Ray would swap 127.0.0.1 for this machine's outer address.
    settings = {"RAY_ADDRESS": address.format(free_port())} | embedded.ENVIRONMENT
    command = [sys.executable, "-c", "import raycorpus; raycorpus.session().__enter__()"]
    ended = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    said = ended.stderr.splitlines()[-1]
    assert "UserError" in said and cause in said and "unset RAY_ADDRESS" in said


def test_builds_in_two_threads_share_one_ray(tmp_path):
    configs = []
    for name in "ab":
        corpus = Corpus(tmp_path / name)
        corpus.add("a", documents(3 if name == "a" else 300, name))
        configs.append(str(corpus.config()))
    script = f"""
import raycorpus
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(2) as pool:
    print(*(built.info["counts"]["kept"] for built in pool.map(raycorpus.build, {configs})))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout.split() == ["3", "300"], ended.stderr
