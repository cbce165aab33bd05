import datetime
import json
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.config.load import load_config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.forecast import forecast
from raycorpus.sources.reader import Cells
from raycorpus.sources.records import Upstream
from raycorpus.stages.carry import carried
from raycorpus.stages.pin import pin
from raycorpus.stages.read import read
from raycorpus.stages.segments import cut_points
from tests.sources.samples import FILES, RECORDS, as_csv, as_parquet, http, page, warc_record
from tests.support import Corpus, by_id, chinese, documents

PHONE = "13812345678"


def only_read(corpus, between=lambda: None, **settings):
    """Each record after the read stage alone, and how many tasks that computed."""
    config = load_config(corpus.config(**settings))
    inputs, runner = pin(config, again=True).inputs, Runner(Store(config.cache_url))
    between()
    rows = [
        record | text
        for block in read(runner, config, inputs)
        for record, text in zip(
            *(runner.store.table(blob).to_pylist() for blob in (block.records, block.texts)),
            strict=True,
        )
    ]
    runner.close()
    return rows, runner.costs["read"]


def test_every_format_gives_the_same_fingerprints_and_a_locator(corpus):
    for name, content in FILES.items():
        corpus.add("s", content, name)
    for number, record in enumerate(RECORDS):
        corpus.add("s", record["text"].replace("\n", "\r\n").encode("utf-16"), f"{number}.txt")
    corpus.add("s", page(RECORDS[0]["text"]).encode("gbk"), "page.html")
    corpus.add("s", warc_record(http(page(RECORDS[0]["text"]).encode())), "crawl.warc")
    corpus.add("s", b"<html></html>", "nothing.html")
    corpus.add("s", b"", "empty.txt")
    corpus.add("s", b"", "0-empty.jsonl")
    release = corpus.build()
    rows = {row["locator"]: row for row in release.ledger().to_pylist()}
    for number in range(len(RECORDS)):
        places = [f"{name}:{number + 1}" for name in FILES] + [f"{number}.txt:1"]
        places += ["page.html:1", "crawl.warc:1"] if number == 0 else []
        assert len({rows.pop(place)["fingerprint"] for place in places}) == 1
    causes = {place: row["reasons"][0]["rule"] for place, row in rows.items()}
    assert causes == {"nothing.html:1": "no_main_text", "empty.txt:1": "empty"}
    assert {"trafilatura", "fastwarc"} <= release.info["versions"].keys()


def test_public_layouts_need_no_mapping(corpus):
    nested = {"source": {"license": "own"}, "lineage": {"parent_ids": [7], "group_id": "g"}}
    corpus.add(
        "s",
        [
            {"text": "c4", "timestamp": "2019", "url": "u1"},
            {
                "id": "d",
                "text": "dolma",
                "source": "cc",
                "created": "2020",
                "metadata": {"url": "u2"},
            },
            {"id": 10**30 + 1, "title": "题", "content": "wudao"},
            {"id": 7.0, "text": "nested", **nested},
        ],
    )
    when = pa.array([datetime.datetime(2021, 2, 3)], pa.timestamp("ns"))
    table = pa.table({"text": [b"bytes"], "id": pa.array([2**64 - 1], pa.uint64()), "date": when})
    corpus.add("s", as_parquet(table), "x.parquet")
    corpus.add(
        "s", as_csv([{"text": "csv", "id": 8.0, "parent_ids": ["a", "b"]}]).encode(), "y.csv"
    )
    parts = [{"t": "题", "m": {"b": "文"}}, {"t": None, "m": {"b": "只有正文"}}]
    corpus.add("joined", parts, fields={"text": ["t", "m.b"]})
    corpus.add("joined", b"a file", "z.txt")
    rows, _ = only_read(corpus)
    shown = ("text", "record_id", "url", "date", "parent_ids", "declared_group", "license")
    assert [[row[key] for key in shown if row[key]] for row in rows] == [
        ["c4", "u1", "2019"],
        ["dolma", "d", "u2", "2020"],
        ["wudao", str(10**30 + 1)],
        ["nested", "7", ["7"], "g", "own"],
        ["bytes", str(2**64 - 1), "2021-02-03T00:00:00"],
        ["csv", "8", ["a", "b"]],
        ["题\n\n文"],
        ["只有正文"],
        ["a file"],
    ]


