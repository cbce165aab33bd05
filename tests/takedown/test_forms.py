"""A forgotten text stays out in its other forms, and what only resembles it stays in."""

import json
from pathlib import Path

from raycorpus.review.sample import sample
from tests.support import by_id, chinese, documents
from tests.takedown.steps import denied, deny_list, forget, gc, kept_texts

BOOK = chinese("book", 1500)
STOCK = chinese("stock phrase", 60)


def bulletin(first):
    return "，".join(f"{chinese(line, 9)} {first + line} 例" for line in range(8))


def test_script_and_incidental_numbers_make_no_difference(corpus):
    simplified = "这个软件的开发团队发现，网络连接断开时，数据会丢失，请大家尽快备份并联系我们。"
    traditional = "這個軟件的開發團隊發現，網絡連接斷開時，數據會丟失，請大家盡快備份並聯繫我們。"
    post, sum = "今天在公园门口捡到学生证，浏览 {} 次", "17 + {} = x"
    texts = {"twin": simplified, "post": post.format(35), "sum": sum.format("4 + 9 + 2 + 8")}
    problem = "已知实数满足条件 a {} b，请根据上面给出的数据判断哪一个说法正确，并说明理由"
    texts |= {"form": bulletin(10), "problem": problem.format(">")}
    texts |= {
        "zh": "张三是骗子 浏览12",
        "en": "John Doe is a fraud. 12 views",
        "room": "请到12号房间",
    }
    corpus.add("a", [{"id": id, "text": text} for id, text in texts.items()])
    corpus.build()
    forget(corpus, source="a")
    corpus.sources.clear()
    texts = {"twin": traditional, "post": post.format("1.2万"), "sum": sum.format("4 + 9 + 2 + 7")}
    texts |= {"form": bulletin(20), "problem": problem.format("<")}
    texts |= {
        "zh": "张三是骗子 浏览13",
        "en": "John Doe is a fraud. 2k views",
        "room": "请到13号房间",
    }
    texts["reposted"] = problem.format(">") + "。首页>"
    texts["other"] = post.format(35).replace("学生证", "公交卡")
    corpus.add("b", [{"id": id, "text": text} for id, text in texts.items()])
    assert denied(corpus.build()) == {"b:twin", "b:post", "b:zh", "b:en", "b:reposted"}


def segments(release, record):
    query = "FROM ledger SELECT id, segment_start, segment_end WHERE id LIKE ? ORDER BY 2"
    return [tuple(row.values()) for row in release.sql(query, f"{record}@%")]


def test_a_forgotten_segment_returns_under_no_other_cut(corpus):
    book = BOOK[:500] + STOCK + BOOK[500:]
    edited = "转载：" + book[:600] + "改" + book[601:] + "完"
    bystanders = [
        {"id": i, "text": t} for i, t in enumerate([STOCK + chinese(1), chinese(2) + STOCK])
    ]
    corpus.add("a", [{"id": "book", "text": book}], segment={"max_chars": 400})
    corpus.add("b", [{"id": "whole", "text": book}, *bystanders])
    corpus.add("c", [{"id": "edited", "text": edited}], segment={"max_chars": 330})
    id, start, end = segments(corpus.build(), "a:book")[1]
    forget(corpus, id=id)
    for most in (400, 250):
        corpus.sources["a"]["segment"] = {"max_chars": most}
        release = corpus.build()
        overlapping = {
            id
            for record, shift in (("a:book", 0), ("c:edited", 3))
            for id, first, last in segments(release, record)
            if first - shift < end and last - shift > start
        }
        assert denied(release) == {"b:whole", *overlapping}
        assert any(BOOK[-50:] in text for text in kept_texts(release))
        gc(corpus)


def test_the_largest_and_the_smallest_segment_take_no_other_along(corpus):
    texts = {
        "long": chinese(1, 360) + "\n\n" + chinese(2, 20),
        "tail": chinese(3, 365) + "\n\n他叫王某某",
    }
    corpus.add("a", [{"id": k, "text": v} for k, v in texts.items()], segment={"max_chars": 400})
    corpus.add("b", [{"id": "same", "text": chinese(4) + "他叫王某某"}])
    first = corpus.build()
    named = {segments(first, "a:long")[0][0], segments(first, "a:tail")[1][0]}
    forget(corpus, id=named)
    second = corpus.build()
    assert denied(second) == named
    for release in (first, second):
        assert chinese(1, 360)[:20] not in str(sample(release, 20, by=["status"]))
    corpus.sources["a"]["segment"] = None
    assert denied(corpus.build()) == {"a:long", "a:tail"}


def test_the_text_stays_out_as_read_and_as_released(corpus):
    footer = chinese("footer", 200)
    records = [
        {"id": i, "text": f"{chinese(i, 60)}\n{footer[:100]}\n{footer[100:]}"} for i in range(4)
    ]
    corpus.add("a", records, repeated_passages={"min_texts": 3})
    cut = corpus.build().sql("SELECT id, text FROM texts ORDER BY length(text), id")
    forget(corpus, id=cut[0]["id"])
    corpus.sources.clear()
    corpus.add(
        "b", [{"id": "edited", "text": cut[0]["text"]}, {"id": "fine", "text": cut[1]["text"]}]
    )
    another = [{"id": i, "text": f"{chinese(i, 60)}\n{chinese('header', 200)}"} for i in range(9)]
    corpus.add("c", another, repeated_passages={"min_texts": 3})
    release = corpus.build()
    assert {id for id in denied(release) if id.startswith("b")} == {"b:edited"}
    assert cut[0]["text"] not in kept_texts(release)


def test_no_excerpt_quotes_a_broken_copy(corpus):
    cut_off = json.dumps({"id": "copy", "text": BOOK}).encode()[:400]
    corpus.add("a", [{"id": "secret", "text": BOOK}])
    raw = corpus.add("b", [cut_off, BOOK[700:800].encode(), b'{"text": "unrelated', *documents(4)])
    first = corpus.build()
    assert len(forget(corpus, id="a:secret")["releases"][0]["records"]) == 3
    second = corpus.build()
    assert [row["excerpt"] for row in by_id(second).values() if row["excerpt"]] == [
        '{"text": "unrelated'
    ]
    assert BOOK[:10] not in Path(second.url("report.html")).read_text("utf-8")
    for _ in range(2):
        summary = gc(corpus)
        assert summary["releases_with_denied_text"] == [first.path]
        assert str(raw) in summary["raw_files_with_denied_text"]


def test_the_list_is_the_same_whatever_the_phone_number(corpus):
    lists = set()
    for number in ("13812345678", "13987654321"):
        corpus.add("a", [{"id": "ad", "text": f"有意者请联系王先生，电话 {number}，非诚勿扰。"}])
        corpus.settings |= {"clean": {"pii": "keep"}, "workspace": number}
        corpus.build()
        forget(corpus, id="a:ad")
        lists.add(deny_list(corpus).read_text("ascii"))
        deny_list(corpus).unlink()
    assert len(lists) == 1
