"""The `raycorpus` command."""

import gc
import sys
from typing import Annotated

import typer

from raycorpus import __version__
from raycorpus.cli.output import complain
from raycorpus.errors import UserError
from raycorpus.plugins import modules_in

app = typer.Typer(
    help="Build a traceable pretraining corpus, and explain it.",
    epilog="Start with `raycorpus init DIR`. Each command has its own --help.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Help lists them in the order in which a corpus needs them.
_ORDER = ("building", "inspecting", "trace", "reviewing", "takedown", "training")
_modules = modules_in("raycorpus.cli.commands")
for name in dict.fromkeys([*_ORDER, *_modules]):
    for command in _modules[name].COMMANDS:
        app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"raycorpus {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # a command makes many objects that last, and hardly any cycles
    try:
        app(prog_name="raycorpus")
    except (UserError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            complain(f"Error: {error.filename}: {error.strerror}.")
        else:
            complain(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # else Python searches them all for cycles on its way out
