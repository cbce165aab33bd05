import random
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.config.filters import DEFAULT_LIMITS
from raycorpus.plugins import modules_in
from raycorpus.text import furniture, wordset
from raycorpus.text.signals import language, lines, measure_all, repetition
from raycorpus.text.texts import Texts
from tests.support import chinese
from tests.text.signals.cases import DROP, ENGLISH, KEEP, PROSE, PYTHON, TRADITIONAL

PIECES = [
    *"<>&;{}`|.。，:/=(\t\n 0a中Ã",
    "```",
    "<p>",
    "</b>",
    "&amp;",
    "    ",
    "首页",
    "😀",
    "é" * 5,
]
awkward = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def measured(text):
    return measure_all(Texts([text])).to_pylist()[0]


@pytest.mark.parametrize(
    ("text", "code", "script"),
    [
        (PROSE, "zh", "Hans"),
        (TRADITIONAL, "zh", "Hant"),
        ("山川草木", "zh", None),
        (KEEP["japanese title"], "zh", "Hans"),
        (f"下面的脚本是汇总用的：\n{PYTHON}", "zh", "Hans"),
        (f"{ENGLISH}\n\n本文由志愿者翻译，转载请注明出处。", "en", None),
        (DROP["japanese"], "ja", None),
        (DROP["japanese in kanji"], "ja", None),
        ("コンピューターグラフィックス", "ja", None),
        (DROP["korean"], "ko", None),
        (DROP["french"], "fr", None),
        (DROP["french"] + "\uffff\x85", "fr", None),
        ("ⲁⲛⲟⲕ ⲡⲉ ⲡⲟⲩⲟⲉⲓⲛ ⲙⲡⲕⲟⲥⲙⲟⲥ", None, None),
        ("如果 $x^{2}+2xy+y^{2}-2x-2y+1=0$, 则 $x+y=1$", "zh", "Hans"),
        ("12345 67890", None, None),
        ("", None, None),
    ],
)
def test_language(text, code, script):
    row = measured(text)
    assert (row["language"], row["script"]) == (code, script)
    assert (row["language_score"] is None) == (code is None)


@given(st.lists(st.sampled_from(["a", "b", "中"]), min_size=13, max_size=200))
def test_repetition_equals_a_plain_count(units):
    grams = [tuple(units[i : i + 4]) for i in range(len(units) - 3)]
    seen = [gram in grams[:i] for i, gram in enumerate(grams)]
    passages = [all(seen[i : i + 10]) for i in range(len(units) - 12)]
    top = max(max(Counter(grams).values()) - 3, 0) * 4
    windows = [len(set(units[i : i + 80])) / 80 for i in range(0, len(units) - 79, 80)]
    expected = {
        "repeated_phrase_share": sum(seen) / len(seen),
        "repeated_passage_share": sum(passages) / len(passages),
        "top_phrase_share": min(top / len(units), 1),
        "distinct_unit_share": sum(windows) / len(windows) if windows else None,
    }
    row = measured(" ".join(units))
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@given(st.lists(awkward, min_size=1, max_size=5))
def test_a_text_measures_the_same_among_others_and_shares_stay_in_range(texts):
    rows = measure_all(Texts(texts)).to_pylist()
    assert rows == [measured(text) for text in texts]
    shares = [v for row in rows for k, v in row.items() if k.endswith(("_share", "_score"))]
    assert all(0 <= share <= 1 for share in shares if share is not None)


def test_markup_is_counted_in_bytes():
    text = '<p class="a">正文</p>&nbsp;`<br>` <stdio.h> a<b [EMAIL]'
    counted = len('<p class="a">' + "</p>" + "&nbsp;")
    assert measured(text)["markup_share"] == round(counted / len(text.encode()), 4)


@pytest.mark.parametrize(
    "words",
    [
        wordset.CHINESE_GRAMMAR,
        wordset.ENGLISH_GRAMMAR,
        language._CHINESE,
        language._JAPANESE,
        language._ENGLISH,
        wordset.CHINESE_GRAMMAR + lines._SURNAMES,
        furniture.NAVIGATION_WORDS,
        furniture.SECTION_WORDS,
    ],
)
def test_no_word_of_a_set_displaces_another(words):
    units = Texts([words]).units.items
    assert wordset.count_in(units, wordset.word_set(words)) == len(units)


def test_the_docs_list_every_signal_and_limit():
    page = (Path(__file__).parents[3] / "docs/filters.md").read_text("utf-8")
    reference = page.partition("## Signals")[2].partition("\n## ")[0]
    families = modules_in("raycorpus.text.signals").values()
    meanings = {name: c.meaning for family in families for name, c in family.COLUMNS.items()}
    assert dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", reference, re.MULTILINE)) == meanings
    listed = re.findall(r"^\| `(\w+)` \| (min|max) ([\d.]+) \|", page, re.MULTILINE)
    assert {name: {bound: float(value)} for name, bound, value in listed} == {
        name: limit.given() for name, limit in DEFAULT_LIMITS.items()
    }


def test_length_alone_does_not_make_a_book_repetitive():
    generator = random.Random(0)
    phrases = [chinese(seed, 8) for seed in range(30_000)]
    book = "".join(generator.choices(phrases, k=400_000))
    found = repetition.measure(Texts([book, phrases[0] * 20_000]))["repeated_phrase_share"]
    assert found[0].as_py() < 0.2
    assert found[1].as_py() > 0.99
