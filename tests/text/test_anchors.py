import hashlib

import numpy as np
from hypothesis import given, strategies

from raycorpus.text.anchors import FINE, WEIGHT, anchors, spans_of
from raycorpus.text.scripts.tables import table_lines
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts

words = strategies.lists(strategies.integers(0, 99).map("w{}".format), max_size=70)


@given(words, words, words, words, strategies.integers(1, 40))
def test_every_shared_span_is_counted_and_nothing_that_shares_no_run(a, b, c, shared, times):
    one, other = a + shared + b * times, c + shared + a
    found = anchors(Texts([" ".join(one), " ".join(other)]))
    assert spans_of(found).tolist() == [max(len(own) - 29, 0) for own in (one, other)]

    def in_other(size):
        theirs = {tuple(other[i : i + size]) for i in range(len(other) - size + 1)}
        return sum(tuple(one[i : i + size]) in theirs for i in range(len(one) - size + 1))

    ours, theirs = np.split(found.items, found.offsets[1:2])
    ours = ours[ours & FINE == 0]
    counted = (ours & WEIGHT)[np.isin(ours & ~WEIGHT, theirs & ~WEIGHT)].sum()
    assert in_other(30) <= counted <= 15 * in_other(16)


@given(words, words, words)
def test_a_very_short_text_has_all_its_fine_spans_in_a_short_one_that_holds_it(before, text, after):
    found = anchors(Texts([" ".join(text[:29]), " ".join(before[:35] + text[:29] + after[:35])]))
    ours, theirs = np.split(found.items, found.offsets[1:2])
    assert spans_of(found, fine=True)[0] == max(len(text[:29]) - 9, 0)
    assert np.isin(ours & ~WEIGHT, theirs & ~WEIGHT).all()


def test_the_hashes_that_releases_and_deny_lists_store_stay_as_they_are():
    every_entry = " ".join(table_lines("characters") + table_lines("terms"))
    texts = Texts([every_entry, "Probe 探針 42 + x", "謝謝"])
    stored = [*sketch(texts)["sketch"].to_pylist(), anchors(texts).items.tobytes()]
    assert hashlib.sha256(b"".join(stored)).hexdigest()[:16] == "6973e3164dcc7806"
