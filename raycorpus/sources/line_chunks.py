"""Cuts a stream of UTF-8 into chunks of whole lines."""

from collections.abc import Iterable, Iterator

import numpy as np

from raycorpus.sources.reader import CHUNK_RECORDS, MAX_RECORD_BYTES, Chunk, too_long


def cut_lines(pieces: Iterable[bytes]) -> Iterator[Chunk]:
    """Lines end in LF, or in CR if most of the first ones do. A chunk keeps its line ends."""
    line, pending, waiting = 1, list[bytes](), 0
    old_mac = None
    for piece in pieces:
        if old_mac is None and (b"\n" in piece or b"\r" in piece[:-1]):
            old_mac = b"\r" in piece and piece.count(b"\r") > 2 * piece.count(b"\n") + 1
            old_mac = old_mac or b"\n" not in piece
        if old_mac:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        ends = np.flatnonzero(np.frombuffer(piece, np.uint8) == ord("\n")) + 1
        if waiting + (ends[0] if len(ends) else len(piece)) > MAX_RECORD_BYTES:
            raise too_long(f"record {line}")
        start, view = 0, memoryview(piece)
        for first in range(0, len(ends), CHUNK_RECORDS):
            end = ends[first : first + CHUNK_RECORDS][-1]
            data = b"".join([*pending, view[start:end]])
            start, pending, waiting = end, [], 0
            yield Chunk(line + first, min(CHUNK_RECORDS, len(ends) - first), data)
        pending.append(piece[start:])
        line, waiting = line + len(ends), waiting + len(piece) - start
    if waiting:
        yield Chunk(line, 1, b"".join(pending))
