"""Refuses a source whose settings do not fit its records: before it is read, where that shows."""

from collections import Counter
from typing import Any

from raycorpus.config.corpus import Config
from raycorpus.config.sources import Source
from raycorpus.errors import UserError
from raycorpus.sources.peek import first_records, unmentioned
from raycorpus.sources.reader import Unreadable
from raycorpus.sources.records import Upstream, fields_named, text_fields, text_of
from raycorpus.stages.carry import FORMATTED, NUMERIC_KINDS
from raycorpus.stages.extract import Extracted, Trouble
from raycorpus.stages.pin import Input

_KEYS_SHOWN = 20
_SET_ENCODING = "Set the source's `encoding`, such as gb18030, big5 or utf-16."
_ADVICE = {
    "missing_text": "Name the field that holds the text in the source's `fields: {text: ...}`.",
    "text_not_a_string": "Name a field that holds a string in the source's `fields: {text: ...}`.",
    "bad_utf8": _SET_ENCODING,
    "bad_encoding": _SET_ENCODING,
    "bad_csv": "Put quotes around cells that hold the separator, and double the quotes in them.",
}
_OTHER_ADVICE = "If the file is not in the format that its name says, set the source's `format`."


def check_start(source: Source, inputs: list[Input]) -> None:
    """Every build asks, so the first file is parsed only if its start raises a doubt."""
    if not inputs:
        return
    first, texts, named = inputs[0], text_fields(source.fields), fields_named(source.fields)
    doubted = unmentioned(first.url, [*texts, *named])
    doubts_text = doubted.issuperset(texts) and source.max_unreadable < 1
    if not (doubts_text or (len(inputs) == 1 and doubted.intersection(named))):
        return
    records, is_whole = first_records(source, first.url)
    if doubts_text and any(records) and all(_lacks_text(record, source) for record in records):
        raise UserError(
            f"Source '{source.name}': {first.path} has no '{', '.join(source.fields.text)}' text"
            f"{_fields_in(records)}. {_ADVICE['missing_text']} "
            "To quarantine such records and go on, set its `max_unreadable` to 1."
        )
    if records and is_whole and len(inputs) == 1:
        upstream = Upstream(records)
        _refuse_absent_fields(source, first, [path for path in named if not upstream.has(path)])


def check_read(
    config: Config, source: Source, inputs: list[Input], found: list[tuple[list[str], Extracted]]
) -> None:
    """`found` holds each of the source's blocks, with the paths of its files."""
    if blocks := [one for _, one in found]:
        _refuse_mostly_unreadable(source, found)
        _refuse_idle_limits(config, source, blocks)
        absent = [path for path in blocks[0].absent if all(path in one.absent for one in blocks)]
        _refuse_absent_fields(source, inputs[0], absent)


def _lacks_text(record: dict[str, Any], source: Source) -> bool:
    text = text_of(record, source.fields)
    return isinstance(text, Unreadable) and text.cause == "missing_text"


def _fields_in(records: list[dict[str, Any]]) -> str:
    keys = list(dict.fromkeys(key for record in records for key in record))
    return f"; the fields are: {', '.join(keys[:_KEYS_SHOWN])}" if keys else ""


def _refuse_absent_fields(source: Source, first: Input, absent: list[str]) -> None:
    """A mistyped group or parent field would otherwise let relatives into different splits."""
    if absent:
        raise UserError(
            f"Source '{source.name}': fields.{fields_named(source.fields)[absent[0]]} names the "
            f"field '{absent[0]}', which no record has"
            f"{_fields_in(first_records(source, first.url)[0])}. Correct its name, or remove it."
        )


def _refuse_mostly_unreadable(source: Source, found: list[tuple[list[str], Extracted]]) -> None:
    records: Counter[str] = Counter()
    troubles: dict[str, list[Trouble]] = {}
    for paths, extracted in found:
        records.update({paths[file]: rows for file, rows in extracted.rows.items()})
        for file, trouble in extracted.troubles.items():
            troubles.setdefault(paths[file], []).append(trouble)
    for path, own in troubles.items():
        unreadable = sum(trouble.unreadable for trouble in own)
        if unreadable > source.max_unreadable * records[path]:
            worst = max(own, key=lambda trouble: trouble.unreadable)
            raise UserError(
                f"Source '{source.name}': {unreadable} of the {records[path]} records in {path} "
                f"are unreadable, mostly {worst.cause} ({path}:{worst.line}: {worst.detail}). "
                f"{_ADVICE.get(worst.cause, _OTHER_ADVICE)} "
                "To quarantine them and go on, raise the source's `max_unreadable`."
            )


def _refuse_idle_limits(config: Config, source: Source, found: list[Extracted]) -> None:
    """An unknown value passes a limit, so a mistyped field would let every record through."""
    languages = (None, *config.filters.limits_by_language, *source.limits_by_language)
    limited = {name for one in languages for name in config.filters.limits_for(source, one)}
    for name, path in source.fields.carry.items():
        kinds = {kind for one in found for kind in one.kinds[name]}
        if name in limited and FORMATTED in kinds:
            raise UserError(
                f"Source '{source.name}': a limit names '{name}', but the field '{path}' has "
                "numbers with separators or a per cent sign, like 1,200 or 3,5, which can be read "
                "in two ways. Save them as plain numbers, like 1200 or 3.5."
            )
        if name in limited and not kinds & NUMERIC_KINDS:
            raise UserError(
                f"Source '{source.name}': a limit names '{name}', but no record has a number in "
                f"the field '{path}'. Correct `fields.carry`, or lift the limit with null."
            )
