"""The fingerprint that exact copies share.

It is SHA-256 of the cleaned text in NFC, with no trailing whitespace on a line and no blank lines
at either end.
"""

import hashlib
from itertools import pairwise

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import KIND_SHIFT, MAY_RECOMPOSE, NEWLINE, character_table
from raycorpus.text.normalize import normalize
from raycorpus.text.texts import Texts

BLANK = hashlib.sha256(b"").hexdigest()


def fingerprints(texts: Texts) -> pa.Array:
    digests = _digests(texts)
    rows = np.flatnonzero(_may_recompose(*texts.characters))
    composed = list(map(_composed, texts.strings.take(rows).to_pylist()))
    for row, digest in zip(rows, _digests(Texts(composed)), strict=True):
        digests[row] = digest
    return pa.array(digests, pa.string())


def _composed(text: str) -> str:
    """Line by line, so that one accent in a book does not send it all down the slow path."""
    return "\n".join([normalize("NFC", line) for line in text.split("\n")])


def _digests(texts: Texts) -> list[str]:
    data, offsets = texts.utf8
    trimmed = np.empty(offsets[-1] - offsets[0] + 1, np.uint8)
    bounds = _trim(data, offsets, character_table(), trimmed).tolist()
    view = trimmed.data
    return [hashlib.sha256(view[start:end]).hexdigest() for start, end in pairwise(bounds)]


@kernel
def _may_recompose(entries: Array, offsets: Array) -> Array:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for text in range(len(found)):
        own = entries[offsets[text] : offsets[text + 1]]
        flags = np.uint32(0)
        for i in range(len(own)):
            flags |= own[i]
        found[text] = flags & MAY_RECOMPOSE
    return found


@kernel
def _trim(data: Array, offsets: Array, table: Array, out: Array) -> Array:
    bounds = np.zeros(len(offsets), np.int64)
    for text in range(len(offsets) - 1):
        own = data[offsets[text] : offsets[text + 1]]
        at = last_content = bounds[text]
        start = 0
        while start < len(own):
            rest = own[start:]
            end = len(rest)
            for i in range(len(rest)):
                if rest[i] == 0x0A:
                    end = i
                    break
            start += end + 1
            while end:  # whitespace is ASCII, or takes two or three bytes
                byte = np.int64(rest[end - 1])
                if byte < 0x80:
                    width, point = 1, byte
                elif rest[end - 2] >= 0xC0:
                    width, point = 2, (rest[end - 2] & 0x1F) << 6 | byte & 0x3F
                elif rest[end - 3] >= 0xC0:
                    high = (rest[end - 3] & 0x0F) << 12 | (rest[end - 2] & 0x3F) << 6
                    width, point = 3, high | byte & 0x3F
                else:
                    break
                if table[point] >> KIND_SHIFT > NEWLINE:
                    break
                end -= width
            if end:
                line = out[at:]
                for i in range(end):
                    line[i] = rest[i]
                last_content = at = at + end
            if at > bounds[text]:
                out[at] = 0x0A
                at += 1
        bounds[text + 1] = last_content
    return bounds
