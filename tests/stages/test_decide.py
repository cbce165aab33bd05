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
