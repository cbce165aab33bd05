"""Commands that honour a takedown: forget and gc."""

from typing import Annotated

import typer

from raycorpus.cli.options import AsJson, ConfigPath, Overrides
from raycorpus.cli.output import complain, say, say_json, say_table

_ROWS_SHOWN = 20


def forget(
    config: ConfigPath,
    id: Annotated[str | None, typer.Option(help="A record's id, as SOURCE:RECORD_ID.")] = None,
    url: Annotated[
        str | None, typer.Option(metavar="GLOB", help="Such as 'https://a.example/*'.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="A whole source.")] = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Keep records out of later builds.

    Their copies and their descendants are left out too.
    """
    from raycorpus.config.load import load_config
    from raycorpus.takedown import forget as library

    result = library.forget(load_config(config, overrides or ()), id=id, url=url, source=source)
    if not result["releases"]:
        complain(
            "Warning: no release holds such a record. Later builds will leave out any that match."
        )
    if as_json:
        say_json(result)
        return
    for release in result["releases"]:
        ranges = {span["id"]: span for span in release["tokens"]}
        rows = [
            (
                r["id"],
                r["status"],
                r["why"],
                *(ranges.get(r["id"], {}).get(k) for k in ("shard", "start", "end")),
            )
            for r in release["records"]
        ]
        say(f"{release['release']}: {len(rows):,} records, {len(ranges):,} of them in its tokens")
        say_table(["id", "status", "denied by", "shard", "start", "end"], rows[:_ROWS_SHOWN])
        say(
            f"and {len(rows) - _ROWS_SHOWN:,} more; --json lists all\n"
            if rows[_ROWS_SHOWN:]
            else ""
        )
    say(f"Added {result['added']:,} entries to {result['deny_list']}.")
    say("Releases never change. Build again for one without them; `raycorpus gc` clears the cache.")


def gc(
    config: ConfigPath,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Clear the cache of unneeded work and denied text.

    Releases and raw files are never touched.
    """
    from raycorpus.config.load import load_config
    from raycorpus.takedown.gc import find_garbage

    garbage = find_garbage(load_config(config, overrides or ()))
    summary = garbage.summary()
    if not as_json:
        kinds = {"needed by no release": "unneeded", "holding denied text": "denied"}
        say_table(
            ["cache entries", "files", "bytes"],
            [(k, *summary[v].values()) for k, v in kinds.items()],
        )
        for heading, places in (("releases", garbage.releases), ("raw files", garbage.raw_files)):
            if places:
                say(f"\nThese {heading} still hold denied text, and only you can erase it there:")
                say("\n".join(f"  {place}" for place in places))
    if garbage.build_running:
        complain("A build is running, so its new entries stay. Run gc again when it has ended.")
    if not dry_run:
        garbage.remove()
    if as_json:
        say_json(summary | {"removed": not dry_run})
    else:
        say("\nNothing was removed." if dry_run else "\nThe cache entries were removed.")


COMMANDS = [forget, gc]
