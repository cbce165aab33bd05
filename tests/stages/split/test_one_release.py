"""No text stands on both sides of one release's split."""

import re
from pathlib import Path

import pytest

from tests.support import by_id, chinese, documents, kept_by_side
from tests.text import reference

HALVES = {"train": 500, "validation": 250, "test": 250}
SIMPLIFIED = (
    "这个软件把网络上的数据存进数据库，用户点一下鼠标就能打印。程序员说，默认的内存设置"
    "已经够用，服务器的硬盘也还有空间。后来我们发现，里面的视频文件占了两万多个。"
)
TRADITIONAL = (
    "這個軟件把網絡上的數據存進數據庫，用戶點一下鼠標就能打印。程序員說，默認的內存設置"
    "已經夠用，服務器的硬盤也還有空間。後來我們發現，裏面的視頻文件佔了兩萬多個。"
)
TAIWANESE = (
    "這個軟體把網路上的資料存進資料庫，使用者點一下滑鼠就能列印。程式設計師說，預設的記憶體設定"
    "已經夠用，伺服器的硬碟也還有空間。後來我們發現，裡面的影片檔案佔了兩萬多個。"
)


def spans(text):
    units = [unit for unit, _ in reference.units(text)]
    return [tuple(units[i : i + 30]) for i in range(len(units) - 29)]


@pytest.mark.parametrize(
    "twins", [(SIMPLIFIED, TRADITIONAL), (SIMPLIFIED, TAIWANESE), ("谢谢你！", "謝謝你！")]
)
def test_script_twins_share_a_group_and_one_is_dropped_only_on_request(corpus, twins):
    corpus.add("hans", [{"text": twins[0]}, {"text": "谢谢你？"}])
    corpus.add("hant", [{"text": twins[1]}])
    release = corpus.build()
    one, other, twin = by_id(release).values()
    assert one["group_id"] == twin["group_id"] != other["group_id"]
    assert {row["text"] for row in release.sql("SELECT text FROM texts")} == {*twins, "谢谢你？"}

    rows = by_id(corpus.build(dedup={"across_scripts": True})).values()
    assert [row["duplicate_of"] for row in rows] == [None, None, one["id"]]


def test_an_evaluation_item_and_a_listed_word_are_found_in_the_other_script(corpus):
    (corpus.folder / "exam.jsonl").write_text(f'{{"question": "{SIMPLIFIED}"}}', "utf-8")
    (corpus.folder / "words.txt").write_text("发现", "utf-8")
    corpus.add("a", [{"text": chinese(1) + TRADITIONAL + chinese(2)}])
    release = corpus.build(
        decontaminate=[{"name": "exam", "path": "exam.jsonl", "fields": ["question"]}],
        filters={"preset": "none", "word_lists": {"listed": "words.txt"}},
    )
    [row] = by_id(release).values()
    assert (row["status"], row["contamination_share"], row["listed_hits"]) == ("rejected", 1, 1)


def test_an_excerpt_shares_the_split_of_its_document_and_nothing_is_lost(corpus):
    wholes = documents(30, length=900)
    corpus.add("books", wholes)
    corpus.add("quotes", [{"id": r["id"], "text": r["text"][300:400]} for r in wholes])
    release = corpus.build(split=HALVES)
    ledger = by_id(release)
    assert release.info["counts"]["kept"] == 60
    assert all(ledger[f"books:d{i}"]["split"] == ledger[f"quotes:d{i}"]["split"] for i in range(30))
    [relative] = release.explain("quotes:d0")["relatives"]
    assert (relative["id"], relative["relation"]) == ("books:d0", "contains most of")


@pytest.mark.parametrize("change", [str, chinese])
def test_an_excerpt_follows_a_document_that_has_many_copies(corpus, change):
    wholes = documents(12, length=600)
    copies = [{"text": r["text"] + change(f"{i}")[:9]} for r in wholes for i in range(20)]
    corpus.add("books", wholes + copies)
    corpus.add("quotes", [{"id": r["id"], "text": r["text"][300:400]} for r in wholes])
    ledger = by_id(corpus.build(split=HALVES))
    for i in range(12):
        assert ledger[f"books:d{i}"]["group_id"] == ledger[f"quotes:d{i}"]["group_id"]


