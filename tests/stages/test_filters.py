import pickle

import pytest

from raycorpus.errors import UserError
from tests.support import Corpus, by_id, chinese, documents
from tests.text.signals.cases import DROP, ENGLISH, PROSE

SIGNAL = """
def commas(batch):
    return [text.count(MARK) or None for text in batch["text"].to_pylist()]
"""


def rules_broken(release):
    return {name: [r["rule"] for r in row["reasons"]] for name, row in by_id(release).items()}


def test_limits_by_source_and_language_measure_nothing_again(corpus):
    corpus.add("a", [{"id": "zh", "text": PROSE}, {"id": "en", "text": ENGLISH}])
    texts = {"zh": chinese(1, 100), "ja": DROP["japanese"], "menu": DROP["menu"]}
    corpus.add("b", [{"id": name, "text": text} for name, text in texts.items()])
    before = rules_broken(corpus.build(filters={}))
    assert {k: v for k, v in before.items() if v} == {
        "b:ja": ["language"],
        "b:menu": ["menu_score"],
    }

    own = {"zh": {"units": {"min": 10}, "menu_score": None}}
    corpus.sources["b"] |= {"languages": ["zh", "ja"], "limits_by_language": own}
    release = corpus.build(filters={"limits_by_language": {"zh": {"units": {"min": 500}}}})
    assert {k: v for k, v in rules_broken(release).items() if v} == {"a:zh": ["units"]}
    assert release.stages["measure"]["computed"] == 0
    assert release.info["rules"]["a"]["by_language"]["zh"]["units"] == {"min": 500}


def test_lists_licences_and_a_signal_of_ones_own(corpus):
    records = documents(5)
    records[0]["text"] += "代开发票，" * 2
    records[1]["url"] = "https://www.spam.example/1"
    records[2]["source"] = {"license": "proprietary"}
    records[3]["text"] += "；"
    corpus.add("a", [*records, b"{broken"], license="cc-by-4.0")
    corpus.add("unlicensed", documents(1, "u"))
    (corpus.folder / "ads.txt").write_bytes("\ufeff# ads\r\n\r\n代开发票 \r\n".encode())
    (corpus.folder / "sites.txt").write_text("spam.example\n")
    (corpus.folder / "own.py").write_text(f"from marks import MARK\n{SIGNAL}")
    (corpus.folder / "marks.py").write_text("MARK = '；'", "utf-8")
    filters = {
        "licenses": ["CC-BY-4.0"],
        "word_lists": {"ads": "ads.txt"},
        "block_url_files": ["sites.txt"],
        "signals": {"commas": "own:commas"},
        "limits": {"commas": {"max": 0}},
    }
    release = corpus.build(filters=filters)
    broken, rows = rules_broken(release), by_id(release)
    expected = [["ads_share"], ["blocked_url"], ["license"], ["commas"], []]
    assert [broken[f"a:d{i}"] for i in range(5)] == expected
    assert rows["unlicensed:u0"]["reasons"][0]["detail"] == "unknown"
    assert (rows["a:d0"]["ads_hits"], rows["a:d4"]["commas"]) == (2, None)

    (corpus.folder / "marks.py").write_text("MARK = '票'", "utf-8")
    again = corpus.build(filters=filters)
    assert by_id(again)["a:d0"]["commas"] == records[0]["text"].count("票")
    assert again.stages["measure"]["computed"] == 2  # that signal alone, on each source's block


def test_a_limit_on_a_column_that_one_source_carries(corpus):
    scored = [record | {"score": i} for i, record in enumerate(documents(2))]
    corpus.add("a", scored, fields={"carry": {"score": "score"}})
    corpus.add("b", documents(1, "e"))
    broken = rules_broken(corpus.build(filters={"limits": {"score": {"min": 1}}}))
    assert broken == {"a:d0": ["score"], "a:d1": [], "b:e0": []}


def test_a_signal_of_the_wrong_length_is_named(corpus):
    corpus.add("a", documents(3))
    (corpus.folder / "own.py").write_text("def one(batch):\n    return [1]")
    with pytest.raises(UserError, match="returned 1 for 3 rows"):
        corpus.build(filters={"signals": {"one": "own:one"}})


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"limits_by_language": {"zh": {"unit": {"min": 1}}}}, "did you mean 'units'"),
        ({"limits_by_language": {"en": {"units": {"max": 5}}}}, "min 10 above max 5"),
        ({"languages": ["zh-CN"]}, "no language code"),
        ({"languages": ["cn"]}, "did you mean 'zh'"),
        ({"word_lists": {"ads": "absent.txt"}}, "no file at"),
        ({"word_lists": {"ads": "gbk.txt"}}, "Save it as UTF-8"),
        ({"word_lists": {"ads": "row.txt"}}, "several cells"),
        ({"word_lists": {"han": "good.txt"}}, "Two columns are named 'han_share'"),
        ({"block_urls": ["a.example b.example"]}, "not a domain"),
        ({"block_url_files": "row.txt"}, "not a domain"),
        ({"classifiers": {"quality": "model.pkl"}}, "Pickles are never loaded"),
        ({"signals": {"status": "own:f"}}, "status"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, filters, message):
    corpus = Corpus(tmp_path)
    corpus.add("a", documents(1))
    (tmp_path / "gbk.txt").write_bytes("发票".encode("gbk"))
    (tmp_path / "row.txt").write_bytes(b"casino, lottery")
    (tmp_path / "good.txt").write_bytes(b"word")
    (tmp_path / "own.py").write_bytes(b"def f(batch): ...")
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({}))
    with pytest.raises(UserError, match=message):
        corpus.build(filters=filters)
    assert not (tmp_path / "work/cache/blobs").exists()
