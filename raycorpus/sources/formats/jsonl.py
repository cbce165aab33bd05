"""JSON lines, or a JSON array, whatever the name says. A bad record costs no other."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import orjson

from raycorpus.kernels import Array, kernel
from raycorpus.sources.encodings import as_utf8, encoding_of
from raycorpus.sources.json_arrays import is_in_lines, one_to_a_line
from raycorpus.sources.line_chunks import cut_lines
from raycorpus.sources.reader import Chunk, OpenFile, Options, Parsed, Unreadable, start_of

EXTENSIONS = (".jsonl", ".ndjson", ".jsonlines", ".json")


def cut(file: OpenFile, options: Options) -> Iterator[Chunk]:
    pieces = as_utf8(file.pieces(), lambda start: _encoding(start, options))
    start = next(pieces)
    whole = chain([start], pieces)
    return cut_lines(whole if is_in_lines(start) else one_to_a_line(whole))


def _encoding(start: bytes, options: Options) -> str:
    """JSON is meant to be UTF-8, so a minority of lines that are not is damage, not evidence."""
    sample = start[: 1 << 18]
    if not options.encoding and json.detect_encoding(sample) == "utf-8" and is_in_lines(start):
        lines = [line for line in sample.splitlines()[:200] if line.strip()]
        lines = lines[:-1] if len(start) > len(sample) and len(lines) > 1 else lines  # it is cut
        if 2 * sum(line.decode(errors="ignore").encode() != line for line in lines) <= len(lines):
            return "utf-8"
    return encoding_of(start, options.encoding)


def parse(chunk: Chunk, options: Options) -> Iterable[Parsed]:
    lines = io.BytesIO(chunk.data).readlines()  # several times faster than `split`
    try:
        records = list(map(orjson.loads, lines))
    except orjson.JSONDecodeError:
        records = list(map(_parse_or_none, lines))
    for row in _lines_with_long_integers(np.frombuffer(chunk.data, np.uint8)):
        records[row] = None  # orjson would have rounded them
    numbers: Iterable[int] = range(chunk.first, chunk.first + len(records))
    objects = records
    if set(map(type, records)) != {dict}:
        repaired = dict(_repaired(records, lines, chunk.first))
        numbers, records = repaired.keys(), list(repaired.values())
        objects = [record for record in records if type(record) is dict]
    if any(options.respelled([name]) for name in set().union(*objects)):
        respelled = cache(options.respelled)  # by record, so that its neighbours make no difference
        for record in objects:
            record.update({new: record.pop(own) for own, new in respelled(tuple(record)).items()})
    return zip(numbers, records, strict=True)


def _parse_or_none(line: bytes) -> Any:
    try:
        return orjson.loads(line) if len(line) > 2 else None
    except orjson.JSONDecodeError:
        return None


def _repaired(records: list[Any], lines: list[bytes], first: int) -> Iterator[Parsed]:
    for number, (record, line) in enumerate(zip(records, lines, strict=True), first):
        if type(record) is dict:
            yield number, record
        elif line := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, _parse_leniently(line)


@kernel
def _lines_with_long_integers(data: Array) -> Array:
    """Those with 20 digits in a row, a sign included. Only every 20th byte need be looked at."""
    found = np.empty(len(data) // 20 + 1, np.int64)
    count = line = counted = end = 0
    for probe in range(19, len(data), 20):
        if probe < end or not (0x30 <= data[probe] <= 0x39 or data[probe] == 0x2D):
            continue
        start, end = probe, probe + 1
        while start and 0x30 <= data[start] <= 0x39:
            start -= 1
        while end < len(data) and 0x30 <= data[end] <= 0x39:
            end += 1
        if end - start + (data[start] == 0x2D) > 20 and data[start] != 0x22:
            for byte in data[counted:start]:
                line += byte == 0x0A
            found[count], count, counted = line, count + 1, start
    return found[:count]


def _parse_leniently(line: bytes) -> dict[str, Any] | Unreadable:
    """Takes what the standard forbids, such as NaN or a comma at the end, or says what is wrong."""
    try:
        record = json.loads(line.decode("utf-8").removesuffix(","))
    except UnicodeDecodeError as error:
        return Unreadable("bad_utf8", f"byte {error.start + 1} is not UTF-8", start_of(line))
    except ValueError as error:
        return Unreadable("bad_json", getattr(error, "msg", "a number is too long"), start_of(line))
    except RecursionError:
        return Unreadable("bad_json", "nested too deeply", start_of(line))
    if not isinstance(record, dict):
        return Unreadable("not_an_object", f"it is a {type(record).__name__}", start_of(line))
    return record
