"""Runs the rehearsal's trials. Start it with `cluster/rehearse.sh`, which isolates it."""

import argparse
import signal
import socket
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from cluster.rehearsal import on_cluster, on_one_machine
from cluster.rehearsal.bench import Bench

Trial = Callable[[Bench], str]

_ROUTINE: list[Trial] = [
    on_cluster.job,
    on_cluster.wrong_token,
    on_cluster.unshared_workspace,
    on_cluster.other_code,
]
_ALL: list[Trial] = [
    on_one_machine.ctrl_c,
    on_one_machine.full_disk,
    on_one_machine.out_of_memory,
    on_one_machine.two_builds,
    on_one_machine.driver_killed,
    *_ROUTINE,
    on_cluster.unshared_input,
    on_cluster.uploaded_workspace,
    on_cluster.worker_killed,
    on_cluster.s3_faults,
    on_cluster.s3_restart,
    on_cluster.node_added,
    on_cluster.node_killed_in_map,
    on_cluster.node_killed_in_shuffle,
]


def _chosen() -> list[Trial]:
    choices = {trial.__name__: [trial] for trial in _ALL} | {"all": _ALL}
    parser = argparse.ArgumentParser(prog="cluster/rehearse.sh")
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(choices))
    names = parser.parse_args().trials
    if unknown := [name for name in names if name not in choices]:
        parser.error(f"no trial is named {unknown[0]}; choose from {', '.join(choices)}")
    return [trial for name in names for trial in choices[name]] or _ROUTINE


def main() -> None:
    trials, failed = _chosen(), []
    if any(name.startswith(("eth", "en", "wl")) for _, name in socket.if_nameindex()):
        sys.exit("Ray's nodes listen on every interface. Run this with cluster/rehearse.sh.")
    # A shell's background job ignores Ctrl-C, and the builds would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ExitStack() as cleanup:
        # Ray's socket paths, which lie below this folder, must stay short.
        scratch = tempfile.TemporaryDirectory(prefix="rh", dir="/tmp", ignore_cleanup_errors=True)
        bench = Bench(Path(cleanup.enter_context(scratch)), cleanup)
        print(f"An undisturbed local build ran {bench.tasks} tasks.", flush=True)
        for trial in trials:
            started = time.monotonic()
            try:
                outcome = f"ok: {trial(bench)}"
            except Exception:
                outcome = f"FAILED\n{traceback.format_exc()}"
                failed.append(trial.__name__)
            print(f"{trial.__name__} ({time.monotonic() - started:.0f} s) {outcome}", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
