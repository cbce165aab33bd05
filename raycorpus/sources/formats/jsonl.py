"""JSON lines. A bad line costs no other."""

import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import orjson

from raycorpus.errors import UserError
from raycorpus.sources.reader import (
    CHUNK_BYTES,
    CHUNK_RECORDS,
    MAX_RECORD_BYTES,
    Chunk,
    Parsed,
    Unreadable,
)

EXTENSIONS = (".jsonl", ".ndjson", ".json")


def cut(stream: IO[bytes]) -> Iterator[Chunk]:
    line = 1
    while data := stream.read(CHUNK_BYTES):
        if not data.endswith(b"\n"):
            data += stream.readline(MAX_RECORD_BYTES + 1)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
        if not data.endswith(b"\n"):
            ends = np.append(ends, len(data))
        if ends[-1] - (ends[-2] if len(ends) > 1 else 0) > MAX_RECORD_BYTES:
            raise UserError(
                f"line {line + len(ends) - 1} is longer than the limit of "
                f"{MAX_RECORD_BYTES >> 20} MiB for one record. Split it or remove it"
            )
        start = 0
        for first in range(0, len(ends), CHUNK_RECORDS):
            end = ends[first : first + CHUNK_RECORDS][-1]
            yield Chunk(line + first, data[start:end])
            start = end
        line += len(ends)


def parse(chunk: Chunk) -> Iterator[Parsed]:
    for number, line in enumerate(chunk.data.split(b"\n"), chunk.first):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if type(record) is dict:
            yield number, record
        elif line := line.removeprefix(b"\xef\xbb\xbf").strip():
            yield number, _parse_leniently(line)


def _parse_leniently(line: bytes) -> dict[str, Any] | Unreadable:
    """Takes what Python writes and orjson refuses, such as NaN, or says what is wrong."""
    raw = line[:4096].decode("utf-8", "replace")
    try:
        record = json.loads(line.decode("utf-8"))
    except UnicodeDecodeError as error:
        return Unreadable("bad_utf8", f"byte {error.start + 1} is not UTF-8", raw)
    except ValueError as error:
        return Unreadable("bad_json", getattr(error, "msg", "a number is too long"), raw)
    except RecursionError:
        return Unreadable("bad_json", "nested too deeply", raw)
    if not isinstance(record, dict):
        return Unreadable("not_an_object", f"the line holds a {type(record).__name__}", raw)
    return record
