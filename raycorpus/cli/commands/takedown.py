"""Commands that honour a takedown: forget and gc."""

from typing import Annotated, Any

import typer

from raycorpus.cli.options import AsJson, ConfigPath, Overrides
from raycorpus.cli.output import complain, say, say_json, say_table

_ROWS_SHOWN = 20
_PLACES = {
    "releases_with_denied_text": "These releases still hold denied text. Only you can delete them",
    "raw_files_with_denied_text": "These raw files still hold denied text. Only you can edit them",
    "raw_files_changed_since": (
        "These raw files held denied text and have changed since. To check them, pin, build and "
        "run gc again"
    ),
}


def forget(
    config: ConfigPath,
    id: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE:RECORD_ID", help="One record.")
    ] = None,
    url: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="An address, or a pattern such as 'a.example/*'."),
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A whole source.")
    ] = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Keep records out of later builds.

    Their copies and their descendants are left out too. Each option may be repeated.
    """
    from raycorpus.config.load import load_config
    from raycorpus.takedown import forget as library

    result = library.forget(load_config(config, overrides or ()), id=id, url=url, source=source)
    for glob in result["unmatched_urls"]:
        site = "" if "*" in glob else f" For all below it, forget '{glob.rstrip('/')}/*' too."
        complain(f"Warning: no release has a URL like {glob}. Later builds leave out any.{site}")
    if lost := result["texts_not_found"]:
        complain(
            f"Warning: the text of {len(lost):,} records, such as {lost[0]}, is no longer in the "
            "cache, a release or the inputs, so a near copy that comes later would not be "
            "recognised. If you can, restore the pinned input file and forget them again."
        )
    if as_json:
        say_json(result)
        return
    for release in result["releases"]:
        _say_affected(release)
    say(f"Entries added to {result['deny_list']}: {result['added']:,}.")
    say("Releases never change. Build again for one without them; `raycorpus gc` clears the cache.")


def _say_affected(release: dict[str, Any]) -> None:
    records = release["records"]
    spans = {span["id"]: (span["shard"], span["start"], span["end"]) for span in release["tokens"]}
    say(f"{release['release']}: {len(records):,} records, {len(spans):,} of them in its tokens")
    say_table(
        ["id", "status", "denied by", "shard", "start", "end"],
        [
            (r["id"], r["status"], r["why"], *spans.get(r["id"], [None] * 3))
            for r in records[:_ROWS_SHOWN]
        ],
    )
    if len(records) > _ROWS_SHOWN:
        say(f"and {len(records) - _ROWS_SHOWN:,} more; --json lists all")
    say()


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
        for key, heading in _PLACES.items():
            if summary[key]:
                say("\n  ".join([f"\n{heading}:", *summary[key]]))
    if garbage.build_running:
        complain("A build is running, so its new entries stay. Run gc again when it has ended.")
    if not dry_run:
        garbage.remove()
        if learned := summary["added_to_deny_list"]:
            complain(f"Entries added to the deny list, so that these texts stay out: {learned:,}.")
    if as_json:
        say_json(summary | {"removed": not dry_run})
    else:
        say("\nNothing was removed." if dry_run else "\nThe cache entries were removed.")


COMMANDS = [forget, gc]
