import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.text.overlap.index import Index, Items, build_index
from raycorpus.text.overlap.search import Searcher
from raycorpus.text.texts import Texts
from tests.support import chinese

BEFORE, AFTER = chinese("before", 80), chinese("after", 80)


def han(seed, length):
    return "".join(filter(str.isalpha, chinese(seed, length)))


def index_of(*items):
    """An item is a question and then its answers."""
    ones = np.ones(len(items))
    questions, answers = [item[0] for item in items], ["\n".join(item[1:]) for item in items]
    options = np.array([len(item) > 3 for item in items])
    index = build_index(
        Items(Texts(questions), Texts(answers), options, ones, ones * 0.6, ones * 13)
    )
    return Index.from_table(index.to_table())


def find(index, *plants):
    texts = Texts([BEFORE + plant + AFTER for plant in plants])
    return Searcher(index).search(texts).to_pylist()


@given(st.integers(0, 10**6), st.integers(40, 200), st.data())
def test_a_fragment_is_found_with_its_share_and_span_exactly_when_it_is_large_enough(seed, n, data):
    question = han(seed, n)
    start = data.draw(st.integers(0, n // 2))
    fragment = question[start : data.draw(st.integers(start, n))]
    found = find(index_of([han("other", 50)], [question]), "", fragment)
    span = {"start": len(BEFORE), "end": len(BEFORE) + len(fragment)}
    hit = {"row": 1, "item": 1, "share": pytest.approx(len(fragment) / n, abs=1e-4)} | span
    assert found == ([hit] if len(fragment) * 10 >= n * 6 else [])


def test_a_question_and_a_long_answer_are_each_found_alone():
    question, answer = han("q", 30), han("a", 120)
    assert [hit["share"] for hit in find(index_of([question, answer]), question, answer)] == [1, 1]


def test_short_options_are_found_with_or_without_their_letters():
    question, options = han("q", 12), [han(i, 3) for i in range(4)]
    lettered = question + "".join(f"\n（{c}）{o}" for c, o in zip("ＡＢＣＤ", options, strict=True))
    found = find(index_of([question, *options]), lettered, " ".join([question, *options]), question)
    assert [(hit["row"], hit["share"]) for hit in found] == [(0, 1), (1, 1)]


def test_english_is_found_whatever_its_wrapping_case_and_odd_changed_word():
    words = [f"w{number}" for number in range(40)]
    copy = "\n".join([*words[:17], "other", *words[18:]]).upper() + "!"
    [hit] = find(index_of([" ".join(words)]), copy)
    assert (hit["share"], hit["end"]) == (39 / 40, len(BEFORE) + len(copy) - 1)


def test_a_famous_quotation_is_not_the_item_that_quotes_it():
    quotation = chinese("famous", 60)
    item = [f"“{quotation}”这句话出自", "论语", "孟子", "庄子", "史记"]
    assert [hit["row"] for hit in find(index_of(item), quotation, item[0])] == [1]


@pytest.mark.parametrize(
    "question",
    [
        "{}这段话出自哪一部著作",
        "某法第九条规定：{}这一规则属于",
        "下列诗句的作者是谁：{}",
        "{}\nWho is the author of this passage?",
        "Name the author of the following lines:\n{}",
    ],
)
def test_nor_is_one_without_quotation_marks(question):
    quotation = chinese("famous", 60)
    item = [question.format(quotation), "论语", "孟子", "庄子", "史记"]
    assert [hit["row"] for hit in find(index_of(item), quotation, item[0])] == [1]


def test_grams_scattered_through_a_book_are_not_the_item():
    question = han("q", 60)
    book = "".join(question[at : at + 8] + chinese(at, 60) for at in range(55))
    assert find(index_of([question]), book) == []


def test_a_template_is_not_an_item():
    template = han("template", 60)
    items = [[template + han(number, 20)] for number in range(50)]
    found = find(index_of(*items), template + han("new", 20), items[7][0])
    assert [(hit["row"], hit["item"]) for hit in found] == [(1, 7)]


def test_every_item_of_a_dump_is_found():
    items = [[han(number, 40)] for number in range(300)]
    dump = "\n".join(item[0] for item in random.Random(0).sample(items, len(items)))
    assert sorted(hit["item"] for hit in find(index_of(*items), dump)) == list(range(300))


def test_short_items_are_marked_and_repeated_ones_are_indexed_once():
    long = [han("q", 40)]
    assert index_of(["太短了"], long, [""], long).twins.tolist() == [-1, 1, -1, 1]
    assert find(index_of(["太短了"]), "太短了") == []
    assert len(Searcher(index_of(long)).search(Texts([""]))) == 0