def test_carried_columns_reach_the_ledger_and_limits_despite_drift(corpus):
    scores = [1, 4.5, "3", None]
    records = [
        record
        | {"meta": {"score": score, "prompt": "1.10"}, "n": 2**60 + 1, "by": [1, PHONE][i % 2]}
        for i, (record, score) in enumerate(zip(documents(4), scores, strict=True))
    ]
    carry = ["meta.score", "meta.prompt", "n", "by"]
    corpus.add("s", records, fields={"carry": carry})
    corpus.add(
        "s", as_csv([documents(1, "c")[0] | {"meta.score": "0.50", "n": 3}]).encode(), "x.csv"
    )
    corpus.add("other", documents(1, "o"))
    rows = by_id(corpus.build(filters={"preset": "none", "limits": {"score": {"min": 2}}}))
    assert [(r["status"], r["score"], r["prompt"], r["n"]) for r in rows.values() if r["n"]] == [
        ("rejected", 1.0, "1.10", 2**60 + 1),
        ("kept", 4.5, "1.10", 2**60 + 1),
        ("kept", 3.0, "1.10", 2**60 + 1),
        ("kept", None, "1.10", 2**60 + 1),
        ("rejected", 0.5, None, 3),
    ]
    assert (rows["other:o0"]["status"], rows["other:o0"]["score"]) == ("kept", None)
    assert (rows["s:d0"]["by"], rows["s:d1"]["by"]) == ("1", PHONE)
    assert not any(" " in name for name in rows["s:d0"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"fields": {"text": "body"}}, "no 'body' text; the fields are: id, text"),
        ({"fields": {"carry": ["language"]}}, "upstream_language"),
        ({"fields": {"carry": ["scor"]}, "limits": {"scor": {"min": 1}}}, "no record has a number"),
        ({"fields": {"group_id": "thred"}}, "fields.group_id names the field 'thred'"),
        ({"fields": {"parent_ids": "id.of"}}, "fields.parent_ids names the field 'id.of'"),
        ({"fields": {"text": ["text", "bdy"]}}, "fields.text names the field 'bdy'"),
        ({"fields": {"carry": ["scor"]}}, "fields.carry names the field 'scor'"),
    ],
)
def test_a_wrong_mapping_is_refused(corpus, source, message):
    corpus.add("s", as_parquet(documents(2)), "a.parquet", **source)
    with pytest.raises(UserError, match=message):
        only_read(corpus)


def test_cells_name_the_same_relatives_however_they_were_written(corpus):
    lists = ["['a' 'b, c']", "['a', 'b, c']", '["a", null, "b, c"]', "[1 2.0]", " a ", "NA", "[]"]
    groups = [" g", "g ", "NULL", "\\N", "nan", "7.0", ""]
    records = [
        {"text": "x", "parent_ids": p, "group_id": g} for p, g in zip(lists, groups, strict=True)
    ]
    corpus.add("s", as_csv(records).encode(), "a.csv")
    rows, _ = only_read(corpus)
    parents = [["a", "b, c"]] * 3 + [["1", "2"], ["a"], [], []]
    assert [row["parent_ids"] or [] for row in rows] == parents
    assert [row["declared_group"] for row in rows] == ["g", "g", None, None, None, "7", None]


def test_a_limit_does_not_pass_a_number_that_it_cannot_read(corpus):
    content = "text;score\nx;３．５\ny;1,200\n".encode()
    corpus.add("s", content, "a.csv", fields={"carry": ["score"]}, limits={"score": {"min": 4}})
    with pytest.raises(UserError, match="numbers with separators"):
        only_read(corpus)
    columns, _ = carried(Upstream([Cells(score="３．５")]), {"score": "score"})
    assert columns["score"].to_pylist() == [3.5]


def test_a_named_field_may_be_null_or_in_one_record_only(corpus):
    records = [*documents(3), {"text": "x", "thread": "t", "meta": {"from": None}}]
    corpus.add("s", records, fields={"group_id": "thread", "parent_ids": "meta.from"})
    assert [row["declared_group"] for row in only_read(corpus)[0]] == [None, None, None, "t"]


def test_a_wrong_text_field_is_refused_before_any_task_runs(corpus):
    corpus.add("s", [{"id": 1, "正文": "x"}, b"{broken"])
    config = load_config(corpus.config())
    with pytest.raises(UserError, match="has no 'text' text; the fields are: id, 正文"):
        read(None, config, pin(config).inputs)


def test_a_text_field_that_first_appears_late_is_read(corpus):
    corpus.add("s", [{"other": "x" * 100_000}, *documents(2)])
    assert [row["unreadable"] for row in only_read(corpus)[0]] == ["missing_text", None, None]


