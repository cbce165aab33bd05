"""Arguments and options that several commands take."""

from typing import Annotated

import typer

ConfigPath = Annotated[str, typer.Argument(metavar="CONFIG", help="The corpus's YAML file.")]
ReleasePath = Annotated[str, typer.Argument(metavar="RELEASE", help="A release's folder or URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a config key; may be repeated."),
]
