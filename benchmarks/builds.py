"""Writes configs for the benchmarks, and runs measured builds through the command line."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

from benchmarks.processes import Usage, measure


def sources_in(folder: Path) -> list[dict[str, Any]]:
    """One source for each folder inside."""
    return [{"name": path.name, "path": str(path)} for path in sorted(folder.iterdir())]


def corpus_sources(data: Path) -> list[dict[str, Any]]:
    return sources_in(data / "corpus")


def write_config(folder: Path, data: Path, sources: list[dict[str, Any]], **settings: Any) -> Path:
    """A config in an emptied folder: default settings, with the tokenizer of the data folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    config = {
        "name": "bench",
        "sources": sources,
        "tokenizer": {"file": str(data / "tokenizer.json")},
    }
    (folder / "corpus.yaml").write_text(yaml.safe_dump(config | settings))
    return folder / "corpus.yaml"


def command(*arguments: str | Path) -> Usage:
    return measure([sys.executable, "-m", "raycorpus", *arguments])


def build(config: Path, *options: str, workers: int = 2) -> tuple[Usage, dict[str, Any]]:
    """What the build cost, and what it printed as JSON."""
    usage = command("build", config, "--json", "--workers", str(workers), *options)
    return usage, json.loads(usage.stdout)


def text_bytes(result: dict[str, Any], status: str | None = None) -> int:
    rows = result["counts"]["by_source"]
    return sum(row["bytes"] for row in rows if status in (None, row["status"]))
