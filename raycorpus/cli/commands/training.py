"""Commands that hand a release to training."""

from typing import Annotated

import typer

import raycorpus
from raycorpus.cli.options import AsJson, ReleasePath
from raycorpus.cli.output import complain, say, say_json, say_table


def export(
    release: ReleasePath,
    folder: Annotated[str, typer.Argument(metavar="OUT", help="A new or empty folder or URL.")],
    layout: Annotated[str, typer.Option("--format", help="nanogpt, nanotron or jsonl.")],
    as_json: AsJson = False,
) -> None:
    """Write a release in another trainer's layout.

    Documents that were denied after the release was built are left out.
    """
    from raycorpus.takedown.since import denied_since
    from raycorpus.training.export import export

    receipt = export(raycorpus.Release(release), folder, layout, denied_since)
    if as_json:
        say_json(receipt)
        return
    for note in receipt["notes"]:
        complain(f"Note: {note}")
    say(f"Wrote {len(receipt['files']):,} files to {receipt['folder']}.")


def ablate(
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE...", help="Two or more.")],
    out: Annotated[
        str, typer.Option(metavar="DIR", help="For the results, plot and checkpoints.")
    ] = "ablation",
    tokens: Annotated[
        str | None, typer.Option(metavar="N", help="The budget of each run, such as 2M.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Runs for each release.")] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="RELEASE", help="Whose validation text to score. Default: the first."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in width=128."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare releases by training a tiny model on each. Run it again to resume."""
    from raycorpus.config.overrides import with_overrides
    from raycorpus.training.ablation.compare import ablate
    from raycorpus.training.ablation.recipe import Recipe
    from raycorpus.training.settings import validated

    given = {
        key: value for key, value in {"tokens": tokens, "seeds": seeds}.items() if value is not None
    }
    recipe = validated(Recipe, "ablate", with_overrides(given, overrides or ()))
    origin = raycorpus.Release(validation) if validation else None
    report = ablate([raycorpus.Release(path) for path in releases], out, recipe, origin, complain)
    if as_json:
        say_json(report)
        return
    say_table(
        ["release", "bits per byte", "deviation", "seeds"],
        [
            (
                r["name"],
                *(f"{r[key]:.4f}" for key in ("bits_per_byte", "deviation")),
                " ".join(f"{score:.4f}" for score in r["seeds"]),
            )
            for r in report["results"]
        ],
    )
    scored = report["validation"]
    say(f"\n{report['verdict']}")
    say(
        f"Scored on {scored['bytes']:,} bytes of {scored['documents']:,} validation documents. "
        f"Left out: {scored['left_out_in_train']:,} that a release has in train, and "
        f"{scored['left_out_seen']:,} whose passages are in the batches."
    )
    say("\n".join(report["caveats"]))
    say(f"Plot: {report['plot']}")


COMMANDS = [export, ablate]
