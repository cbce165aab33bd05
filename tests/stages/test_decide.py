import pytest

from tests.support import by_id, chinese
from tests.text import reference


def test_the_representative_is_of_the_first_source_then_longer_then_of_smaller_id(corpus):
    one, two, three = (chinese(seed, 600) for seed in range(3))
    corpus.add(
        "first",
        [
            {"id": "short", "text": one[:-5]},
            {"id": "a", "text": two[:-5]},
            {"id": "long", "text": two},
            {"id": "z", "text": three},
            {"id": "y", "text": three},
        ],
    )
    corpus.add("second", [{"id": "long", "text": one}, {"id": "again", "text": one}])
    ledger = by_id(corpus.build())
    assert {id: row["duplicate_of"] for id, row in ledger.items() if row["status"] != "kept"} == {
        "first:a": "first:long",
        "first:z": "first:y",
        "second:long": "first:short",
        "second:again": "first:short",
    }
    assert ledger["first:z"]["reasons"] == [
        {"rule": "exact_duplicate", "value": 1, "limit": 0.8, "detail": None}
    ]
    assert ledger["second:again"]["reasons"][0]["rule"] == "near_duplicate"


def test_short_texts_are_dropped_only_as_true_copies(corpus):
    tiny = ["好", "不好", "ok", "OK!", "。", "！", "", " ", "很好很好"]
    template = chinese(1, 150)
    reports = [f"{template}{number}元" for number in (*range(300), "三", "四", "-5", "1.5")]
    texts = [*tiny, *reports, "好\n", f"{template}，17 元。"]
    corpus.add("a", [{"id": i, "text": text} for i, text in enumerate(texts)])
    dropped = {
        row["record_id"] for row in by_id(corpus.build()).values() if row["status"] != "kept"
    }
    assert dropped == {"0", str(len(tiny) + 17)}  # each is shorter than its copy


def test_short_texts_that_differ_in_an_operator_are_both_kept(corpus):
    texts = ["x^2 + 2x + 3 > 0", "x^2 - 2x + 3 < 0", "x^2+2x+3 > 0"]
    corpus.add("a", [{"id": i, "text": f"解不等式 {text}"} for i, text in enumerate(texts)])
    assert [row["duplicate_of"] for row in by_id(corpus.build()).values()] == [None, None, "a:0"]


def test_the_undamaged_copy_is_kept(corpus):
    damages = [
        lambda text: text + "\n分享到：微信 微博",
        lambda text: text + "点赞 12 在看",
        lambda text: text + "\n喜欢就分享给朋友吧！",
        lambda text: "首页 > 正文\n" + text,
        lambda text: " ".join(text[i : i + 2] for i in range(0, len(text), 2)),
        lambda text: text.replace("人", "⼈"),
        lambda text: text.replace("人", "人\u200b"),
        lambda text: text.replace("人", "\ufffd"),
        lambda text: text[:-30],
        lambda text: f"<p>{text}</p>",
        lambda text: text.replace("人", "人&nbsp;"),
        lambda text: text.replace("人", "锟斤拷"),
    ]
    texts = [f"{chinese(i, 200)}人{chinese(i + 100, 200)}" for i in range(len(damages))]
    records = [{"id": f"sound{i}", "text": text} for i, text in enumerate(texts)]
    records += [{"id": f"a{i}", "text": damages[i](text)} for i, text in enumerate(texts)]
    corpus.add("a", records)
    kept = [id for id, row in by_id(corpus.build()).items() if row["status"] == "kept"]
    assert kept == [f"a:sound{i}" for i in range(len(texts))]


def test_a_chain_of_windows_is_one_group_but_keeps_its_dissimilar_members(corpus):
    book = chinese(1, 6000)
    texts = {f"a:{i}": book[i * 40 : i * 40 + 1000] for i in range(120)}
    corpus.add("a", [{"id": id[2:], "text": text} for id, text in texts.items()])
    ledger = by_id(corpus.build())
    assert len({row["group_id"] for row in ledger.values()}) == 1
    assert 20 < sum(row["status"] == "kept" for row in ledger.values()) < 60
    for id, row in ledger.items():
        if row["status"] == "duplicate":
            assert reference.jaccard(texts[id], texts[row["duplicate_of"]]) >= 0.7


