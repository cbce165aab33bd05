"""Masking, decontamination, repeated passages and synthetic sources, through whole builds."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from raycorpus.errors import UserError
from raycorpus.forecast import forecast
from tests.support import by_id, chinese, documents

FOOTER = "本文由某某网站原创，未经许可不得转载。"


def texts_of(release):
    files = Path(release.path).glob("text/*/*.parquet")
    return {row["id"]: row["text"] for file in files for row in pq.read_table(file).to_pylist()}


def rules(row):
    return [reason["rule"] for reason in row["reasons"]]


def test_no_raw_pii_reaches_a_release_unless_it_is_kept(corpus):
    text = "联系人电话13812345678，邮箱zhang@example.com。"
    broken = json.dumps({"text": text}).encode()[:-2]
    corpus.add("web", [{"id": "p", "text": text}, broken, *documents(3)])
    release = corpus.build()
    ledger = by_id(release)
    assert texts_of(release)["web:p"] == "联系人电话[PHONE]，邮箱[EMAIL]。"
    assert [ledger["web:p"][f"pii_{kind}"] for kind in ("phone", "email", "bank_card")] == [1, 1, 0]
    pages = [file.read_text() for file in Path(release.path).glob("*.*")]
    for secret in ("13812345678", "zhang@"):
        assert not any(secret in content for content in (str(ledger), *pages))
    assert texts_of(corpus.build(clean={"pii": "keep"}))["web:p"] == text


def test_contaminated_records_go_with_their_descendants_and_are_counted(corpus):
    question, asked = (
        chinese("q", 40)[:-1],
        "请问拨打13812345678或写信给a@example.com能否找到那位负责人",
    )
    rows = [
        "Question,A,B",
        "太短,是,否",
        f"{question},甲,乙",
        f"{chinese('unseen', 40)},甲,乙",
        ",,",
    ]
    (corpus.folder / "exam.csv").write_text("\r\n".join(rows), "utf-8-sig")
    (corpus.folder / "quiz.jsonl").write_text(json.dumps({"q": asked, "a": {"text": ["能", 1]}}))
    lead = chinese("lead", 100)
    records = [
        {"id": "leak", "text": lead + question + "。" + chinese("tail", 50) + asked},
        {"id": "rewrite", "text": chinese("rewrite"), "parent_ids": ["leak"]},
        {"id": "book", "text": chinese("book", 900) + question + chinese("end", 50)},
        b"{",
        *documents(3),
    ]
    corpus.add("web", records, segment={"max_chars": 600})
    benchmarks = [
        {"name": "exam", "path": "exam.csv", "fields": ["Question", "A", "B"]},
        {"name": "quiz", "path": "quiz.jsonl", "fields": ["q", "a"]},
    ]
    release = corpus.build(decontaminate=benchmarks)
    ledger = by_id(release)
    leak = ledger["web:leak"]
    span = len(lead), len(lead) + len(question)
    names = ("benchmark", "item", "share", "start", "end", "items")
    assert [leak[f"contamination_{n}"] for n in names] == ["exam", "exam.csv:2", 1, *span, 2]
    assert leak["reasons"][0]["detail"] == "exam exam.csv:2 at {}-{}".format(*span)
    assert leak["reasons"][1]["detail"].startswith("quiz quiz.jsonl:1 at ")
    assert rules(ledger["web:rewrite"]) == ["contaminated"]
    assert sorted(texts_of(release)) == ["web:d0", "web:d1", "web:d2"]
    assert release.info["decontamination"] == {
        "exam": {"items": 3, "too_short": 1, "hits": 2, "items_found": 1},
        "quiz": {"items": 1, "too_short": 0, "hits": 1, "items_found": 1},
    }
    with pytest.raises(UserError, match=r"'qq'; did you mean 'q'"):
        corpus.build(decontaminate=[benchmarks[1] | {"fields": ["qq"]}])


def test_a_repeated_passage_survives_once_and_each_cut_is_recorded(corpus):
    rare = "这一行只出现在两篇不同的文章里。"
    originals = {f"d{i}": f"{chinese(i)}\n\n{FOOTER}\n\n首页\n新闻\n体育" for i in range(4)}
    originals |= dict.fromkeys(("copy1", "copy2", "copy3"), f"{chinese('copy')}\n{rare}")
    originals |= {"other": f"{rare}\n{chinese('other')}"}
    originals |= {"book": "".join(f"{chinese(f'b{i}', 400)}\n{FOOTER}\n\n" for i in range(4))}
    records = [{"id": name, "text": text} for name, text in originals.items()]
    settings = {"repeated_passages": {"min_texts": 3}, "segment": {"max_chars": 600}}
    corpus.add("web", [*records[:2], b"{"], "a.jsonl", **settings)
    corpus.add("web", records[2:], "b.jsonl")
    corpus.add("plain", [{"id": i, "text": f"{chinese(f'p{i}')}\n{FOOTER}"} for i in range(4)])
    release = corpus.build()
    ledger, texts = by_id(release), texts_of(release)
    web = "".join(text for name, text in texts.items() if name.startswith("web:"))
    assert (web.count(FOOTER), web.count("首页\n新闻\n体育"), web.count(rare)) == (1, 1, 2)
    assert "".join(texts.values()).count(FOOTER) == 5
    assert ledger["plain:0"]["passages_removed"] is None
    for name in ("d0", "d1", "d2", "d3", "other"):
        row, left = ledger[f"web:{name}"], originals[name]
        cuts = json.loads(row["passage_spans"] or "[]")
        for start, end in reversed(cuts):
            left = left[:start] + left[end:]
        assert texts[f"web:{name}"] == left
        assert row["passages_removed"] == len(cuts)
        assert row["passage_chars_removed"] == len(originals[name]) - len(left)


def test_generated_answers_are_verified_capped_and_rated_by_parent(corpus):
    def child(name, parent, answer, **more):
        text = f"{chinese(name)}\n答案是{answer}。"
        return {"id": name, "text": text, "parent_ids": [parent], "gold": 7} | more

    records = [child(f"easy{i}", "easy", 7) for i in range(4)]
    records += [child(f"hard{i}", "hard", 7 + i, generator="big") for i in range(4)]
    records += [child("blank", "hard", 7, gold=None), b"{"]
    synthetic = {"generator": "small", "prompt_version": 2, "max_children": 2}
    corpus.add("made", records, synthetic=synthetic | {"verify": {"answer": "gold"}})
    corpus.add("web", documents(2), repeated_passages=True, synthetic=False)
    ledger = by_id(corpus.build())
    easy = sorted((ledger[f"made:easy{i}"] for i in range(4)), key=lambda row: row["child_rank"])
    assert [rules(row) for row in easy] == [[], [], ["too_many_children"], ["too_many_children"]]
    names = ("generator", "prompt_version", "verified", "parent_children", "parent_pass_rate")
    assert [easy[0][name] for name in names] == ["small", "2", 1, 4, 1]
    assert [ledger["made:hard1"][name] for name in names] == ["big", "2", 0, 5, 0.25]
    assert [ledger["web:d0"][name] for name in names] == [None] * 5
    assert ledger["made:hard1"]["reasons"][0]["detail"] == "gave: 8"
    assert (rules(ledger["made:blank"]), ledger["made:blank"]["verified"]) == (
        ["unverifiable"],
        None,
    )

    balanced = corpus.build(
        filters={"preset": "none", "limits": {"parent_pass_rate": {"max": 0.9}}}
    )
    assert sorted(texts_of(balanced)) == ["made:hard0", "web:d0", "web:d1"]
    corpus.sources["made"]["synthetic"] = {"verify": {"answer": "glod"}}
    with pytest.raises(UserError, match="'glod', which no record has"):
        corpus.build()


def test_children_that_a_limit_or_deduplication_drops_take_no_place_under_the_cap(corpus):
    texts = [chinese(f"short{i}", 20) for i in range(12)]
    texts += [chinese("same", 400) + chinese(i, 3) for i in range(12)]
    texts += [chinese("other"), chinese("other"), chinese("long", 1500)]
    records = [{"id": i, "text": text, "parent_ids": ["p"]} for i, text in enumerate(texts)]
    corpus.add("made", records, synthetic={"max_children": 3}, segment={"max_chars": 900})
    release = corpus.build(filters={"preset": "none", "limits": {"units": {"min": 50}}})
    kept = "".join(texts_of(release).values())
    assert [kept.count(texts[i][:30]) for i in (12, 24, 26)] == [1, 1, 1]
    ledger = by_id(release)
    assert (rules(ledger["made:0"]), ledger["made:0"]["child_rank"]) == (["units"], None)
    assert sum(rules(row) == ["too_many_children"] for row in ledger.values()) == 11


def test_a_schema_and_a_users_function_verify_and_an_edit_to_it_takes_effect(corpus):
    texts = {"good": '```json\n{"n": 1}\n```', "big": '{"n": 9}', "typed": '{"n": "1"}', "cut": "{"}
    records = [{"id": name, "text": text, "meta": {"bad": "9"}} for name, text in texts.items()]
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    (corpus.folder / "schema.json").write_text(json.dumps(schema), "utf-8-sig")
    code = corpus.folder / "checks.py"
    code.write_text("def ok(text, fields):\n    return fields['meta.bad'] not in text\n")
    verify = {"json_schema": "schema.json", "function": "checks:ok", "fields": ["meta.bad"]}
    corpus.add("made", records, synthetic={"verify": verify})
    ledger = by_id(corpus.build())
    wanted = [[], ["failed_check"], ["schema_violation"], ["schema_violation"]]
    assert [rules(ledger[f"made:{name}"]) for name in texts] == wanted
    assert ledger["made:typed"]["reasons"][0]["detail"] == "$.n fails 'type'"
    code.write_text("def ok(text, fields):\n    return 'yes'\n")
    with pytest.raises(UserError, match="returned a str"):
        corpus.build()


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ('{"type": "nope"}', "not a valid JSON Schema"),
        ("{", "cannot be read"),
        ('{"$ref": "other.json"}', "'other.json', which is not inside it"),
    ],
)
def test_a_schema_that_cannot_work_is_refused(corpus, schema, message):
    (corpus.folder / "schema.json").write_text(schema)
    corpus.add("made", [{"text": "{}"}], synthetic={"verify": {"json_schema": "schema.json"}})
    with pytest.raises(UserError, match=message):
        corpus.build()


def test_a_schema_may_be_written_in_the_config(corpus):
    records = [{"id": "object", "text": "{}"}, {"id": "list", "text": "[]"}]
    corpus.add("made", records, synthetic={"verify": {"json_schema": {"type": "object"}}})
    assert corpus.build().ledger(["verified"])[0].to_pylist() == [1, 0]


def test_a_benchmark_that_cannot_be_looked_for_is_refused(corpus):
    corpus.add("a", documents(1))
    (corpus.folder / "exam.jsonl").write_text('{"question": "一加一等于几"}\n', "utf-8")
    exam = {"name": "exam", "path": "exam.jsonl"}
    with pytest.raises(UserError, match="did you mean 'question'"):
        forecast(corpus.config(decontaminate=[exam | {"fields": ["qestion"]}]))
    with pytest.raises(UserError, match="every item is too short"):
        corpus.build(decontaminate=[exam | {"fields": ["question"]}])
