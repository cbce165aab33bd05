import random

import numpy as np
import pyarrow as pa
import pytest
from datasketch import MinHash
from hypothesis import given, strategies

from raycorpus.arrays import to_matrix
from raycorpus.text.clean import clean
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.minhash import signatures
from raycorpus.text.similarity import (
    band_keys,
    band_width,
    bucket_pairs,
    find_originals,
    variants_of,
)
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts, gram_hashes
from tests.support import chinese
from tests.text import reference

OPERATORS = "+ - * / % ^ ** < > <= >= == != = & && | || << ≤ ≠ × · ÷ ∈ ∪".split()  # noqa: SIM905
any_text = strategies.text(strategies.characters(codec="utf-8"), max_size=40)
dirty_text = strategies.text("a中\r\n\t\v\f\x00\x1b\x7f\x85\xa0\ufeff\ufefb\uff0c", max_size=40)


@given(reference.blocks)
def test_units_equal_the_reference(block):
    texts = Texts(block)
    expected = [reference.units(text) for text in block]
    assert texts.units.lengths().tolist() == [len(own) for own in expected]
    flat = [unit for own in expected for unit in own]
    assert texts.unit_starts.tolist() == [start for _, start in flat]
    pairs = set(zip((unit for unit, _ in flat), texts.units.items.tolist(), strict=True))
    assert len(pairs) == len({unit for unit, _ in pairs}) == len({hashed for _, hashed in pairs})


@given(strategies.lists(any_text | reference.texts, max_size=6))
def test_fingerprints_equal_the_reference(block):
    assert fingerprints(Texts(block)).to_pylist() == [reference.fingerprint(t) for t in block]


@given(strategies.lists(any_text | dirty_text, max_size=6), strategies.integers(0, 2))
def test_cleaning_equals_the_reference(block, skipped):
    cleaned, removed = clean(pa.array(block, pa.large_string())[skipped:])
    found = list(zip(cleaned.to_pylist(), removed.tolist(), strict=True))
    assert found == [reference.clean(text) for text in block[skipped:]]


@pytest.mark.parametrize("length", [5, 6, 36, 37, 300, 4100, 4101, 9000])
def test_signatures_equal_datasketch(length):
    texts = Texts(["短", chinese(length, length), "a b c d"])
    shingles = gram_hashes(Texts([chinese(length, length)]).units.items, 5)
    oracle = MinHash(num_perm=128, hashfunc=int, scheme="affine32")
    oracle.update_batch(shingles.tolist())
    found = signatures(texts.units)
    assert found[1].tolist() == oracle.hashvalues.tolist()
    assert (found[[0, 2]] == 0xFFFFFFFF).all()


@given(reference.texts)
def test_distinct_shingles_have_distinct_hashes(text):
    assert len(set(gram_hashes(Texts([text]).units.items, 5))) == len(reference.shingles(text))


def test_shingles_ignore_case_width_punctuation_and_wrapping():
    one, other = signatures(
        Texts(["Ray 数据，处理 GPT4 语料！", "ｒａｙ数\n据处理：gpt４语料"]).units
    )
    assert one.tolist() == other.tolist()


