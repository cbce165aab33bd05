"""OpenCC's converters are the oracle."""

import pytest
from opencc import OpenCC

from raycorpus.text.scripts.terms import with_usual_terms
from raycorpus.text.texts import Texts
from tests.support import chinese


@pytest.mark.parametrize("conversion", ["s2t", "s2tw", "s2hk"])
def test_a_converted_text_folds_to_the_same_units(conversion):
    text = chinese(1, 20_000) + "头发发展后天皇后干燥干部面条表面里面公里著名看着"
    converted = OpenCC(conversion).convert(text)
    assert sum(a != b for a, b in zip(text, converted, strict=True)) > 5000
    one, other = (Texts([own]).folded.units.items for own in (text, converted))
    assert one.tolist() == other.tolist()
    assert len(set(one.tolist())) > 0.98 * len(set(text))


def test_regional_terms_fold_within_each_text():
    texts = [
        "",
        "打开U盘里的文件夹",
        "服务器端口",
        "软",
        "件",
        "源代码在数据库，程序员用鼠标",
        "算法",
    ]
    converted = list(map(OpenCC("s2twp").convert, texts))
    ours, theirs = (with_usual_terms(Texts(own)) for own in (texts, converted))
    assert Texts(texts).units.offsets.tolist() != Texts(converted).units.offsets.tolist()
    assert (ours.items.tolist(), ours.offsets.tolist()) == (
        theirs.items.tolist(),
        theirs.offsets.tolist(),
    )
