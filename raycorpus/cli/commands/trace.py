"""The command that leads from a token back to its source."""

from typing import Annotated

import typer

import raycorpus
from raycorpus.cli.options import AsJson, ReleasePath
from raycorpus.cli.output import say_fields, say_json


def trace(
    release: ReleasePath,
    shard: Annotated[str, typer.Option(metavar="PATH", help="A .bin file of the release.")],
    token: Annotated[int, typer.Option(metavar="N", help="A position in it, from 0.")],
    source: Annotated[
        bool, typer.Option("--source", help="Also fetch and check the original record.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show where a token came from."""
    found = raycorpus.Release(release).trace(shard, token, source=source)
    (say_json if as_json else say_fields)(found)


COMMANDS = [trace]
