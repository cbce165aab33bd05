"""Times `trace`, `explain` and `diff` as commands, start-up included, with their peak memory.

    python -m benchmarks.explain BEFORE AFTER
    python -m benchmarks.explain BEFORE --generate FOLDER [--rows 10000000]

The first form takes two real releases. The second writes three releases in the shape of BEFORE
into FOLDER, unless they are there: a base, one with a moved limit, and one with a new salt.
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.compute as pc
import typer

from benchmarks.arguments import Folder, run
from benchmarks.generated_release import Edit, replaced
from benchmarks.generated_release import generate as generate_release
from benchmarks.processes import measure
from raycorpus import Release
from raycorpus.cli.output import say_table
from raycorpus.release.layout import INFO

_MIN_CHARS = 50
_REPORT = """import sys, pyarrow, raycorpus
from raycorpus.release.pages import report
from raycorpus.release.blocks import BlockTexts
release = raycorpus.Release(sys.argv[1])
sizes = [10_000] * (release.info["counts"]["input_records"] // 10_000 + 1)
blocks = BlockTexts(sizes, lambda _: pyarrow.repeat("text", 10_000))
report.release_pages(release, release.run, blocks, "")
"""


def move_limit(table: pa.Table, info: dict[str, Any]) -> pa.Table:
    for rules in info["rules"].values():
        rules["limits"]["chars"] = {"min": _MIN_CHARS}
    short = pc.and_(pc.less(table["chars"], _MIN_CHARS), pc.equal(table["status"], "kept"))
    reason = [{"rule": "chars", "value": _MIN_CHARS - 1, "limit": _MIN_CHARS}]
    return replaced(
        table,
        status=pc.if_else(short, "rejected", table["status"]),
        reasons=pc.if_else(short, pa.scalar(reason, table["reasons"].type), table["reasons"]),
    )


def change_salt(table: pa.Table, info: dict[str, Any]) -> pa.Table:
    info["config"]["split"]["salt"] = "another"
    return replaced(table, split=table["split"][::-1])


def generated(real: Release, folder: Path, rows: int) -> list[Release]:
    edits: dict[str, Edit] = {"base": lambda t, _: t, "limit": move_limit, "salt": change_salt}
    for name, edit in edits.items():
        if not (folder / name / INFO).exists():
            generate_release(real, folder / name, rows, edit)
    return [Release(folder / name) for name in edits]


def commands(before: Release, later: list[Release], out: str) -> dict[str, list[str]]:
    """The record and token asked for are the last of the largest source, so none is found early."""
    largest = max(before.shards, key=lambda shard: shard.documents).source
    shard = [s for s in before.shards if (s.source, s.split) == (largest, "train")][-1]
    token = ["--shard", shard.bin, "--token", str(shard.tokens - 2)]
    record = before.trace(shard.bin, shard.tokens - 2)
    found = {
        "trace": ["trace", before.path, *token],
        "explain by id": ["explain", before.path, record["id"]],
        "explain by URL": ["explain", before.path, record["url"] or record["id"]],
    }
    for after in later:
        name, pair = Path(after.path).name, ["diff", before.path, after.path]
        found[f"diff to {name}"] = pair
        found[f"diff to {name}, records and page"] = [
            *pair,
            *("--records", f"{out}/changes.parquet", "--html", f"{out}/diff.html"),
        ]
    return {name: ["-m", "raycorpus", *words, "--json"] for name, words in found.items()}


def main(
    first: Folder,
    second: Annotated[Path | None, typer.Argument()] = None,
    generate: Path | None = None,
    rows: int = 10_000_000,
    runs: int = 3,
) -> None:
    if second and not generate:
        before, later = Release(first), [Release(second)]
    elif generate and not second:
        before, *later = generated(Release(first), generate, rows)
    else:
        raise typer.BadParameter("Give either a second release or --generate.")
    results = []
    with tempfile.TemporaryDirectory() as out:
        pages = {"report and data card": ["-c", _REPORT, before.path]}
        for name, arguments in (commands(before, later, out) | pages).items():
            costs = [measure([sys.executable, *arguments]) for _ in range(runs)]
            seconds = statistics.median(cost.seconds for cost in costs)
            cpu_seconds = statistics.median(cost.cpu_seconds for cost in costs)
            peak = max(cost.peak_rss for cost in costs) // 10**6
            results.append((name, round(seconds, 2), round(cpu_seconds, 2), peak))
    print(f"{before.info['counts']['input_records']:,} records; medians of {runs} runs")
    say_table(["command", "seconds", "CPU seconds", "peak MB"], results)


if __name__ == "__main__":
    run(main)
