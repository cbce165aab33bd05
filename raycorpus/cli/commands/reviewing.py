"""Commands that draw samples from a release, and train a classifier on it."""

from typing import Annotated, Any

import typer

import raycorpus
from raycorpus.cli.options import AsJson, ReleasePath
from raycorpus.cli.output import cell, complain, say, say_json, say_table

Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Workspace = Annotated[
    str | None, typer.Option(metavar="DIR", help="Where the cache is, if it has been moved.")
]
_EXAMPLES = "A source, `kept`, `rejected`, `reason:RULE` or a file of records; may be repeated."


def _several(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeat it, or use commas.")


def _split(given: list[str] | None) -> list[str]:
    return [name.strip() for names in given or [] for name in names.split(",") if name.strip()]


def sample(
    release: ReleasePath,
    size: Annotated[
        int,
        typer.Option("--size", "--n", "-n", min=1, max=100_000, help="Records in each stratum."),
    ] = 20,
    by: Annotated[
        list[str] | None, _several("KEY", "Strata: source, language, length, status, reason.")
    ] = None,
    near: Annotated[
        str | None, typer.Option(metavar="COLUMN[=VALUE]", help="Either side of a limit.")
    ] = None,
    source: Annotated[list[str] | None, _several("NAME", "Only this source.")] = None,
    status: Annotated[list[str] | None, _several("NAME", "Only this status.")] = None,
    reason: Annotated[list[str] | None, _several("RULE", "Only with this reason.")] = None,
    language: Annotated[list[str] | None, _several("CODE", "Only this language.")] = None,
    seed: Seed = 0,
    chars: Annotated[int, typer.Option(min=0, help="Characters shown; --json has all.")] = 400,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Default: sample-KIND-HASH.json, here.")
    ] = None,
    workspace: Workspace = None,
    as_json: AsJson = False,
) -> None:
    """Draw records to read, dropped ones too.

    The sample is seeded, and its ids are saved.
    """
    from raycorpus.review import sample as sampling
    from raycorpus.review.texts import CACHE_GONE

    among = sampling.Among(*map(_split, (source, status, reason, language)))
    opened = raycorpus.Release(release)
    drawn = sampling.sample(
        opened, size, seed=seed, by=_split(by), near=near, among=among, workspace=workspace
    )
    drawn["saved"] = sampling.save(drawn, out)
    if as_json:
        say_json(drawn)
    else:
        _show_sample(drawn, chars)
    if any(record["no_text"] == CACHE_GONE for record in drawn["records"]):
        complain(f"Warning: {CACHE_GONE}.")


def _show_sample(drawn: dict[str, Any], chars: int) -> None:
    for record in drawn["records"]:
        facts = [record["id"], record["status"], record["language"] or "unknown"]
        facts += [] if record["value"] is None else [cell(record["value"])]
        say(f"[{cell(record['stratum'])}] {'  '.join(map(cell, facts))}")
        for why in record["reasons"] or []:
            limit = why["limit"] is not None and f"{cell(why['value'])}, limit {cell(why['limit'])}"
            say(f"  {why['rule']}: {limit or cell(why['detail'])}")
        text = record["text"] if record["text"] is not None else record.get("excerpt")
        shown = (
            f"({record['no_text']})" if text is None else text[:chars] + "…" * (len(text) > chars)
        )
        say("".join(f"  | {line}\n" for line in shown.expandtabs(4).split("\n")))
    strata = [(s["stratum"], len(s["ids"]), s["population"]) for s in drawn["strata"]]
    say_table(["stratum", "drawn", "of"], strata)
    caution = "" if drawn["kind"] == "uniform" else " Its shares are not those of the corpus."
    say(f"\nA {drawn['kind'].replace('_', '-')} sample.{caution} Saved in {drawn['saved']}")


def classifier(
    release: ReleasePath,
    positive: Annotated[list[str], typer.Option(metavar="WHAT", help=_EXAMPLES)],
    negative: Annotated[list[str], typer.Option(metavar="WHAT", help=_EXAMPLES)],
    out: Annotated[str, typer.Option(metavar="FILE", help="The model.")] = "classifier.json",
    max_examples: Annotated[int, typer.Option(min=5, metavar="N", help="On each side.")] = 10_000,
    seed: Seed = 0,
    workspace: Workspace = None,
    as_json: AsJson = False,
) -> None:
    """Train a quality classifier from examples.

    It never trains on the release's validation or test groups.
    """
    from raycorpus.review.classifier import train_classifier

    opened = raycorpus.Release(release)
    report = train_classifier(
        opened, positive, negative, out, seed=seed, max_examples=max_examples, workspace=workspace
    )
    if as_json:
        say_json(report)
        return
    sides = [(s, report[s]["trained_on"], report[s]["held_out"]) for s in ("positive", "negative")]
    say_table(["examples", "trained on", "held out"], sides)
    for why, count in report["left_out"].items():
        say(f"Left out: {count:,} {why.replace('_', ' ')}")
    say(f"\nHeld-out AUC: {report['auc']:.4f}\n\nScores of records that it did not train on:")
    spreads = [(source, *spread.values()) for source, spread in report["sources"].items()]
    say_table(["source", "records", "mean", "p10", "median", "p90"], spreads)
    say(f"\nWrote {report['model']}. To score with it, add to the config:")
    say(f"  filters: {{classifiers: {{quality: {out}}}, limits: {{quality: {{min: 0.5}}}}}}")


COMMANDS = [sample, classifier]
