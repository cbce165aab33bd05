"""HTML that an extractor left behind."""

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import DIGIT, FOLDED, KIND_SHIFT, LATIN
from raycorpus.text.columns import number, ratio
from raycorpus.text.texts import Texts

LONGEST_TAG = 400
LONGEST_ENTITY = 10

COLUMNS = {"markup_share": number("characters in HTML tags and entities outside code fences")}


def measure(texts: Texts) -> dict[str, pa.Array]:
    return {"markup_share": ratio(_markup_chars(*texts.characters), texts.characters.lengths())}


@kernel
def _markup_chars(entries: Array, offsets: Array) -> Array:
    totals = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(totals)):
        own = entries[offsets[text] : offsets[text + 1]]
        fenced, resume = False, 0
        for i in range(len(own) - 2):
            point = own[i] & FOLDED
            if not (point == ord("<")) | (point == ord("&")) | (point == ord("`")) or i < resume:
                continue
            second = own[i + 1] & FOLDED
            if point == ord("`"):
                if second == point and own[i + 2] & FOLDED == point:
                    fenced, resume = not fenced, i + 3
                continue
            is_tag = point == ord("<")
            opens = ord("a") <= second <= ord("z") or second == (ord("/") if is_tag else ord("#"))
            if fenced or not opens:
                continue
            for j in range(i + 2, min(len(own), i + (LONGEST_TAG if is_tag else LONGEST_ENTITY))):
                inner = own[j] & FOLDED
                if inner == (ord(">") if is_tag else ord(";")):
                    totals[text] += j + 1 - i
                    resume = j + 1
                    break
                in_name = DIGIT <= own[j] >> KIND_SHIFT <= LATIN
                if (inner == ord("<") or inner == ord("\n")) if is_tag else not in_name:
                    break
    return totals
