"""Takes from a list of format version 1 what it holds only because ids were reused.

That version learned every text that a listed id had in any release, then every id of those texts,
and so on. Such a line shows itself by an id that an earlier line has with another text. It is
dropped with all that it led to, except what the requests themselves still reach.
"""

import hashlib
import io
import shlex
from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.kernels import Array
from raycorpus.stages.deny.denylist import DenyList, is_id_request, numbered_lines
from raycorpus.stages.deny.entries import lines_of, plain_ids
from raycorpus.stages.deny.format_1 import may_have_swollen
from raycorpus.stages.deny.matches import Reach
from raycorpus.takedown.choices import (
    FINGERPRINT_CHARS,
    Choice,
    choices_for,
    distinct_texts,
    excerpt_of,
    must_choose,
    split_fingerprint,
)
from raycorpus.takedown.follow import Followed, tables_of
from raycorpus.takedown.named import Named
from raycorpus.takedown.stored import History, StoredRelease


def repair_list(
    config: Config,
    listed: DenyList,
    history: History,
    chosen: list[str],
    release: str | None,
    all_texts: bool,
    command: str,
) -> dict[str, Any]:
    entries, releases = listed.entries, history.releases
    data = files.read(listed.url) if len(entries) else b""
    lines = [line for _, line in numbered_lines(io.BytesIO(data))]
    is_old, fingerprints = values(may_have_swollen(entries)), entries["fingerprint"]
    report: dict[str, Any] = {
        "deny_list": listed.url,
        "backup": None,
        "lifted": [],
        "entries": len(entries),
    }
    if not is_old.any():
        return report | {"missing_files": []}
    meant = _meant(config, listed, lines, releases, chosen, release, all_texts, command)

    def lines_with(texts: set[str] | dict[str, str | None]) -> Array:
        return values(pc.and_(is_old, pc.is_in(fingerprints, pa.array(list(texts), pa.string()))))

    def reached(roots: pa.Table) -> dict[str, str | None]:
        return _texts_reached(Followed(releases, tables_of(listed, roots), listed.unbound_ids))

    suspects = _suspects(entries.filter(is_old), meant)
    # Segments were also learned from other documents with the same upstream id.
    is_segment = pc.match_substring_regex(plain_ids(entries["id"]), r"@\d+-\d+$").fill_null(False)
    cascade = reached(entries.filter(lines_with(suspects) | (is_old & values(is_segment))))
    # A URL or a source can rightly have had several texts under one id, in a deleted release.
    if entries["url"].null_count < len(entries) or entries["source"].null_count < len(entries):
        suspects &= cascade.keys()
    asked = set().union(*meant.values())
    doubtful = lines_with({*suspects, *cascade} - asked)
    rest = DenyList(listed.url, entries.filter(~doubtful), "", listed.bound_by_builds)
    dropped = doubtful & ~lines_with(reached(rest.in_force)) if doubtful.any() else doubtful

    # As lines of the present version, the rest no longer look swollen.
    rewritten = (line.decode() for line in lines_of(entries.filter(is_old & ~dropped)))
    kept = [next(rewritten) if is_old[i] else lines[i] for i in np.flatnonzero(~dropped)]
    repaired = "".join(f"{line}\n" for line in kept).encode()
    names = (f"{listed.url}.before-repair{f'-{n}' * (n > 1)}" for n in count(1))
    files.write(backup := next(name for name in names if not files.exists(name)), data)

    def replaced(now: bytes) -> bytes:
        if now not in (data, repaired) or len(lines) != len(entries):
            raise UserError(f"{listed.url} changed during the repair. Run it again.")
        return repaired

    files.update(listed.url, replaced)
    gone = entries.select(["fingerprint", "id"]).filter(dropped).to_pydict().values()
    lifted = [
        {"id": id, "fingerprint": text[:FINGERPRINT_CHARS], "excerpt": cascade.get(text)}
        for text, id in dict(zip(*gone, strict=True)).items()
    ]
    changes = {"backup": backup, "lifted": lifted, "entries": len(kept)}
    return report | changes | {"missing_files": history.missing}


