"""A text's language: from its scripts or grammar words where they settle it, else from CLD2."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pycld2

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.text import characters as kinds
from raycorpus.text.columns import label, number
from raycorpus.text.texts import Texts
from raycorpus.text.wordset import CHINESE_GRAMMAR, ENGLISH_GRAMMAR, word_counts

COLUMNS = {
    "language": label("ISO 639 code; null when unsure"),
    "language_score": number("the share of the text that speaks for that language"),
    "language_method": label("`script`, `words` or `cld2`"),
    "script": label("for Chinese, `Hans` or `Hant`; null when no character tells"),
}

# Shares of Han and kana among the units. Code dilutes a Chinese article, so between the first and
# the last it is the grammar words that tell it from an English article that quotes Chinese.
_LEAST, _PLENTY, _MOST = 0.04, 0.2, 0.6
_HAN_PER_ENGLISH_GRAMMAR_WORD = 3
# Chinese quotes Japanese names and titles, but seldom its particles or its own forms of kanji.
_JAPANESE = (
    "のはをにがとでたてすもるノハヲニ駅県発図対沢広関売読続験経済産総働込円歳戦権変応処気楽様実団労"
)
_CHINESE = CHINESE_GRAMMAR + "们們为说于於个与與从对时发经动东车长开关为书电"
_JAPANESE_OF_UNITS, _KANA_OF_JAPANESE = 0.04, 0.6
_FEWEST_HAN = 3
# Common in English and in no other language. They spare most English texts CLD2, which is slow.
_ENGLISH = """the and of that with which this from have has had were been would they their it its
    you your are not but what when there said his she"""
_ENGLISH_OF_UNITS, _FEWEST_ENGLISH, _LATIN_OF_ENGLISH = 0.11, 3, 0.98
_WINDOW_BYTES, _FIRST_LOOK, _SECOND_LOOK = 256, 3, 48  # the looks are in windows
_RENAMED = {"zh-Hant": "zh", "iw": "he", "jw": "jv", "sr-ME": "sr"}
# For some scripts CLD2 names only the script, as in "xx-Copt", which is no language.
CODES = {_RENAMED.get(code, code) for _, code in pycld2.LANGUAGES if not code.startswith("xx")}


def measure(texts: Texts) -> dict[str, pa.Array]:
    counts = texts.kind_counts
    unspaced = counts[:, kinds.HAN_SHARED :].sum(1) + counts[:, kinds.KANA]
    score = unspaced / np.maximum(texts.units.lengths(), 1)
    by_script = _is_settled(texts, unspaced, score)
    latin = counts[:, kinds.LATIN] / np.maximum(counts[:, kinds.LATIN :].sum(1), 1)
    english = word_counts(texts, _ENGLISH, ~by_script)
    enough = np.maximum(_ENGLISH_OF_UNITS * texts.units.lengths(), _FEWEST_ENGLISH)
    by_words = (english >= enough) & (latin >= _LATIN_OF_ENGLISH)
    score[by_words] = latin[by_words]

    language, (data, offsets) = np.full(len(texts), "en", object), texts.utf8
    for row in np.flatnonzero(~by_script & ~by_words).tolist():
        text = data.data[offsets[row] : offsets[row + 1]]
        code, share = _detect(text)
        has_han = score[row] >= _LEAST and unspaced[row] >= _FEWEST_HAN
        if code is None and has_han and unspaced[row] >= counts[row, kinds.HANGUL]:
            by_script[row] = True  # a few words of Chinese among formulas
            continue
        if code is None and english[row]:  # and a few of English
            code, share = _look(text, _SECOND_LOOK, guess=True)
            code = code if code == "en" else None
        language[row], score[row] = code, share
    is_japanese = _is_japanese(texts, unspaced, by_script)
    language[by_script], language[by_script & is_japanese] = "zh", "ja"

    codes = pa.array(language, pa.string())
    unsure = values(codes.is_null())
    simplified, traditional = counts[:, kinds.HAN_SIMPLIFIED], counts[:, kinds.HAN_TRADITIONAL]
    has_script = values(pc.equal(codes, "zh").fill_null(False)) & (traditional != simplified)
    return {
        "language": codes,
        "language_score": pa.array(score.round(4), mask=unsure),
        "language_method": _labels(("cld2", "script", "words"), by_script + 2 * by_words, unsure),
        "script": _labels(("Hans", "Hant"), traditional > simplified, ~has_script),
    }


def _labels(names: tuple[str, ...], choices: Array, unknown: Array) -> pa.Array:
    return pa.array(names).take(pa.array(choices.astype(np.int8), mask=unknown))


def _is_settled(texts: Texts, unspaced: Array, share: Array) -> Array:
    """Which texts are Chinese or Japanese."""
    mixed = (share >= _LEAST) & (share < _MOST)
    english = word_counts(texts, ENGLISH_GRAMMAR, mixed)
    in_sentences = (share >= _PLENTY) | (word_counts(texts, CHINESE_GRAMMAR, mixed) > 1)
    outweighs = mixed & in_sentences & (unspaced >= _HAN_PER_ENGLISH_GRAMMAR_WORD * english)
    settled: Array = (share >= _MOST) | outweighs
    return settled & (unspaced > texts.kind_counts[:, kinds.HANGUL])


def _is_japanese(texts: Texts, unspaced: Array, wanted: Array) -> Array:
    kana = texts.kind_counts[:, kinds.KANA]
    wanted = wanted & (kana + texts.kind_counts[:, kinds.HAN_RARE] >= _JAPANESE_OF_UNITS * unspaced)
    japanese, chinese = (word_counts(texts, words, wanted) for words in (_JAPANESE, _CHINESE))
    enough = japanese >= np.maximum(_JAPANESE_OF_UNITS * unspaced, 2)
    found: Array = (enough & (japanese > 2 * chinese)) | (kana >= _KANA_OF_JAPANESE * unspaced)
    return found


def _detect(text: memoryview) -> tuple[str | None, float]:
    """A small sample can land on code or a table, so only a clear answer ends the search."""
    language, share = _look(text, _FIRST_LOOK)
    if (language != "en" or share < 0.9) and len(text) > _FIRST_LOOK * _WINDOW_BYTES:
        return _look(text, _SECOND_LOOK)
    return language, share


def _look(text: memoryview, count: int, guess: bool = False) -> tuple[str | None, float]:
    windows = [text]
    if len(text) > count * _WINDOW_BYTES:
        step = len(text) // count
        starts = range((step - _WINDOW_BYTES) // 2, count * step, step)
        windows = [text[start : start + _WINDOW_BYTES] for start in starts]
    sample = b" ".join(windows).decode("utf-8", "ignore")
    try:
        reliable, _, languages = pycld2.detect(sample, isPlainText=True, bestEffort=guess)
    except pycld2.error:  # one control or noncharacter makes it refuse the whole text
        sample = "".join(c if c.isprintable() else " " for c in sample)
        reliable, _, languages = pycld2.detect(sample, isPlainText=True, bestEffort=guess)
    _, code, percent, _ = languages[0]
    code = _RENAMED.get(code, code)
    return (code, percent / 100) if reliable and code in CODES else (None, 0.0)
