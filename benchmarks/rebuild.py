"""A large corpus on two workers, after one moved limit, and on one worker.

    python -m benchmarks.rebuild DATA INPUTS SCRATCH

INPUTS has a folder for each source, as `benchmarks.generate` writes them.
"""

from pathlib import Path

from benchmarks.arguments import Folder, run
from benchmarks.builds import build, sources_in, text_bytes, write_config


def main(data: Folder, inputs: Folder, scratch: Folder) -> None:
    sources = sources_in(inputs)

    def timed(title: str, config: Path, *options: str, workers: int = 2) -> None:
        usage, result = build(config, *options, workers=workers)
        kept = f"{result['counts']['kept']} kept of {text_bytes(result) / 1e6:.0f} MB"
        print(f"{title:24}{usage.cpu_seconds:7.1f} CPU s{usage.seconds:7.1f} s  {kept}", flush=True)

    config = write_config(scratch / "rebuild", data, sources)
    timed("cold, 2 workers", config)
    timed("nothing changed", config)
    timed("one moved limit", config, "--set", "filters.limits.chars.min=200")
    timed("cold, 1 worker", write_config(config.parent, data, sources), workers=1)


if __name__ == "__main__":
    run(main)
