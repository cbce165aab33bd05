"""The parts of a question that it quotes. Their source holds them too, and has leaked nothing."""

import re

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import FOLDED
from raycorpus.text.texts import Texts

_WORK = r"(?:quot(?:e|ation)|passage|excerpt|poem|lines?|verse|words|text|speech)\b"
# A last sentence that asks about what came before it, and a first that announces what follows.
_ASKS_BACK = re.compile(
    r"(?<=[。！？，；\n.!?])\s*(?:这[一两几]?[句段首则]|这(?:一规|说明|表明|体现|反映)"
    r"|[此该][句诗词文条段]|[据由对]此|上述|以上|[文诗句]中"
    rf"|[A-Z][^.?!\n]{{0,80}}\b(?i:this|these|above) {_WORK})"
    r"[^。.\n]{0,120}\W{0,8}\Z"
)
_ANNOUNCES = re.compile(
    rf"[^:：\n]{{0,80}}(?:(?:下[列面]|以下)\w{{0,4}}[诗词句文话料]|following {_WORK})"
    r"[^:：\n]{0,40}[:：\n]"
    r"|[^:：\n]{0,60}(?:规定|指出|写道|记载|[曰云])[:：]"
)


def quoted(texts: Texts) -> Array:
    """For each character: whether it is within quotation marks, or is what the text asks about."""
    entries, offsets = texts.characters
    found = _within_marks(entries, offsets)
    for first, text in zip(offsets.tolist(), texts.strings.to_pylist(), strict=False):
        lead, question = _ANNOUNCES.match(text), _ASKS_BACK.search(text, max(len(text) - 240, 0))
        if lead or question:
            start, end = lead.end() if lead else 0, question.start() if question else len(text)
            found[first + start : first + end] = True
    return found


@kernel
def _within_marks(entries: Array, offsets: Array) -> Array:
    """Marks what stands within “”, ‘’, 「」, 『』, 《》 or straight double quotes."""
    quoted = np.zeros(len(entries), np.bool_)
    for text in range(len(offsets) - 1):
        opened, closer = 0, -1
        for at in range(offsets[text], offsets[text + 1]):
            point = np.int64(entries[at] & FOLDED)
            if point == closer:
                quoted[opened:at] = True
                closer = -1
            elif closer < 0 and point in (0x22, 0x2018, 0x201C, 0x300A, 0x300C, 0x300E):
                opened, closer = at, int(point) + (point != 0x22)
    return quoted
