"""A text's language: from its scripts where they settle it, else from CLD2 on a bounded sample."""

import numpy as np
import pyarrow as pa
import pycld2

from raycorpus.text import characters as kinds
from raycorpus.text.columns import label, number
from raycorpus.text.texts import Texts

COLUMNS = {
    "language": label("ISO 639 code; null when unsure"),
    "language_score": number("the share of the text that speaks for that language"),
    "language_method": label("`script` or `cld2`"),
    "script": label("for Chinese, `Hans` or `Hant`; null when no character tells"),
}

# A Chinese article that is mostly code still has this share of Han among its units, and an
# English one with a Chinese footer has less.
_HAN_OF_UNITS = 0.2
_KANA_OF_JAPANESE = 0.2  # Chinese that quotes Japanese titles stays under this
_SAMPLE_WINDOWS = 3
_WINDOW_BYTES = 400
_RENAMED = {"zh-Hant": "zh", "iw": "he", "jw": "jv"}


def measure(texts: Texts) -> dict[str, pa.Array]:
    counts, units = texts.kind_counts, np.maximum(texts.units.lengths(), 1)
    han, kana = counts[:, kinds.HAN_SHARED :].sum(1), counts[:, kinds.KANA]
    score = (han + kana) / units
    by_script = (score >= _HAN_OF_UNITS) & (han + kana > counts[:, kinds.HANGUL])
    japanese = kana >= _KANA_OF_JAPANESE * (han + kana)
    language = np.where(japanese, "ja", "zh").astype(object)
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


def _detect(text: memoryview) -> tuple[str | None, float]:
    windows = [text]
    if len(text) > _SAMPLE_WINDOWS * _WINDOW_BYTES:
        step = len(text) // _SAMPLE_WINDOWS
        starts = range((step - _WINDOW_BYTES) // 2, _SAMPLE_WINDOWS * step, step)
        windows = [text[start : start + _WINDOW_BYTES] for start in starts]
    sample = b" ".join(windows).decode("utf-8", "ignore")
    try:
        reliable, _, ((_, code, percent, _), *_) = pycld2.detect(sample, isPlainText=True)
    except pycld2.error:  # it refuses Unicode's noncharacters
        return None, 0.0
    return (_RENAMED.get(code, code), percent / 100) if reliable and code != "un" else (None, 0.0)
