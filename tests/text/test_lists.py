import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.config.load import load_config
from raycorpus.stages.measure.given_files import read_list
from raycorpus.text.phrases import find_phrases, index_phrases
from raycorpus.text.texts import Texts
from raycorpus.text.urls import BlockList


def found(text, *phrases):
    return tuple(find_phrases(Texts([text]), index_phrases(list(phrases)))[:, 0])


@given(
    st.text("甲乙丙。", max_size=40),
    st.lists(st.text("甲乙丙", min_size=1, max_size=4), min_size=1, max_size=5),
)
def test_phrases_equal_a_longest_first_search(text, phrases):
    matches = re.findall("|".join(sorted(phrases, key=len, reverse=True)), text)
    assert found(text, *phrases) == (len(matches), sum(map(len, matches)))


def test_phrases_are_whole_units_within_a_clause():
    assert found("Online ＣＡＳＩＮＯ就在这里", "online casino") == (1, 2)
    assert found("a grade of C at 18", "a$$", "c++", "18+") == (0, 0)
    assert found("a classic", "class") == (0, 0)
    assert found("代*开\n发 票", "代开发票") == (1, 4)
    assert found("他的个性。感觉不错", "性感") == (0, 0)
    assert found("play online. Casino towns", "online casino") == (0, 0)
    assert found("访问bet.example，你好，世界", "bet.example", "你好,世界", "😀") == (2, 6)


@pytest.mark.parametrize(
    ("entry", "url", "blocked"),
    [
        ("spam.example", "https://user@WWW.Spam.Example.:8080/a?b#c", True),
        ("spam.example", "spam.example", True),
        ("spam.example", "https://notspam.example/", False),
        ("spam.example", "https://spam.example.org/", False),
        ("spam.example", "https://good.example/?from=spam.example", False),
        ("*.spam.example", "http://a.b.spam.example/", True),
        ("0.0.0.0 spam.example # from a hosts file", "http://spam.example/x", True),
        ("https://a.example/", "http://a.example/x", True),
        ("https://a.example/ads/", "http://a.example/ads/1.html", True),
        ("a.example/ads", "http://a.example/ads?page=2", True),
        ("a.example/ads", "http://a.example/adsorption", False),
        ("a.example/广告", "http://a.example/%E5%B9%BF%E5%91%8A/1", True),
        ("例子.example", "http://xn--fsqu00a.example/", True),
        ("*/tag/*", "https://b.example/blog/tag/1", True),
        ("*/tag/*", "https://b.example/tags/1", False),
        ("*://a.example/*.php?id=*", "https://a.example/x.php?id=3", True),
        ("*casino*", "https://bestcasino.example/x", True),
        ("*casino*", "https://news.example/casino", False),
    ],
)
def test_block_list(entry, url, blocked):
    assert BlockList([entry]).entry_for(url) == (entry if blocked else None)


def test_a_list_may_be_a_spreadsheets_one_column(tmp_path):
    (tmp_path / "list.csv").write_text('关键词,\r\n"代开发票",\r\n,\r\nword,\r\n', "utf-8-sig")
    config = load_config({"name": "test", "sources": [{"name": "s", "path": "s"}]})
    assert read_list(config, "key", str(tmp_path / "list.csv")) == ["代开发票", "word"]


def test_block_list_refuses_what_is_no_address():
    with pytest.raises(ValueError, match="not a domain"):
        BlockList(["a.example, b.example"])
