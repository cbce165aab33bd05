"""How long a text is, and what kinds of character it is made of."""

import pyarrow as pa

from raycorpus.text import characters as kinds
from raycorpus.text.columns import count, number, ratio
from raycorpus.text.texts import Texts

COLUMNS = {
    "bytes": count("UTF-8 bytes"),
    "chars": count("code points"),
    "units": count("units"),
    "han_share": number("Han characters, of the visible characters"),
    "letter_share": number("letters of any script, Han included, of the visible characters"),
    "digit_share": number("digits, of the visible characters"),
    "punctuation_share": number("punctuation, of the visible characters"),
    "symbol_share": number("symbols and emoji, of the visible characters"),
    "broken_share": number("U+FFFD, private-use and unassigned ones, of the visible characters"),
    "whitespace_share": number("whitespace, of all characters"),
    "rare_han_share": number("Han outside the everyday lists of GB 2312 and Big5, of all units"),
}


def measure(texts: Texts) -> dict[str, pa.Array]:
    counts = texts.kind_counts
    chars = texts.characters.lengths()
    visible = counts[:, kinds.PUNCTUATION :].sum(1)
    han = counts[:, kinds.HAN_SHARED :].sum(1)
    punctuation = counts[:, kinds.PUNCTUATION] + counts[:, kinds.SENTENCE_END]
    return {
        "bytes": pa.array(texts.utf8.lengths()),
        "chars": pa.array(chars),
        "units": pa.array(texts.units.lengths()),
        "han_share": ratio(han, visible),
        "letter_share": ratio(counts[:, kinds.LATIN :].sum(1), visible),
        "digit_share": ratio(counts[:, kinds.DIGIT], visible),
        "punctuation_share": ratio(punctuation, visible),
        "symbol_share": ratio(counts[:, kinds.SYMBOL], visible),
        "broken_share": ratio(counts[:, kinds.BROKEN], visible),
        "whitespace_share": ratio(chars - visible, chars),
        "rare_han_share": ratio(counts[:, kinds.HAN_RARE], texts.units.lengths()),
    }
