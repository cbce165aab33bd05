import json
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pii import labelled_cases
from raycorpus.text.pii.mask import KINDS, mask_pii
from raycorpus.versions import ingredients

WIDE = {point: point + 0xFEE0 for point in range(0x21, 0x7F)}


def masked(*texts):
    return mask_pii(pa.array(texts, pa.large_string()))[0].to_pylist()


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


def test_labelled_cases_and_that_masking_again_changes_nothing():
    texts, wanted = map(list, zip(*labelled_cases(), strict=True))
    assert [masked(text)[0] for text in texts] == wanted
    assert masked(*wanted) == wanted


@pytest.mark.parametrize("gap", [" ", "    ", "\t", "\xa0", "\u3000\u3000", "&nbsp;", "&emsp; "])
@pytest.mark.parametrize(
    ("label", "value", "mask"),
    [
        ("電話", "2123 4567", "[PHONE]"),
        ("联系方式", "8825746", "[PHONE]"),
        ("身分證字號", "A123456780", "[RESIDENT_ID]"),
        ("证件号码", "110101199003071234", "[RESIDENT_ID]"),
        ("訂單號", "13812345678", "13812345678"),
    ],
)
def test_a_label_counts_however_it_is_spaced(gap, label, value, mask):
    assert masked(f"{gap.join(label)}：{value}") == [f"{gap.join(label)}：{mask}"]


def test_every_kind_has_a_case_and_is_in_the_key_of_cleaning():
    released = "".join(wanted for _, wanted in labelled_cases())
    for name in KINDS:
        assert f"[{name.upper()}]" in released
        assert f"raycorpus.text.pii.kinds.{name}" in ingredients("raycorpus.stages.cleaning")


def test_a_block_is_masked_as_its_texts_are_alone_and_counted_by_kind():
    texts, wanted = zip(*labelled_cases(), strict=True)
    edges = ("7", "13812345678", "138123", "45678", "", "a@", "example.com")
    result, counts = mask_pii(pa.array(("skipped", *texts, *edges), pa.large_string())[1:])
    assert result.to_pylist() == [*wanted, "7", "[PHONE]", *edges[2:]]
    for kind, own in counts.items():
        assert own.tolist() == [text.count(f"[{kind.upper()}]") for text in result.to_pylist()]


@given(digits(9), st.sampled_from(["", " ", "-", "\u00a0", "\u200b"]), st.booleans(), st.booleans())
def test_mobile_numbers_however_they_are_written(rest, gap, wide, escaped):
    number = f"15{rest[0]}{gap}{rest[1:5]}{gap}{rest[5:]}"
    quote = json.dumps if escaped else str
    assert masked(quote(f"找{number.translate(WIDE if wide else {})}吧")) == [quote("找[PHONE]吧")]


@given(digits(3), st.dates().filter(lambda day: 1900 < day.year < 2100) | st.just(None))
def test_only_the_right_check_character_makes_a_resident_id(serial, born):
    body = f"330106{born.strftime('%Y%m%d') if born else '19900307'}{serial}"
    weights = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]
    right = "10X98765432"[sum(int(d) * w for d, w in zip(body, weights, strict=True)) % 11]
    results = masked(*(f"此人{body}{check}来过" for check in "0123456789X"))
    assert [r == "此人[RESIDENT_ID]来过" for r in results] == [c == right for c in "0123456789X"]


@given(digits(13) | digits(16), st.sampled_from(["", " ", "-"]))
def test_only_the_right_check_digit_makes_a_card(middle, gap):
    doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]
    body = [int(digit) for digit in f"62{middle}"][::-1]
    right = -(sum(doubled[digit] for digit in body[::2]) + sum(body[1::2])) % 10
    number = gap.join(re.findall(".{1,4}", f"62{middle}{right}"))
    assert masked(f"汇至{number}即可") == ["汇至[BANK_CARD]即可"]
    assert "[" not in masked(f"汇至62{middle}{(right + 1) % 10}即可")[0]


@given(st.lists(st.lists(st.sampled_from([*"18 .-@:\\u中１😀a(", "\\ud83d", "电话"])).map("".join)))
def test_any_text_stays_valid_and_changes_only_by_masks(texts):
    result, _ = mask_pii(pa.array(texts, pa.large_string()))
    result.validate(full=True)
    for text, got in zip(texts, result.to_pylist(), strict=True):
        assert re.fullmatch(".+".join(map(re.escape, re.split(r"\[[A-Z_]+\]", got))), text)


@pytest.mark.parametrize(
    "piece",
    [
        *("1", "@", ".", "a@", "1.", "a.", "sk-", "eyJ", "2001:x", "\\u", "a dot ", "a-"),
        *("%40", "&#64;", "://a:/", "&key=", "手提", "A1"),
        *("电 ", "身&nbsp;", "&a[b]=", "%5B", "?a%5D="),
    ],
)
def test_long_hostile_runs_finish_unchanged(piece):
    text = piece * 200_000 + "@"
    assert masked(text) == [text]