def test_bad_records_get_a_row_that_leaks_nothing(corpus):
    escaped = "".join(f"\\u{ord(c):04x}" for c in "zhang.san@corp-mail.cn")
    bad = [
        f'{{"text": "邮箱 {escaped} 电话\\n{PHONE}'.encode(),
        b'{"text": "' + b"\x01" * (4096 - 20) + PHONE.encode(),  # the start ends inside the number
        {"body": f"电话\n{PHONE}"},
        {"text": f"\ud800 电话 {PHONE}"},
        {"text": ["a list"]},
    ]
    corpus.add("s", [*documents(5), {"id": "\ud800", "text": "a\0b"}, *bad])
    rows, _ = only_read(corpus)
    assert (rows[5]["record_id"], rows[5]["text"]) == ("\\ud800", "ab")
    causes = ["bad_json", "bad_json", "missing_text", "bad_unicode", "text_not_a_string"]
    assert [row["unreadable"] for row in rows[6:]] == causes
    assert "邮箱" in rows[6]["excerpt"]
    for secret in (PHONE[:8], "zhang.san", "007a"):
        assert secret not in json.dumps(rows)


def test_a_file_that_changes_during_the_build_is_refused(corpus):
    path = corpus.add("s", documents(2))
    with pytest.raises(UserError, match="changed during the build"):
        only_read(corpus, between=lambda: path.write_bytes(b'{"text": "other"}\n'))


def test_a_share_is_chosen_by_id_and_seed_alone(corpus):
    records = [{"id": i, "text": "x"} for i in range(4000)]
    corpus.add("a", records, slice={"share": 0.25})
    corpus.add(
        "b",
        as_parquet([r | {"text": "y"} for r in records[::-1]]),
        "b.parquet",
        slice={"share": 0.25},
    )
    corpus.add("c", [r | {"text": "z"} for r in records], slice={"share": 0.25, "seed": 1})
    rows, _ = only_read(corpus)
    a, b, c = ({row["record_id"] for row in rows if row["text"] == text} for text in "xyz")
    assert a == b
    assert 900 < len(a) < 1100
    assert 180 < len(a & c) < 320


def test_one_more_small_file_rereads_few(corpus):
    for number in range(1000):
        corpus.add("s", b"%d" % number + b" " * 24000, f"{number}.txt")
    _, first = only_read(corpus)
    corpus.add("s", b"new", "500a.txt")
    rows, second = only_read(corpus)
    assert len(rows) == 1001
    assert second.computed <= 2 < first.computed / 4


def test_a_large_file_is_cut_and_keeps_its_line_numbers(corpus):
    corpus.add("s", [{"id": i, "text": "x" * 100} for i in range(1, 80_001)])
    rows, cost = only_read(corpus)
    assert cost.computed == 3
    assert [(r["line"], r["record_id"]) for r in rows] == [(i, str(i)) for i in range(1, 80_001)]


def test_long_documents_are_cut_at_paragraphs(corpus):
    paragraphs = [chinese(i, 200) + "\n\n" for i in range(6)]
    books = [{"id": "book", "text": "".join(paragraphs), "score": 3}, {"text": chinese("x", 900)}]
    corpus.add("s", books + documents(1), segment={"max_chars": 500}, fields={"carry": ["score"]})
    release = corpus.build()
    rows = by_id(release)
    wholes = [row for row in rows.values() if row["status"] == "segmented"]
    assert release.info["counts"]["input_records"] == 3
    for whole, book in zip(wholes, books, strict=True):
        pieces = [row for row in rows.values() if row["parent_ids"] == [whole["id"]]]
        texts = [book["text"][row["segment_start"] : row["segment_end"]] for row in pieces]
        assert "".join(texts) == book["text"]
        assert [row["chars"] for row in pieces] == list(map(len, texts))
        shared = {(r["status"], r["group_id"], r["locator"], r["score"]) for r in pieces}
        assert shared == {("kept", whole["group_id"], whole["locator"], book.get("score"))}
    assert rows[f"s:book@0-{len(paragraphs[0]) * 2}"]["segment_start"] == 0


@given(st.text("a汉。 \n", max_size=200), st.integers(1, 30))
def test_pieces_tile_a_text_and_prefer_paragraphs(text, most):
    points = cut_points(text, most)
    assert (points[0], points[-1]) == (0, len(text))
    for start, end in pairwise(points):
        assert 0 < end - start <= most or not text
        if end < len(text) and "\n\n" in text[start : start + most].lstrip():
            assert text[start:end].replace(" ", "").endswith("\n\n")


@pytest.mark.parametrize(
    ("file", "content"),
    [("a.csv", "编号,text\r\n1,一些文字\r\n"), ("a.jsonl", '{"编号": 1, "text": "一些文字"}')],
)
def test_a_mistyped_field_is_refused_before_any_work(tmp_path, file, content):
    corpus = Corpus(tmp_path)
    corpus.add("a", content.encode(), file, fields={"id": "编码"})
    with pytest.raises(UserError, match="'编码', which no record has; the fields are: 编号, text"):
        forecast(corpus.config())
