"""Binds each requested id to a text, or says which texts the user must choose from."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.stages.deny.copies import STRICTEST_THRESHOLD, TextIndex
from raycorpus.stages.deny.entries import ENTRIES, with_columns
from raycorpus.stages.deny.ids import shown_ids
from raycorpus.stages.deny.learning import with_texts
from raycorpus.stages.deny.views import View
from raycorpus.takedown.named import Named, document_id, named_in, named_in_inputs
from raycorpus.takedown.stored import StoredRelease

FINGERPRINT_CHARS = 12
_WITH_FINGERPRINT = re.compile(r"(?s)(.+)#([0-9a-f]{6,64})(?:\.\d+)?")
_MOST_CLUSTERED = 100  # past this many, near copies are no longer brought together
_SHOWN = 20
_EXCERPT_CHARS = 40

Text = list[Named]  # the records that hold one text, or near copies of it


@dataclass(frozen=True)
class Choice:
    id: str  # as it was requested, but without credentials
    texts: list[Text]  # those that it may mean
    has_others: bool  # whether the id has also named a text that it does not mean

    def entries(self) -> pa.Table:
        """For all of `texts`. An entry has the newest id that its text has had."""
        records = {
            tuple(r.entries["fingerprint"].to_pylist()): r for text in self.texts for r in text
        }
        entries = pa.concat_tables([ENTRIES.empty_table(), *(r.entries for r in records.values())])
        is_reused = pa.scalar(self.has_others or len(self.texts) > 1 or None, pa.bool_())
        known = {"request": f"id {self.id}", "reused_id": is_reused}
        return with_columns(entries, **{k: pa.repeat(v, len(entries)) for k, v in known.items()})


def split_fingerprint(id: str) -> tuple[str, str]:
    """`ID#FINGERPRINT` as its two parts."""
    return (match[1], match[2]) if (match := _WITH_FINGERPRINT.fullmatch(id)) else (id, "")


def choices_for(
    config: Config, releases: list[StoredRelease], ids: list[str], release: str | None = None
) -> list[Choice]:
    """An id with credentials means only the record that had those, if that can still be told."""
    shown = shown_ids(pa.array(ids, pa.string())).to_pylist()
    wanted = {*shown, *(split_fingerprint(id)[0] for id in shown)}
    released = named_in(releases, wanted, with_raw_ids=shown != ids)
    holders: defaultdict[str, list[Named]] = defaultdict(list)
    for record in (*released, *named_in_inputs(config, releases, wanted)):
        for name in {record.id, record.upstream_id}:
            holders[name].append(record)
    found = []
    for given, id in zip(ids, shown, strict=True):
        is_upstream_id = any(record.upstream_id == id for record in holders[id])
        base, fingerprint = (id, "") if is_upstream_id else split_fingerprint(id)
        texts = distinct_texts(holders[base])
        meant = [text for text in texts if any(_is_meant(r, fingerprint, release) for r in text)]
        if given != id:
            raw = {None, document_id(given), document_id(split_fingerprint(given)[0])}
            meant = [text for text in meant if any(record.raw_id in raw for record in text)]
        found.append(Choice(id, meant, len(meant) < len(texts)))
    return found


def _is_meant(record: Named, fingerprint: str, release: str | None) -> bool:
    has_text = any(own.startswith(fingerprint) for own in record.fingerprints or [""])
    return has_text and release in (None, record.place)


def distinct_texts(records: list[Named]) -> list[Text]:
    """The same line of the same file is one text, however each release cleaned it."""
    texts: list[Text] = []
    seen: dict[object, Text] = {}
    # A withheld excerpt leaves nothing to choose by, so it counts only where there is no other.
    for record in [record for record in records if record.fingerprints] or records:
        keys = [*record.fingerprints, *filter(None, [record.origin])] or [""]
        if (text := next((seen[key] for key in keys if key in seen), None)) is None:
            texts.append(text := [])
        text.append(record)
        seen |= dict.fromkeys(keys, text)
    if not 1 < len(texts) <= _MOST_CLUSTERED:
        return texts
    view = View(lambda: pa.array([text[0].text for text in texts], pa.large_string()), True)
    entries = with_texts(pa.table({"id": [text[0].id for text in texts]}), view)
    leaders = np.full(len(texts), -1)
    for i in range(len(texts)):
        if leaders[i] < 0:
            is_near = TextIndex(entries.slice(i, 1), STRICTEST_THRESHOLD).near(view) >= 0
            leaders[(leaders < 0) & is_near] = leaders[i] = i
    return [
        [r for i in np.flatnonzero(leaders == one) for r in texts[i]] for one in np.unique(leaders)
    ]


def excerpt_of(text: str | None) -> str:
    if text is None:
        return "(its text is no longer at hand)"
    line = " ".join(text[: 4 * _EXCERPT_CHARS].split())
    return line if len(line) <= _EXCERPT_CHARS else f"{line[:_EXCERPT_CHARS]}…"


def must_choose(choices: list[Choice], command: str, outcome: str) -> UserError:
    lines = []
    for choice in choices[:_SHOWN]:
        lines.append(f"'{choice.id}' has named {len(choice.texts):,} different texts:")
        for text in choice.texts[:_SHOWN]:
            places = ", ".join(dict.fromkeys(record.place for record in text))
            name = f"{text[0].upstream_id}#{text[0].fingerprints[0][:FINGERPRINT_CHARS]}"
            lines.append(f"  in {places}: {excerpt_of(text[0].text)}")
            lines.append(f"    {command} --id {shlex.quote(name)}")
        lines.append(f"  all of them:\n    {command} --id {shlex.quote(choice.id)} --all-texts")
    more = f"{len(choices) - _SHOWN:,} more ids are like these. " * (len(choices) > _SHOWN)
    advice = "Choose one of these commands, or give --release NAME for the ids as they were there."
    return UserError("\n".join([*lines, f"{more}{outcome} {advice}"]))
