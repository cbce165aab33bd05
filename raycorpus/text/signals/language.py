"""A text's language: from its scripts where they settle it, else from CLD2 on a bounded sample."""

import numpy as np
import pyarrow as pa
import pycld2

from raycorpus.kernels import Array
from raycorpus.text import characters as kinds
from raycorpus.text.columns import label, number
from raycorpus.text.texts import Texts
from raycorpus.text.wordset import CHINESE_GRAMMAR, ENGLISH_GRAMMAR, word_counts

COLUMNS = {
    "language": label("ISO 639 code; null when unsure"),
    "language_score": number("the share of the text that speaks for that language"),
    "language_method": label("`script` or `cld2`"),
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
_WINDOW_BYTES, _FIRST_LOOK, _SECOND_LOOK = 256, 3, 48  # the looks are in windows
_RENAMED = {"zh-Hant": "zh", "iw": "he", "jw": "jv"}
CODES = {_RENAMED.get(code, code) for _, code in pycld2.LANGUAGES}


def measure(texts: Texts) -> dict[str, pa.Array]:
    counts = texts.kind_counts
    unspaced = counts[:, kinds.HAN_SHARED :].sum(1) + counts[:, kinds.KANA]
    score = unspaced / np.maximum(texts.units.lengths(), 1)
    by_script = _is_settled(texts, unspaced, score)
    language = np.where(_is_japanese(texts, unspaced, by_script), "ja", "zh").astype(object)
    data, offsets = texts.utf8
    for row in np.flatnonzero(~by_script):
        language[row], score[row] = _detect(data.data[offsets[row] : offsets[row + 1]])
    unsure = np.equal(language, np.array(None))
    simplified, traditional = counts[:, kinds.HAN_SIMPLIFIED], counts[:, kinds.HAN_TRADITIONAL]
    return {
        "language": pa.array(language, pa.string()),
        "language_score": pa.array(score.round(4), mask=unsure),
        "language_method": pa.array(np.where(by_script, "script", "cld2"), mask=unsure),
        "script": pa.array(
            np.where(traditional > simplified, "Hant", "Hans"),
            mask=(language != "zh") | (traditional == simplified),
        ),
    }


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
    found: Array = (enough & (japanese > chinese)) | (kana >= _KANA_OF_JAPANESE * unspaced)
    return found


def _detect(text: memoryview) -> tuple[str | None, float]:
    """A small sample can land on code or a table, so only a clear answer ends the search."""
    language, share = _look(text, _FIRST_LOOK)
    if (language != "en" or share < 0.9) and len(text) > _FIRST_LOOK * _WINDOW_BYTES:
        return _look(text, _SECOND_LOOK)
    return language, share


def _look(text: memoryview, count: int) -> tuple[str | None, float]:
    windows = [text]
    if len(text) > count * _WINDOW_BYTES:
        step = len(text) // count
        starts = range((step - _WINDOW_BYTES) // 2, count * step, step)
        windows = [text[start : start + _WINDOW_BYTES] for start in starts]
    sample = b" ".join(windows).decode("utf-8", "ignore")
    try:
        reliable, _, ((_, code, percent, _), *_) = pycld2.detect(sample, isPlainText=True)
    except pycld2.error:  # it refuses Unicode's noncharacters
        return None, 0.0
    return (_RENAMED.get(code, code), percent / 100) if reliable and code != "un" else (None, 0.0)