def test_an_excerpt_that_spans_a_cut_follows_its_document(corpus):
    wholes = documents(12, length=480)
    corpus.add("books", wholes, segment={"max_chars": 260})
    corpus.add("quotes", [{"id": r["id"], "text": r["text"][225:295]} for r in wholes])
    ledger = by_id(corpus.build())
    for i in range(12):
        assert ledger[f"books:d{i}"]["group_id"] == ledger[f"quotes:d{i}"]["group_id"]


def test_a_held_out_text_that_train_has_in_parts_is_left_out_and_the_rest_is_reported(corpus):
    wholes = documents(90, length=600)
    digests = [
        {"id": i, "text": "\n".join(r["text"][:120] for r in wholes[3 * i : 3 * i + 3])}
        for i in range(30)
    ]
    corpus.add("articles", wholes)
    corpus.add("digests", digests)
    release = corpus.build(split=HALVES)

    train, held_out = kept_by_side(release)
    trained = {span for text in train for span in spans(text)}
    shares = [[span in trained for span in spans(text)] for text in held_out]
    assert max(sum(own) / len(own) for own in shares) <= 0.5
    rejected = [row for row in by_id(release).values() if row["status"] == "rejected"]
    assert {(row["source"], row["reasons"][0]["rule"]) for row in rejected} == {
        ("digests", "train_overlap")
    }
    assert "train" not in {row["split"] for row in rejected}

    overlap, exact = release.info["held_out_overlap"], sum(map(sum, shares))
    assert (overlap["records"], overlap["records_with_any"]) == (len(shares), sum(map(any, shares)))
    assert 0 < exact <= overlap["spans_in_train"] < 1.25 * exact
    shown = re.search(r"at most <b>([\d.]+)%", Path(release.url("report.html")).read_text())
    assert float(shown[1]) == pytest.approx(
        100 * overlap["spans_in_train"] / overlap["spans"], 0.02
    )


def test_identical_records_share_a_group_although_only_one_is_edited(corpus):
    footer = "\n".join(chinese(f"footer{i}", 40) for i in range(8))
    # What is left is too short to have a span, so only the text as read can tie the two.
    records = [{"id": i, "text": f"{chinese(i, 20)}\n{footer}"} for i in range(24)]
    corpus.add("edited", records, repeated_passages={"min_texts": 3})
    corpus.add("whole", records[:1] + records[-1:])
    ledger = by_id(corpus.build())
    assert sum(row["passages_removed"] or 0 for row in ledger.values()) == 23
    for id in (0, 23):
        assert ledger[f"edited:{id}"]["group_id"] == ledger[f"whole:{id}"]["group_id"]


def test_pieces_belong_to_their_own_document_when_ids_restart(corpus):
    (corpus.folder / "exam.jsonl").write_text(f'{{"question": "{chinese(69, 60)}"}}', "utf-8")
    for shard in range(70):
        record = {"id": 0, "text": f"{chinese(shard, 60)}\n\n{chinese(shard + 100, 60)}"}
        corpus.add("a", [record], f"{shard:02d}.jsonl", segment={"max_chars": 80})
    exam = [{"name": "exam", "path": "exam.jsonl", "fields": ["question"]}]
    ledger = by_id(corpus.build(decontaminate=exam))
    pieces = [row for row in ledger.values() if row["status"] != "segmented"]
    assert len(pieces) == 140
    for piece in pieces:
        [parent] = piece["parent_ids"]
        assert ledger[parent]["locator"] == piece["locator"]
    assert len({row["group_id"] for row in pieces}) == 70
    assert [row["locator"] for row in pieces if row["status"] != "kept"] == ["69.jsonl:1"] * 2
