"""The shape of a text's lines, and how many of them repeat. Blank lines do not count."""

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.characters import KIND_SHIFT, NEWLINE, SENTENCE_END
from raycorpus.text.columns import count, number, ratio
from raycorpus.text.texts import Texts

SHORT_LINE_UNITS = 6

COLUMNS = {
    "lines": count("lines that hold a unit"),
    "mean_line_units": number("units in an average line"),
    "short_line_share": number(f"units in lines of under {SHORT_LINE_UNITS} units, of all units"),
    "sentence_line_share": number("units in lines that hold a sentence end, of all units"),
    "repeated_line_share": number("units in lines that repeat an earlier line, of all units"),
}


def measure(texts: Texts) -> dict[str, pa.Array]:
    lines, short, in_sentences, repeated = _scan(*texts.characters, *texts.units, texts.unit_starts)
    units = texts.units.lengths()
    return {
        "lines": pa.array(lines),
        "mean_line_units": ratio(units, lines),
        "short_line_share": ratio(short, units),
        "sentence_line_share": ratio(in_sentences, units),
        "repeated_line_share": ratio(repeated, units),
    }


@kernel
def _scan(entries: Array, offsets: Array, units: Array, bounds: Array, starts: Array) -> Array:
    totals = np.zeros((4, len(offsets) - 1), np.int64)
    seen = {np.uint64(0)}
    for text in range(len(offsets) - 1):
        own = entries[offsets[text] : offsets[text + 1]]
        seen.clear()
        unit, at = bounds[text], 0
        while at < len(own):
            rest, has_sentence_end = own[at:], False
            end = len(rest)
            for i in range(len(rest)):
                kind = rest[i] >> KIND_SHIFT
                if kind == NEWLINE:
                    end = i
                    break
                has_sentence_end |= kind == SENTENCE_END
            at += end + 1
            first, digest = unit, np.uint64(0)
            while unit < bounds[text + 1] and starts[unit] < at:
                digest = digest * np.uint64(0x9E3779B97F4A7C15) + np.uint64(units[unit])
                unit += 1
            size, digest = unit - first, mix64(digest)
            if size:
                totals[0, text] += 1
                totals[1, text] += size * (size < SHORT_LINE_UNITS)
                totals[2, text] += size * has_sentence_end
                totals[3, text] += size * (digest in seen)
                seen.add(digest)
    return totals
