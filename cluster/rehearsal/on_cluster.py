"""Trials of `ray job submit`. Each returns what happened, or raises."""

import random
import re
import shutil
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from cluster.rehearsal.bench import BUCKET, Bench, expect
from cluster.rehearsal.nodes import Cluster, Node
from cluster.rehearsal.proxy import Fault, Request, no_fault
from raycorpus import files

_OUTAGE_SECONDS = 20


def job(bench: Bench) -> str:
    cluster = bench.cluster()
    log = bench.build_on_cluster("work")
    expect(re.search(r"s\] encode: \d+ of \d+", log), f"No plain progress lines:\n{log}")
    expect(files.exists(f"{BUCKET}/zh-web.manifest.json"), "The manifest did not outlive the job.")
    uploaded = list(
        cluster.folder.glob("ray/session_2*/runtime_resources/working_dir_files/*/**/*")
    )
    expect(any(file.name == "tokenizer.json" for file in uploaded), "No tokenizer was uploaded.")
    expect(not any(file.suffix == ".zst" for file in uploaded), "Data was uploaded.")
    return f"the worker nodes wrote {_writes(cluster)} objects"


def _writes(cluster: Cluster) -> list[int]:
    return [node.proxy.requests["PUT"] for node in cluster.workers]


def wrong_token(bench: Bench) -> str:
    refused = bench.cluster().submit(bench.project, ["true"], token="0" * 64)
    expect(refused.returncode and "uthentication" in refused.stdout, refused.stdout)
    return "refused"


def unshared_workspace(bench: Bench) -> str:
    workspace = bench.cluster().heads_disk / "work"
    return _refusal("cannot see the workspace", bench.submit(f"workspace={workspace}"))


def unshared_input(bench: Bench) -> str:
    data = bench.cluster().heads_disk / "data"
    shutil.copytree(bench.project / "data/source-0", data)
    workspace = f"workspace={BUCKET}/unshared"
    return _refusal("cannot see the input", bench.submit(workspace, f"sources.0.path={data}"))


def uploaded_workspace(bench: Bench) -> str:
    bench.cluster()
    return _refusal("job's working directory", bench.submit("workspace=work"))


def other_code(bench: Bench) -> str:
    """The driver runs an edited copy from the head's disk, and the workers the uploaded code."""
    edited = bench.cluster().heads_disk / "edited"
    shutil.copytree(bench.project / "raycorpus", edited / "raycorpus")
    with (edited / "raycorpus/stages/read.py").open("a") as source:
        source.write("# edited\n")
    program = ["env", f"PYTHONPATH={edited}", "python", "jobs/build.py"]
    writes = _writes(bench.cluster())
    ended = bench.submit(f"workspace={BUCKET}/edited", program=program)
    expect(_writes(bench.cluster()) == writes, f"A worker wrote output:\n{ended.stdout}")
    return _refusal("has other code in raycorpus.stages.read", ended)


def _refusal(cause: str, ended: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in ended.stdout.splitlines() if cause in line]
    expect(ended.returncode and lines and "Traceback" not in ended.stdout, ended.stdout)
    return lines[0]


def _build_with(
    bench: Bench, name: str, when: Callable[[Request], bool], strike: Callable[[Node], object]
) -> None:
    """Strikes the first worker node to make such a request, while its task awaits the answer."""
    first = threading.Lock()

    def watch(node: Node) -> Callable[[Request], Fault | None]:
        def decide(request: Request) -> Fault | None:
            if when(request) and first.acquire(blocking=False):
                strike(node)
                return Fault.DROP
            return None

        return decide

    cluster = bench.cluster()
    for node in cluster.workers:
        node.proxy.decide = watch(node)
    try:
        bench.build_on_cluster(name)
    finally:
        _calm(cluster)
    expect(first.locked(), "The fault never happened.")


def _calm(cluster: Cluster) -> None:
    for node in cluster.nodes:
        node.proxy.decide = no_fault


def worker_killed(bench: Bench) -> str:
    _build_with(bench, "worker", lambda request: request.commits_a_task, Node.kill_workers)
    return "killed between writing its output and committing it"


def node_killed_in_map(bench: Bench) -> str:
    _build_with(bench, "map", lambda request: request.commits_a_task, Node.kill)
    return "killed between writing its output and committing it"


def node_killed_in_shuffle(bench: Bench) -> str:
    _build_with(bench, "shuffle", lambda request: request.gathers_a_piece, Node.kill)
    return "killed while gathering a partition"


def node_added(bench: Bench) -> str:
    cluster = bench.cluster()
    # A node dies with the thread that started it, so this one lasts for the whole trial.
    with ThreadPoolExecutor(1) as starter:

        def add(_: Node) -> Node:
            return starter.submit(cluster.add_worker).result()

        _build_with(bench, "added", lambda request: request.commits_a_task, add)
        newcomer = cluster.nodes[-1]
        newcomer.kill()
    expect(newcomer.proxy.requests["PUT"], "The new node took no part.")
    return f"the new node wrote {newcomer.proxy.requests['PUT']} objects"


def s3_faults(bench: Bench) -> str:
    """Time-outs, throttling and broken connections, on every node and on the driver."""
    cluster, dice = bench.cluster(), random.Random(0)
    stalls = iter([Fault.STALL])  # it costs the client's time-out of 60 s
    odds = {None: 88, Fault.THROTTLE: 6, Fault.DROP: 2, Fault.LOSE_REPLY: 2, Fault.CUT_SHORT: 2}

    def decide(request: Request) -> Fault | None:
        if dice.random() < 0.02:
            return next(stalls, None)
        return dice.choices(list(odds), list(odds.values()))[0]

    for node in cluster.nodes:
        node.proxy.faults.clear()
        node.proxy.decide = decide
    try:
        bench.build_on_cluster("faults")
    finally:
        _calm(cluster)
    faults = sum((node.proxy.faults for node in cluster.nodes), Counter[str]())
    wanted = {fault.name for fault in (*odds, Fault.STALL) if fault}
    expect(faults.keys() == wanted, f"Only these faults happened: {faults}")
    return ", ".join(f"{count} x {name.lower()}" for name, count in faults.most_common())


def s3_restart(bench: Bench) -> str:
    proxies = [node.proxy for node in bench.cluster().nodes]

    def restart(_: Node) -> None:
        bench.minio.stop()
        for proxy in proxies:
            proxy.stop()
        time.sleep(_OUTAGE_SECONDS)
        bench.minio.start()
        for proxy in proxies:
            proxy.start()

    _build_with(bench, "restart", lambda request: request.gathers_a_piece, restart)
    return f"MinIO was killed, and connections were refused for {_OUTAGE_SECONDS} s"
