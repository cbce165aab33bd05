"""Makes line ends LF and removes control characters. Nothing else in the text changes."""

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.texts import Ragged, strings_of, utf8_of


def clean(strings: pa.Array) -> tuple[pa.Array, Array]:
    """The cleaned large strings, and how many control characters each one lost.

    CR, CRLF, form feed and vertical tab become LF. Other C0 and C1 controls go, tab aside, and so
    does a byte-order mark, which is not counted.
    """
    data, offsets = utf8_of(strings)
    cleaned = np.empty(offsets[-1] - offsets[0], np.uint8)
    bounds, removed = _clean(data, offsets, cleaned)
    return strings_of(Ragged(cleaned, bounds)), removed


@kernel
def _clean(data: Array, offsets: Array, cleaned: Array) -> tuple[Array, Array]:
    bounds = np.zeros(len(offsets), np.int64)
    removed = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(removed)):
        raw, out = data[offsets[text] : offsets[text + 1]], cleaned[bounds[text] :]
        size = len(raw)
        if _copy_if_clean(raw, out):
            bounds[text + 1] = bounds[text] + size
            continue
        i = kept = 0
        while i < size:
            byte = raw[i]
            i += 1
            if byte == 0x0D and i < size and raw[i] == 0x0A:
                continue
            if (byte < 0x20 and not 0x09 <= byte <= 0x0D) or byte == 0x7F:
                removed[text] += 1
            elif byte == 0xC2 and raw[i] < 0xA0:
                removed[text] += 1
                i += 1
            elif byte == 0xEF and raw[i] == 0xBB and raw[i + 1] == 0xBF:
                i += 2
            else:
                out[kept] = 0x0A if 0x0B <= byte <= 0x0D else byte
                kept += 1
        bounds[text + 1] = bounds[text] + kept
    return bounds, removed


@kernel
def _copy_if_clean(raw: Array, out: Array) -> bool:
    """Most texts need no change, and these loops vectorise."""
    suspect = False
    for i in range(len(raw)):
        byte = raw[i]
        out[i] = byte
        suspect |= ((byte < 0x20) & (byte != 0x0A) & (byte != 0x09)) | (byte == 0x7F)
    following = raw[1:]
    for i in range(len(following)):
        c1_control = (raw[i] == 0xC2) & (following[i] < 0xA0)
        suspect |= c1_control | ((raw[i] == 0xEF) & (following[i] == 0xBB))
    return not suspect
