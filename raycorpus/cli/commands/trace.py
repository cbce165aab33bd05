"""The command that leads from a token, or a step of training, back to its sources."""

from typing import Annotated, Any

import typer

import raycorpus
from raycorpus.cli.explanations import say_trace
from raycorpus.cli.options import AsJson, ReleasePath
from raycorpus.cli.output import say_json, say_table
from raycorpus.errors import UserError


def trace(
    release: ReleasePath,
    shard: Annotated[
        str | None, typer.Option(metavar="PATH", help="A .bin file of the release.")
    ] = None,
    token: Annotated[
        int | None, typer.Option(metavar="N", help="A position in it, from 0.")
    ] = None,
    source: Annotated[
        bool, typer.Option("--source", help="Also fetch and check the original record.")
    ] = False,
    step: Annotated[
        int | None, typer.Option(metavar="N", help="List the documents of this batch, from 0.")
    ] = None,
    state: Annotated[
        str | None, typer.Option(metavar="FILE", help="The loader's state_dict(), as JSON.")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Without --state: the global batch.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The loader's seed.")] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="The loader's split.")] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="The loader's epochs.")] = None,
    drop_last: Annotated[bool, typer.Option("--drop-last", help="The loader's drop_last.")] = False,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="The loader's changes, as in packing.length=512."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show where a token or a training batch came from.

    Give --shard and --token for a token, or --step for a batch.
    """
    given = {"batch_size": batch_size, "seed": seed, "split": split, "epochs": epochs}
    given["drop_last"] = drop_last or None
    settings = {name: value for name, value in given.items() if value is not None}
    if step is not None and shard is None and token is None and not source:
        _trace_step(release, step, state, settings, overrides or [], as_json)
    elif step is None and shard is not None and token is not None:
        found = raycorpus.Release(release).trace(shard, token, source=source)
        (say_json if as_json else say_trace)(found)
    else:
        raise UserError("Give either --shard and --token (with --source, if wanted), or --step.")


def _trace_step(
    release: str,
    step: int,
    state: str | None,
    settings: dict[str, Any],
    overrides: list[str],
    as_json: bool,
) -> None:
    from raycorpus import files
    from raycorpus.config.overrides import with_overrides
    from raycorpus.training.trace import trace_step

    changes = with_overrides({}, overrides)
    if unknown := changes.keys() - {"packing", "mixture"}:
        raise UserError(f"--set {min(unknown)}: only keys of `packing` and `mixture` apply here.")
    if state and changes:
        raise UserError("The state holds the run's packing and mixture, so leave out --set.")
    if state:
        saved = files.read_json(files.absolute(state))
        loader = raycorpus.Loader.from_state(release, saved, **settings)
    elif {"batch_size", "seed"} <= settings.keys():
        loader = raycorpus.Loader(release, **settings, **changes)
    else:
        raise UserError(
            "--step needs the run's settings: --state FILE, or --batch-size and --seed."
        )
    found = trace_step(loader, step)
    epoch = step // loader.steps_per_epoch
    if as_json:
        say_json({"step": step, "epoch": epoch, "split": loader.split, "documents": found})
        return
    say_table(
        ["row", "columns", "id", "locator", "characters", "text"],
        [
            (d["row"], _range(d, "column"), d["id"], d["locator"], _range(d, "char"), d["excerpt"])
            for d in found
        ],
    )


def _range(entry: dict[str, Any], name: str) -> str:
    return f"{entry[f'{name}_start']}-{entry[f'{name}_end']}"


COMMANDS = [trace]