def test_thousands_of_copies_and_near_copies_collapse(corpus):
    one, other = chinese(1, 400), chinese(2, 400)
    corpus.add("same", [{"text": one}] * 3000)
    corpus.add("near", [{"id": i, "text": other + chinese(i, 6)} for i in range(3000)])
    release = corpus.build()
    assert release.info["counts"]["kept"] == 2
    assert len(set(release.ledger(["group_id"])[0].to_pylist())) == 2


def test_every_failed_limit_is_given_with_its_value_and_bound(corpus):
    corpus.add("a", [{"id": "bad", "text": "12345 67890"}, {"id": "good", "text": chinese(1)}])
    limits = {"chars": {"min": 20}, "digit_share": {"max": 0.5}, "rare_han_share": {"max": 0.5}}
    ledger = by_id(corpus.build(filters={"preset": "none", "languages": ["zh"], "limits": limits}))
    assert [tuple(reason.values()) for reason in ledger["a:bad"]["reasons"]] == [
        ("language", None, None, "unknown"),
        ("chars", 11, 20, None),
        ("digit_share", 1, 0.5, None),
    ]
    assert (ledger["a:bad"]["rare_han_share"], ledger["a:bad"]["language"]) == (0, None)
    assert (ledger["a:good"]["status"], ledger["a:good"]["reasons"]) == ("kept", [])


def test_a_limit_on_masks_reaches_the_pieces_of_a_long_document(corpus):
    contacts = f"{chinese(1, 150)}\n\n写信给 wang@163.com 或 li@163.com。\n\n{chinese(2, 150)}"
    records = [{"id": "contacts", "text": contacts}, {"id": "plain", "text": chinese(3)}]
    corpus.add("a", records, segment={"max_chars": 200}, limits={"pii_email": {"max": 1}})
    pieces = [row for row in by_id(corpus.build()).values() if row["status"] != "segmented"]
    assert {(row["parent_ids"][0], row["status"]) for row in pieces} == {
        ("a:contacts", "rejected"),
        ("a:plain", "kept"),
    }


def paragraphs(seeds):
    return "\n\n".join(chinese(seed, 90) for seed in seeds)


def kept_text(release):
    return "".join(row["text"] for row in release.sql("SELECT text FROM texts"))


@pytest.mark.parametrize(
    ("first", "second", "preface"),
    [(None, 300, []), (300, None, ["new"]), (300, 300, []), (300, 300, ["new"]), (300, 500, [])],
)
def test_a_document_is_kept_once_however_its_copies_are_cut(corpus, first, second, preface):
    for name, most, seeds in (("first", first, []), ("second", second, preface)):
        records = [
            {"id": "book", "text": paragraphs([*seeds, *range(30)])},
            {"id": "own", "text": paragraphs(f"{name}{i}" for i in range(8))},
        ]
        corpus.add(name, records, segment=most and {"max_chars": most})
    release = corpus.build()
    text = kept_text(release)
    for seed in (*range(30), "first0", "second7"):
        assert text.count(chinese(seed, 90)) == 1
    dropped = [row for row in by_id(release).values() if row["status"] == "duplicate"]
    assert {(r["id"][:11], r["duplicate_of"][:10]) for r in dropped} == {
        ("second:book", "first:book")
    }
    cut_alike = first == second and not preface
    detail = None if cut_alike else "the whole document copies first:book"
    assert {row["reasons"][0]["detail"] for row in dropped} == {detail}


def test_a_cut_document_that_is_mostly_rejected_displaces_no_copy(corpus):
    book = [{"id": "book", "text": paragraphs(range(31))}]
    corpus.add("first", book, segment={"max_chars": 300}, limits={"chars": {"max": 150}})
    corpus.add("second", book)
    ledger = by_id(corpus.build())
    assert ledger["second:book"]["status"] == "kept"
    assert sum(row["status"] == "rejected" for row in ledger.values()) == 10
