"""An entry is bound to a text, whatever becomes of the id."""

import re
import shlex

import pytest

from raycorpus import UserError
from tests.support import chinese, run_cli
from tests.takedown.steps import articles, denied, deny_list, forget, gc, kept_texts, numbered

TEXTS = articles(8)


def test_removing_a_forgotten_row_denies_no_other(corpus):
    corpus.add("a", numbered(TEXTS))
    corpus.build()
    forget(corpus, id="a:2")
    corpus.add("a", numbered(rest := TEXTS[:2] + TEXTS[3:]))
    corpus.build()
    assert gc(corpus)["added_to_deny_list"] == 0
    corpus.add("a", numbered([*rest, TEXTS[2]]))
    assert kept_texts(corpus.build()) == set(rest)


def test_an_id_that_named_several_texts_needs_a_choice(corpus):
    corpus.add("a", numbered(TEXTS))
    corpus.build()
    corpus.add("a", numbered(["请致电 13812345678 " + chinese("first"), *TEXTS]))
    corpus.build()
    refused = run_cli("forget", corpus.config(), "--id", "a:0")
    assert refused.returncode == 1 and not deny_list(corpus).exists()
    assert f"in v1: {TEXTS[0][:20]}" in refused.stderr and "in v2: 请致电 [PHONE]" in refused.stderr
    first, second, both = re.findall(r"(?m)^ +raycorpus (.*)", refused.stderr)
    assert both.endswith("--all-texts") and first != second
    assert run_cli(*shlex.split(first)).returncode == 0
    forget(corpus, id="a:3", release="v2")
    forget(corpus, id="a:6", all_texts=True)
    assert set(TEXTS) - kept_texts(corpus.build()) == {TEXTS[i] for i in (0, 2, 5, 6)}


def test_inputs_that_no_release_has_read_count_too(corpus):
    corpus.add("a", numbered(TEXTS))
    corpus.build()
    corpus.add("a", numbered([TEXTS[0] + "完", *TEXTS[2:], chinese("x"), chinese("new")]))
    with pytest.raises(UserError, match=f"in the inputs now: {TEXTS[2][:20]}"):
        forget(corpus, id="a:1")
    forget(corpus, id=["a:0", "a:8"])  # near copies of each other, and a new record
    corpus.add("a", numbered([chinese("new"), *TEXTS]))
    assert denied(corpus.build()) == {"a:0", "a:1"}


def test_a_repeated_id_needs_a_choice(corpus):
    for shard in range(2):
        corpus.add("a", numbered(TEXTS[4 * shard : 4 * shard + 4]), f"{shard}.jsonl")
    [[id]] = (
        row.values() for row in corpus.build().sql("FROM texts SELECT id WHERE text = ?", TEXTS[5])
    )
    with pytest.raises(UserError, match="2 different texts"):
        forget(corpus, id="a:1")
    forget(corpus, id=id)
    assert kept_texts(corpus.build()) == set(TEXTS) - {TEXTS[5]}


def test_a_shared_error_notice_does_not_lead_to_other_pages(corpus):
    def pages(texts):
        return [r | {"url": f"https://a.example/{r['id']}"} for r in numbered(texts)]

    corpus.add("a", pages([chinese("not found", 40)] * 4))
    corpus.build()
    corpus.add("a", pages(TEXTS[:4]))
    corpus.build()
    forget(corpus, url="a.example/1")
    gc(corpus)
    assert denied(corpus.build()) == {"a:1"}


def test_the_first_build_binds_a_hand_written_id(corpus):
    deny_list(corpus).write_text('{"id": "a:1"}\n')
    corpus.add("a", numbered(TEXTS))
    first = corpus.build()
    assert corpus.build().path == first.path
    corpus.add("a", numbered(TEXTS[::-1]))
    assert denied(corpus.build()) == {"a:6"}
    assert deny_list(corpus).read_text() == '{"id": "a:1"}\n'
    gc(corpus)
    assert denied(corpus.build(workspace="elsewhere")) == {"a:6"}
    with deny_list(corpus).open("a") as file:
        file.write('{"id": "a:1"}\n')
    assert denied(corpus.build()) == {"a:1", "a:6"}


def test_children_of_an_erased_parent_stay_out_but_not_those_of_its_number(corpus):
    child = {"id": "child", "text": chinese("child"), "parent_ids": ["a:7"]}
    corpus.add("a", numbered(TEXTS))
    corpus.add("b", [child])
    corpus.add("c", [{"id": id, "text": chinese(id)} for id in ("5", "9")])
    corpus.build()
    forget(corpus, id=["a:7", "c:5"])
    corpus.add("a", numbered(TEXTS[:7]))
    corpus.add("c", [{"id": "9", "text": chinese("9")}])
    late = {"id": "late", "text": chinese("late"), "parent_ids": ["c:5"]}
    corpus.add("b", [child, late, {"id": "other", "text": chinese(1), "parent_ids": ["a:7"]}])
    assert denied(corpus.build()) == {"b:child", "b:late"}


def test_a_record_without_text_stays_denied(corpus):
    corpus.add(
        "a", [{"id": "blank", "text": " "}, {"id": "x", "body": "不可外传"}, *numbered(TEXTS)]
    )
    corpus.build()
    forget(corpus, id=["a:blank", "a:x"])
    assert gc(corpus)["added_to_deny_list"] == 0
    mended = [
        {"id": "blank", "text": " "},
        {"id": "x", "text": "不可外传"},
        {"id": "y", "text": ""},
    ]
    corpus.add("a", mended)
    assert denied(corpus.build()) == {"a:blank", "a:x"}


def test_a_space_or_a_typo_neither_moves_nor_hides_a_takedown(corpus, caplog):
    corpus.add("a", [{"id": id, "text": chinese(id)} for id in ("x", "x ", "y", "z", "w")])
    written = ['{"id": "a:z"}', '{"id": "a:w "}', '{"source": "A"}']
    joined = b"".join(f"{line}\r\n\r\n".encode("utf-8-sig") for line in written)
    deny_list(corpus).write_bytes(joined)
    forget(corpus, id=["a:x ", "a:y\n"])
    assert denied(corpus.build()) == {"a:x ", "a:y", "a:z"}
    assert "such as id 'a:w ', source 'A'." in caplog.text
