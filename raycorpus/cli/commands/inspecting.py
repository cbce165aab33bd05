"""Commands that check and explain releases."""

from typing import Annotated

import typer

import raycorpus
from raycorpus.cli.explanations import say_comparison, say_record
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


def explain(
    release: ReleasePath,
    record: Annotated[str, typer.Argument(metavar="ID", help="A record's id or URL.")],
    as_json: AsJson = False,
) -> None:
    """Show what happened to one record, and why.

    That is its origin, measurements, decision, relatives and tokens.
    """
    found = raycorpus.Release(release).explain(record)
    (say_json if as_json else say_record)(found)


def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="The earlier release.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The later release.")],
    records: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write every changed record as Parquet.")
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the comparison as a page.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two releases, and why."""
    found = raycorpus.Release(before).diff(after, records=records, html=html)
    (say_json if as_json else say_comparison)(found)
    for written in filter(None, (records, html)):
        complain(f"Wrote {written}")


COMMANDS = [verify, explain, diff]
