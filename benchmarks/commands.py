"""Times the commands on the benchmark corpus, and the default tokenizer's training.

python -m benchmarks.commands DATA SCRATCH
"""

import shutil
from pathlib import Path

from benchmarks.arguments import Folder, run
from benchmarks.builds import command, corpus_sources, write_config
from raycorpus import Release

_HELD_OUT = """SELECT language, sum(bytes) / sum(tokens - 1) AS bytes_per_token FROM ledger
    WHERE status = 'kept' AND split <> 'train' GROUP BY ALL ORDER BY ALL"""


def timed(title: str, *arguments: str | Path) -> None:
    usage = command(*arguments)
    spent = f"{usage.seconds:7.2f} s{usage.cpu_seconds:7.2f} CPU s{usage.peak_rss / 1e6:6.0f} MB"
    print(f"{title:32}{spent}", flush=True)


def main(data: Folder, scratch: Folder) -> None:
    timed("--help", "--help")
    for title in ("demo, compiling if need be", "demo"):
        shutil.rmtree(demo := scratch / "demo", ignore_errors=True)
        command("init", demo)
        timed(title, "build", demo / "corpus.yaml")

    config = write_config(scratch / "commands", data, corpus_sources(data))
    first, trained = (config.parent / "work/releases" / name for name in ("v1", "trained"))
    timed("pin", "pin", config)
    timed("build, cold", "build", config)
    timed("build, nothing changed", "build", config)
    moved = ("--set", "filters.limits.menu_score.max=0.4")
    timed("build --dry-run", "build", config, "--dry-run", *moved)
    timed("build, one moved limit", "build", config, *moved)
    timed("verify", "verify", first)
    timed("sample", "sample", first, "--out", config.parent / "sample.json")
    timed("export", "export", first, config.parent / "export", "--format", "nanogpt")
    timed(
        "build, training a tokenizer",
        "build",
        config,
        "--release",
        "trained",
        "--set",
        "tokenizer={}",
    )
    print(*Release(trained).sql(_HELD_OUT))
    timed("forget --id", "forget", config, "--id", Release(first).ledger(["id"])[0][0].as_py())
    timed("gc", "gc", config)


if __name__ == "__main__":
    run(main)
