"""A large corpus on two workers, after one moved limit, and on one worker.

    python -m benchmarks.rebuild DATA INPUTS SCRATCH

INPUTS has a folder for each source, as `benchmarks.generate` writes them.
"""

import argparse
from pathlib import Path

from benchmarks.builds import build, text_bytes, write_config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "inputs", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    given = parser.parse_args()
    sources = [{"name": path.name, "path": str(path)} for path in sorted(given.inputs.iterdir())]

    def run(title: str, config: Path, *options: str, workers: int = 2) -> None:
        usage, result = build(config, *options, workers=workers)
        kept = f"{result['counts']['kept']} kept of {text_bytes(result) / 1e6:.0f} MB"
        print(f"{title:24}{usage.cpu_seconds:7.1f} CPU s{usage.seconds:7.1f} s  {kept}", flush=True)

    config = write_config(given.scratch / "rebuild", given.data, sources)
    run("cold, 2 workers", config)
    run("nothing changed", config)
    run("one moved limit", config, "--set", "filters.limits.chars.min=200")
    run("cold, 1 worker", write_config(config.parent, given.data, sources), workers=1)


if __name__ == "__main__":
    main()
