"""Builds generated corpora of growing size, and prints the tables of docs/scaling.md.

    python -m benchmarks.scale DATA SCRATCH [--times N]... [--short-records N] [--s3]

DATA holds `corpus/` and `tokenizer.json`. The sizes are 1 and 10 times that corpus, and ten million
short records (0 leaves them out). Generated inputs stay in SCRATCH for the next run.
With `--s3` the inputs and the workspace are on MinIO, behind a proxy that counts requests.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import yaml

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import texts_in
from benchmarks.generate import Written, generate_documents, generate_short_records
from benchmarks.processes import Process, measure
from cluster.rehearsal.minio import Minio, free_port, use_aws_environment
from cluster.rehearsal.proxy import Proxy
from raycorpus import files
from raycorpus.forecast import forecast

_BUCKET = "s3://scale"
_WARM_UP_BYTES = 2e6
_PROJECTED = {"1 TB": 1e12, "100 TB": 1e14}


@dataclass(frozen=True)
class Figures:
    records: int
    text_bytes: int
    duplicates: int
    seconds: float
    cpu_seconds: float
    peak_rss: int
    largest: str
    driver_rss: int
    cache: int
    release: int
    temporary: int
    estimated: int
    tasks: int
    writes: int  # PUT, POST and LIST, which S3 prices alike
    reads: int
    stage_seconds: dict[str, float]


def _size_of(folder: Path) -> int:
    size = 0
    for root, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += os.lstat(f"{root}/{name}").st_size
    return size


def _inputs(folder: Path, generate: Callable[[Path], Written]) -> Written:
    record = folder.with_name(f"{folder.name}.json")
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        record.write_text(json.dumps(asdict(generate(folder))))
    return Written(**json.loads(record.read_text()))


def _start_s3(scratch: Path, inputs: Path, cleanup: ExitStack) -> Proxy:
    minio = Minio(scratch / "minio", free_port())
    minio.start()
    cleanup.callback(minio.stop)
    proxy = Proxy(int(os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2]), minio.port)
    proxy.start()
    cleanup.callback(proxy.stop)
    files.filesystem(_BUCKET).mkdir(_BUCKET)
    for file in inputs.glob("*/*"):
        files.write(f"{_BUCKET}/raw/{file.relative_to(inputs)}", file.read_bytes())
    proxy.requests.clear()
    return proxy


def build(inputs: Path, written: Written, tokenizer: Path, on_s3: bool) -> Figures:
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=inputs.parent)))
        temporary = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        proxy = _start_s3(scratch, inputs, cleanup) if on_s3 else None
        root, work = (f"{_BUCKET}/raw", f"{_BUCKET}/work") if on_s3 else (inputs, f"{scratch}/work")
        sources = [{"name": f.name, "path": f"{root}/{f.name}"} for f in sorted(inputs.iterdir())]
        config = {"name": "scale", "workspace": work, "sources": sources}
        (scratch / "c.yaml").write_text(
            yaml.safe_dump(config | {"tokenizer": {"file": str(tokenizer)}})
        )
        sizes: dict[int, int] = {}

        def watch(driver: int, alive: list[Process]) -> None:
            if (second := int(time.monotonic())) not in sizes:
                sizes[second] = _size_of(temporary)

        usage = measure(
            [sys.executable, "-m", "raycorpus", "build", scratch / "c.yaml", "--json"],
            env=os.environ | {"TMPDIR": str(temporary), "RAY_TMPDIR": str(temporary)},
            watch=watch,
        )
        requests = proxy.requests.copy() if proxy else {}
        built = json.loads(usage.stdout)
        estimated = forecast(scratch / "c.yaml")["disk"]
        return Figures(
            written.records,
            written.text_bytes,
            sum(r["records"] for r in built["counts"]["by_source"] if r["status"] == "duplicate"),
            usage.seconds,
            usage.cpu_seconds,
            usage.peak_rss,
            max(usage.processes, key=lambda process: process.peak_rss).name,
            usage.driver_peak_rss,
            files.filesystem(work).du(f"{work}/cache"),
            files.filesystem(work).du(f"{work}/releases"),
            max(sizes.values()),
            estimated["cache"] + estimated["release"],
            sum(stage["computed"] for stage in built["stages"].values()),
            sum(requests.get(kind, 0) for kind in ("PUT", "POST", "LIST")),
            sum(requests.get(kind, 0) for kind in ("GET", "HEAD", "DELETE")),
            {name: round(stage["seconds"], 1) for name, stage in built["stages"].items()},
        )


def _measured(f: Figures) -> dict[str, float]:
    gigabytes = f.text_bytes / 1e9
    rows = {
        "text, MB": f.text_bytes / 1e6,
        "records": f.records,
        "dropped as duplicates": f.duplicates,
        "tasks": f.tasks,
        "wall time, s": f.seconds,
        "wall time per GB, s": f.seconds / gigabytes,
        "CPU of all processes, s": f.cpu_seconds,
        "largest process, MB": f.peak_rss / 1e6,
        "driver, MB": f.driver_rss / 1e6,
        "cache, MB": f.cache / 1e6,
        "release, MB": f.release / 1e6,
        "cache and release as estimated, MB": f.estimated / 1e6,
        "temporary disk, MB": f.temporary / 1e6,
    }
    if f.writes:
        rows["S3 writes and listings per GB"] = f.writes / gigabytes
        rows["other S3 requests per GB"] = f.reads / gigabytes
    return rows


def _projected(small: Figures, large: Figures, text_bytes: float) -> dict[str, float]:
    """The straight line through two measurements."""

    def at(name: str) -> float:
        low, high = float(getattr(small, name)), float(getattr(large, name))
        slope = (high - low) / (large.text_bytes - small.text_bytes)
        return high + max(slope, 0) * (text_bytes - large.text_bytes)

    rows = {
        "records, millions": at("records") / 1e6,
        "tasks, thousands": at("tasks") / 1e3,
        "CPU-hours": at("cpu_seconds") / 3600,
        "cache, TB": at("cache") / 1e12,
        "release, TB": at("release") / 1e12,
        "driver memory, GB (upper bound)": at("driver_rss") / 1e9,
    }
    if large.writes:
        rows["S3 writes and listings, millions"] = at("writes") / 1e6
        rows["other S3 requests, millions"] = at("reads") / 1e6
    return rows


def _table(columns: dict[str, dict[str, float]]) -> Iterator[str]:
    yield f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}"
    for row in next(iter(columns.values())):
        values = (column[row] for column in columns.values())
        cells = (f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values)
        yield f"| {row} | {' | '.join(cells)} |"


def main(
    data: Folder,
    scratch: Folder,
    times: list[float] | None = None,
    short_records: int = 10_000_000,
    s3: bool = False,
) -> None:
    corpus, times = data / "corpus", times or [1, 10]
    scratch.mkdir(parents=True, exist_ok=True)
    use_aws_environment(free_port())
    size = sum(len(text.encode()) for text in texts_in(corpus))
    amounts = {"warm-up": _WARM_UP_BYTES} | {f"{n:g}x": n * size for n in sorted(times)}
    cases = {name: partial(generate_documents, corpus, text_bytes=n) for name, n in amounts.items()}
    if records := short_records:
        cases[f"{records}-short"] = partial(generate_short_records, corpus, records=records)
    results = {}
    for name, generate in cases.items():
        written = _inputs(scratch / name, generate)
        results[name] = build(scratch / name, written, data / "tokenizer.json", s3)
        print(json.dumps({name: asdict(results[name])}), flush=True)
    del results["warm-up"]  # it compiled the kernels
    print(*_table({name: _measured(figures) for name, figures in results.items()}), sep="\n")
    if len(times) > 1:
        small, large = (results[f"{n:g}x"] for n in (min(times), max(times)))
        print(*_table({k: _projected(small, large, n) for k, n in _PROJECTED.items()}), sep="\n")


if __name__ == "__main__":
    run(main)
