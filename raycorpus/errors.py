"""The one exception that users are meant to see, and the wording its messages share."""

import difflib
from collections.abc import Iterable, Mapping


class UserError(Exception):
    """Something the user can fix. The message names the cause and the fix."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A hint that names the valid choice closest to a mistyped one."""
    typed, choices = name.lower(), sorted(valid)
    longer = [choice for choice in choices if len(typed) > 2 and typed in choice]
    best = difflib.get_close_matches(typed, choices, n=1, cutoff=0.75)
    best = best or difflib.get_close_matches(typed, longer or choices, n=1, cutoff=0)
    return f"did you mean '{best[0]}'?" if best else "there is none to choose from."


def refuse_newer(stored: object, known: int, where: str) -> None:
    """`stored` is parsed JSON. Call it first: a newer format may differ in any other way."""
    version = stored.get("format_version") if isinstance(stored, Mapping) else None
    if isinstance(version, int) and version > known:
        raise UserError(f"{where} has format version {version}. Upgrade raycorpus to read it.")