def test_signatures_estimate_jaccard_without_bias():
    errors = []
    for seed in range(100):
        text = chinese(seed, 600)
        other = text[: random.Random(seed).randrange(300, 600)] + chinese(-seed - 1, 50)
        one, two = signatures(Texts([text, other]).units)
        errors.append((one == two).mean() - reference.jaccard(text, other))
    assert abs(np.mean(errors)) < 0.012
    assert np.std(errors) < 0.05


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("气温 12 度", "温度为１２。", True),
        ("12 和 3", "1 和 23", False),
        ("1.5 元", "15 元", False),
        ("1.5 元", "1 5 元", False),
        ("气温-5度", "气温5度", False),
        ("2020-01-02", "2020/01/02", True),
        ("第三条", "第四条", False),
        ("兩萬人參加", "两万人参加", True),
        ("x^2 + 2x + 3 > 0", "x^2 - 2x + 3 < 0", False),
        ("x^2 + 2x > 0", "x^2+2x＞0", True),
        ("a+b-c", "a-b+c", False),
        ("x<y and z>w", "x>y and z<w", False),
        ("ACME <ACM> buys - says <b>Foo</b>", "ACME buys, says Foo", True),
        ("> 引文\n首页 > 正文", "引文 正文", True),
        ("面积=长*宽", "面积=长/宽", False),
        ("长*宽", "长/宽", False),
        (r"$\sqrt{2} * \sqrt{3}$", r"$\sqrt{2} / \sqrt{3}$", False),
        ("$a * $b", "$a / $b", False),
        ("a - b - c", "a - (b - c)", False),
        ("求 n! 的值", "求 n 的值", False),
        ("f'(x)", "f(x)", False),
        ("⌊x⌋", "⌈x⌉", False),
        ("a      +      b", "a      -      b", False),
        ("It's a deal - official! 约翰·史密斯", "Its a deal, official. 约翰 史密斯", True),
        ("6/2", "6-2", False),
        ("y = -x", "y = x", False),
        ("if (!done)", "if (done)", False),
        ("i++;", "i--;", False),
        ("(a + b) * c", "a + b * c", False),
        ("甲＞乙", "甲＜乙", False),
        ("a well-known fact!", "a well known fact", True),
        ("**重点**内容", "重点内容", True),
        ("首页 | 新闻（图）", "首页 新闻", True),
    ],
)
def test_numbers(one, other, same):
    first, second = sketch(Texts([one, other]))["numbers"].to_pylist()
    assert (first == second) == same


@pytest.mark.parametrize("gap", ["", " "])
def test_each_operator_makes_another_text(gap):
    texts = Texts([f"a{gap}{operator}{gap}b" for operator in OPERATORS])
    assert len(set(sketch(texts)["numbers"].to_pylist())) == len(OPERATORS)


def test_default_banding_is_21_by_6():
    sketches = to_matrix(sketch(Texts([chinese(1)]))["sketch"], np.uint16)
    assert band_keys(sketches, band_width(0.8)).shape == (1, 21)


def test_a_small_bucket_gives_all_pairs_and_a_large_one_linearly_many():
    left, right = bucket_pairs(np.array([0, 1, 5, 200_005]))
    assert list(zip(left[:6], right[:6], strict=True)) == [
        (1, 2),
        (1, 3),
        (1, 4),
        (2, 3),
        (2, 4),
        (3, 4),
    ]
    assert len(left) < 3 * 200_000 + 6
    assert (left[6:] >= 5).all()


def test_originals_equal_a_search_of_all_kept():
    generator = random.Random(1)
    bases = [chinese(seed, 400) for seed in range(10)]
    block = [generator.choice(bases)[generator.randrange(120) :] for _ in range(200)]
    sketches = to_matrix(sketch(Texts(block))["sketch"], np.uint16)
    expected, kept = [], []
    for row, own in enumerate(sketches):
        best = max(kept, key=lambda k, own=own: (own == sketches[k]).sum(), default=None)
        expected.append(best if kept and (own == sketches[best]).mean() >= 0.8 else -1)
        kept += [row] * (expected[-1] < 0)
    variants = variants_of(sketch(Texts(block)), across_scripts=False)
    found, _ = find_originals(sketches, variants, np.array([0, 200]), 0.8)
    assert found.tolist() == expected
    assert 10 < len(kept) < 100


def test_look_alike_radicals_and_compatibility_characters_are_the_same_units():
    texts = Texts(["⼯⼈⽤⻔⼝的⻢⻋\uf900", "工人用门口的马车\u8c48"])
    units, offsets = texts.units
    assert offsets.tolist() == [0, 9, 18]
    assert units[:9].tolist() == units[9:].tolist()
