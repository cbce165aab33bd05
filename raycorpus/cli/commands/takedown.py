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
        list[str] | None,
        typer.Option(metavar="SOURCE:RECORD_ID", help="One record. Add #FINGERPRINT to choose."),
    ] = None,
    url: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="An address, or a pattern such as 'a.example/*'."),
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A whole source.")
    ] = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take each id as this release has it.")
    ] = None,
    all_texts: Annotated[
        bool, typer.Option("--all-texts", help="Take every text that an id has named.")
    ] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Lift what raycorpus 0.1.0 denied through reused ids.")
    ] = False,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Keep records out of later builds.

    Their copies and their descendants are left out too. --id, --url and --source may be repeated.
    """
    from raycorpus.takedown import forget as library

    result = library.forget(
        config,
        id=id,
        url=url,
        source=source,
        release=release,
        all_texts=all_texts,
        repair=repair,
        overrides=overrides or (),
    )
    _warn_of_missing(result["missing_files"])
    if repair:
        (say_json if as_json else _say_repaired)(result)
        return
    for glob in result["unmatched_urls"]:
        site = "" if "*" in glob else f" For all below it, forget '{glob.rstrip('/')}/*' too."
        complain(f"Warning: no release has a URL like {glob}. Later builds leave out any.{site}")
    for glob in result["patterns_with_secrets"]:
        complain(
            f"Warning: the list now shows the pattern {glob}, which holds a secret or an e-mail "
            "address. If it must not, put `*` in that place, or forget whole addresses."
        )
    if lost := result["texts_not_found"]:
        complain(
            f"Warning: the text of {len(lost):,} records, such as {lost[0]}, is no longer in the "
            "cache, a release or the inputs, so a near copy that comes later would not be "
            "recognised. If you can, restore the pinned input file and forget them again."
        )
    if as_json:
        say_json(result)
        return
    for affected in result["releases"]:
        _say_affected(affected)
    say(f"Entries added to {result['deny_list']}: {result['added']:,}.")
    say("Releases never change. Build again for one without them; `raycorpus gc` clears the cache.")


def _say_affected(release: dict[str, Any]) -> None:
    records, count, kept = (release[key] for key in ("records", "record_count", "kept_count"))
    spans = {span["id"]: (span["shard"], span["start"], span["end"]) for span in release["tokens"]}
    say(f"{release['release']}: {count:,} records, {kept:,} of them in its tokens")
    say_table(
        ["id", "status", "denied by", "shard", "start", "end"],
        [
            (r["id"], r["status"], r["why"], *spans.get(r["id"], [None] * 3))
            for r in records[:_ROWS_SHOWN]
        ],
    )
    if count > _ROWS_SHOWN:
        say(f"and {count - _ROWS_SHOWN:,} more; --json lists {len(records):,}")
    say()


def _say_repaired(result: dict[str, Any]) -> None:
    if not result["backup"]:
        say(f"{result['deny_list']} needs no repair.")
        return
    if lifted := result["lifted"]:
        say_table(list(lifted[0]), [list(text.values()) for text in lifted[:_ROWS_SHOWN]])
    if len(lifted) > _ROWS_SHOWN:
        say(f"and {len(lifted) - _ROWS_SHOWN:,} more, which are in the backup")
    say(f"Texts no longer denied: {len(lifted):,}. Entries left: {result['entries']:,}.")
    say(f"The list as it was is in {result['backup']}. Build again to get the records back.")


def _warn_of_missing(urls: list[str]) -> None:
    if urls:
        more = [f"and {len(urls) - _ROWS_SHOWN:,} more"] * (len(urls) > _ROWS_SHOWN)
        heading = "Warning: these files of releases are missing, so what they held is not checked:"
        complain("\n  ".join([heading, *urls[:_ROWS_SHOWN], *more]))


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
    _warn_of_missing(garbage.missing_files)
    for warning in garbage.warnings:
        complain(f"Warning: {warning}")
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