def _meant(
    config: Config,
    listed: DenyList,
    lines: list[str],
    releases: list[StoredRelease],
    chosen: list[str],
    release: str | None,
    all_texts: bool,
    command: str,
) -> dict[str, set[str]]:
    """For each id that the user asked to forget, the fingerprints of the texts that it meant."""
    entries = listed.entries
    ids, texts = plain_ids(entries["id"]).to_pylist(), entries["fingerprint"].to_pylist()
    learned: defaultdict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(values(may_have_swollen(entries))).tolist():
        for id in {ids[row], entries["id"][row].as_py()}:
            learned[id].append(row)
    requests: dict[str, int] = {}
    for row in np.flatnonzero(values(is_id_request(entries))).tolist():
        if (id := entries["id"][row].as_py()) in learned:
            requests.setdefault(id, row)
    bases = {name: name if name in requests else split_fingerprint(name)[0] for name in chosen}
    if unknown := [name for name, base in bases.items() if base not in requests]:
        raise UserError(f"The list has no request of format version 1 for '{unknown[0]}'.")

    built_at, meant, open_choices = _lengths_at_builds(lines, releases), {}, []
    for choice in choices_for(config, releases, list(requests)):
        id, rows = choice.id, learned[choice.id]
        # What `forget` itself wrote was in the list by the next build. `gc` added the rest.
        end = min((length for length in built_at if length > requests[id]), default=len(lines))
        early = {texts[row] for row in [row for row in rows if row < end] or rows[:1]}
        picks = [name for name, base in bases.items() if base == id]
        wanted = tuple(split_fingerprint(name)[1] for name in picks if name != id)
        options = _options(choice, dict.fromkeys(texts[row] for row in rows))
        if not (options := _narrowed(options, early, wanted, release)):
            raise UserError(f"The list has no such text for '{id}'. Run {command} --repair.")
        distinct = distinct_texts([record for records in options.values() for record in records])
        if len(distinct) > 1 and not (wanted or (all_texts and (picks or not chosen))):
            open_choices.append(Choice(id, distinct, True))
        meant[id] = set(options)
    if open_choices:
        outcome = (
            "The list does not show which was meant, so it is unchanged. --id may be repeated."
        )
        made = "".join(f" --id {shlex.quote(name)}" for name in chosen)
        raise must_choose(open_choices, f"{command} --repair{made}", outcome)
    return meant


def _options(choice: Choice, listed: dict[str, None]) -> dict[str, list[Named]]:
    """The records that hold each of an id's listed texts. A stand-in serves where none does."""
    records = [record for text in choice.texts for record in text]
    return {
        text: [record for record in records if text in record.fingerprints]
        or [Named(choice.id, choice.id, "a deleted release", None, [text], None, pa.table({}))]
        for text in listed
    }


def _narrowed(
    options: dict[str, list[Named]], early: set[str], wanted: tuple[str, ...], release: str | None
) -> dict[str, list[Named]]:
    """By the fingerprints that the user gave, or else to the early texts, or to a release's."""
    is_open = len(distinct_texts([options[text][0] for text in options if text in early])) > 1

    def is_meant(text: str) -> bool:
        if wanted:
            return any(own.startswith(wanted) for own in options[text][0].fingerprints)
        if release and is_open:
            return any(record.place == release for record in options[text])
        return text in early

    return {text: records for text, records in options.items() if is_meant(text)}


def _lengths_at_builds(lines: list[str], releases: list[StoredRelease]) -> list[int]:
    """How many of these lines the list had when each release was built."""
    recorded = {release.info["deny"]["sha256"] for release in releases}
    digest, lengths = hashlib.sha256(), []
    for length, line in enumerate(lines, 1):
        digest.update(f"{line}\n".encode())
        if digest.hexdigest() in recorded:
            lengths.append(length)
    return lengths


def _suspects(old: pa.Table, meant: dict[str, set[str]]) -> set[str]:
    """The texts that first came into the list under an id that had meant another."""
    first_text: dict[str, str] = {}
    verdicts = dict.fromkeys(set().union(*meant.values()), False)
    ids, texts = plain_ids(old["id"]).to_pylist(), old["fingerprint"].to_pylist()
    for id, text in zip(ids, texts, strict=True):
        verdicts.setdefault(text, id in meant or first_text.get(id, text) != text)
        first_text.setdefault(id, text)
    return {text for text, is_suspect in verdicts.items() if is_suspect}


def _texts_reached(followed: Followed) -> dict[str, str | None]:
    """An excerpt of each denied text, by the fingerprints that format version 1 may give it."""
    found: dict[str, str | None] = {}
    for block, own in (pair for r in followed.releases for pair in followed.denied_in(r)):
        rows, records = np.flatnonzero(own.reach > Reach.RECORD), block.records()
        view = records.views[0].take(rows).texts
        texts = pc.if_else(view.missing, None, pc.utf8_slice_codeunits(view.strings, 0, 200))
        old, in_ledger = records.format_1_views[0].take(rows), records.table["fingerprint"]
        for names in (in_ledger.take(rows), old.fingerprints):
            for name, text in zip(names.to_pylist(), texts.to_pylist(), strict=True):
                if name:
                    found[name] = found.get(name) or (text and excerpt_of(text))
    return found
