"""Commands that make a release: init, pin and build, and the schema of their config."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from raycorpus.cli.options import AsJson, ConfigPath, Overrides
from raycorpus.cli.output import complain, say, say_json, say_table
from raycorpus.cli.progress import show_progress


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")],
    as_json: AsJson = False,
) -> None:
    """Write a config and demo records that build as they are."""
    from raycorpus.demo import write_demo

    config = write_demo(folder)
    if as_json:
        say_json({"config": str(config.absolute())})
    else:
        say(f"Wrote {config} and its records. Next:\n  raycorpus build {shlex.quote(str(config))}")


def pin(config: ConfigPath, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Record each input file's size and SHA-256 in the manifest."""
    from raycorpus.config.load import load_config
    from raycorpus.stages import pin as stage

    settings = load_config(config, overrides or ())
    manifest = stage.pin(settings, again=True).manifest
    sources, benchmarks = (
        {
            name: {"files": len(own.files), "bytes": sum(file.size for file in own.files)}
            for name, own in pinned.items()
        }
        for pinned in (manifest.sources, manifest.benchmarks)
    )
    if as_json:
        say_json({"manifest": settings.manifest_url, "sources": sources, "benchmarks": benchmarks})
    else:
        listed = [*sources.items(), *((f"{n} (benchmark)", b) for n, b in benchmarks.items())]
        say_table(["source", "files", "bytes"], [(n, *s.values()) for n, s in listed])
        say(f"\nPinned in {settings.manifest_url}")


def build(
    config: ConfigPath,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the next of v1, v2, ...")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: one for each core.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be built, and why.")
    ] = False,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Build a release, reusing whatever has not changed."""
    from raycorpus import forecast, pipeline

    if dry_run:
        found = forecast.forecast(config, release=release, overrides=overrides or ())
        (say_json if as_json else _say_forecast)(found)
        return

    with show_progress() as progress:
        built = pipeline.build(
            config, release=release, workers=workers, overrides=overrides or (), progress=progress
        )
    if as_json:
        result = {"release": built.path, "new": built.is_new, "stages": built.stages}
        say_json(result | {key: built.info[key] for key in ("counts", "warnings")})
    else:
        _say_counts(built.info)
        say(f"\n{'Built' if built.is_new else 'Nothing changed since'} {built.path}")
        if built.is_new:
            say(
                "Open its report.html in a browser, or ask about a record with `raycorpus explain`."
            )
    for warning in built.info["warnings"]:
        complain(f"Warning: {warning}")


def _say_forecast(found: dict[str, Any]) -> None:
    from rich.filesize import decimal

    if found["release"]:
        say(f"Nothing changed since {found['release']}")
        return

    def verdict(computed: int | None) -> str:
        if computed is None:
            return "only where earlier results change"
        return f"at least {computed:,} tasks" if computed else "nothing"

    rows = [
        (name, tasks["reused"], verdict(tasks["computed"]))
        for name, tasks in found["stages"].items()
    ]
    say_table(["stage", "cached", "to compute"], rows)
    say(f"\nWhy, against {found['compared_with']}:" if found["compared_with"] else "\nWhy:")
    say("\n".join(f"  {reason}" for reason in found["why"]))
    peak, cache = (decimal(int(found["disk"][part])) for part in ("peak", "cache"))
    say(f"\nA build from nothing needs about {peak} of disk, {cache} of it cache.")


def _say_counts(info: dict[str, Any]) -> None:
    from raycorpus.release.layout import SPLITS, STATUSES

    counts = info["counts"]["by_source"]
    statuses = [s for s in STATUSES if s != "segmented" or info["counts"]["segments"]]
    sources = [
        (s["name"], [r for r in counts if r["source"] == s["name"]])
        for s in info["config"]["sources"]
    ]
    sources.append(("total", counts))

    def total(rows: list[dict[str, Any]], of: str, **where: str) -> int:
        return sum(row[of] for row in rows if where.items() <= row.items())

    say_table(
        ["source", "records", *statuses],
        [
            (n, total(r, "records"), *(total(r, "records", status=s) for s in statuses))
            for n, r in sources
        ],
    )
    say()
    say_table(
        ["kept", *(heading for split in SPLITS for heading in (split, "tokens"))],
        [
            (
                n,
                *(
                    total(r, of, status="kept", split=s)
                    for s in SPLITS
                    for of in ("records", "tokens")
                ),
            )
            for n, r in sources
        ],
    )


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from raycorpus.config.schema import json_schema

    say_json(json_schema())


COMMANDS = [init, pin, build, schema]
