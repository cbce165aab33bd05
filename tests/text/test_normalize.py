import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.text.normalize import normalize

# Letters, marks of several classes, and characters that decompose into marks.
PARTS = "ae가\u1100\u1161ｶ\u1ebf -\u0301\u0316\u0323\u0344\u0f71\u0f73\uff9e\u3099\u20dd\u2260"


@given(st.lists(st.tuples(st.text(PARTS, max_size=3), st.integers(1, 70)), max_size=5))
def test_it_equals_the_standard_normalisation(runs):
    text = "".join(part * times for part, times in runs)
    for form in ("NFC", "NFKC"):
        assert normalize(form, text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_no_long_run_of_marks_reaches_the_insertion_sort_out_of_order(form, monkeypatch):
    standard, decomposed, given = unicodedata.normalize, form[:-1] + "D", []
    every = map(chr, range(sys.maxunicode // 8))
    marks = "".join(c for c in every if unicodedata.combining(standard(decomposed, c)[0]))
    monkeypatch.setattr(unicodedata, "normalize", lambda f, t: given.append(t) or standard(f, t))
    assert normalize(form, f"a{marks}b") == standard(form, f"a{marks}b")
    assert given[-1] == standard(decomposed, f"a{marks}b")
