"""Commands that check and explain releases."""

import typer

import raycorpus
from raycorpus.cli.options import AsJson, ReleasePath
from raycorpus.cli.output import complain, say, say_json


def verify(release: ReleasePath, as_json: AsJson = False) -> None:
    """Check a release's checksums and invariants."""
    opened = raycorpus.Release(release)
    faults, warnings = opened.verify(), opened.info["warnings"]
    if as_json:
        say_json({"release": opened.path, "ok": not faults, "faults": faults, "warnings": warnings})
    else:
        for warning in warnings:
            complain(f"Warning: {warning}")
        for fault in faults:
            say(f"Fault: {fault}")
        verdict = "is damaged. Restore it from a copy, or build it again" if faults else "is sound"
        say(f"{opened.path} {verdict}.")
    raise typer.Exit(1 if faults else 0)


COMMANDS = [verify]
