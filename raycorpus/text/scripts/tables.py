"""Reads the tables that `tools/script_tables.py` writes."""

from importlib.resources import files


def table_lines(name: str) -> list[str]:
    text = files("raycorpus.text.scripts").joinpath(f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]
