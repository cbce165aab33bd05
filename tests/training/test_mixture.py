import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus import UserError
from raycorpus.config.training import Mixture
from raycorpus.training.mixture import allot
from raycorpus.training.order import Order, interleave, permute
from raycorpus.training.settings import validated

DOMAINS = {"wiki": "reference", "laws": "reference", "chat": "talk", "void": "talk"}
SIZES = {"wiki": 900, "laws": 400, "chat": 100, "void": 0}


def counts(sizes=SIZES, **settings):
    phases = allot(validated(Mixture, "mixture", settings), DOMAINS, sizes, 10)
    return [list(phase.counts.values())[:3] for phase in phases]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [[900, 400, 100]]),
        ({"alpha": 0.5, "tokens": 6000}, [[300, 200, 100]]),
        ({"alpha": 0, "tokens": "9K"}, [[300, 300, 300]]),
        ({"alpha": 0, "tokens": "9e3", "max_epochs": 1}, [[400, 400, 100]]),
        ({"alpha": 0, "tokens": 9000, "max_epochs": {"talk": 2}}, [[350, 350, 200]]),
        ({"alpha": 0, "by": "domain", "tokens": 2600}, [[90, 40, 130]]),
        ({"weights": {"wiki": 1, "chat": 3}}, [[250, 0, 750]]),
        ({"weights": {"wiki": 1, "chat": 1}, "max_epochs": 2}, [[201, 0, 200]]),
        ({"weights": {"reference": 0.65, "chat": 0.35}, "tokens": 2000}, [[90, 40, 70]]),
        (
            {"phases": [{"tokens": 1400}, {"tokens": 500, "weights": {"laws": 1}}]},
            [[90, 40, 10], [0, 50, 0]],
        ),
        (
            {"max_epochs": 1, "phases": [{}, {"share": 0.25, "weights": {"laws": 1}}]},
            [[900, 50, 100], [0, 350, 0]],
        ),
    ],
)
def test_counts_follow_the_settings(settings, expected):
    found = counts(**settings)
    assert np.abs(np.subtract(found, expected)).max() <= ("max_epochs" in settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"wikki": 1}}, "did you mean 'wiki'"),
        ({"weights": {"wiki": 0}}, "above 0"),
        ({"weights": {"wiki": -1}}, "weights.wiki"),
        ({"weights": {"wiki": 1}, "alpha": 0.5}, "both given"),
        ({"weights": {"wiki": 1, "reference": 1}}, "both cover source 'wiki'"),
        ({"weights": {"wiki": 1, "void": 1}}, "'void' has no sequence"),
        ({"tokens": "1M", "max_epochs": 2}, "every source.*at most 28,000"),
        ({"weights": {"wiki": 1, "chat": 1}, "tokens": 9000, "max_epochs": 1}, "'chat'.*2,0[01]0"),
        ({"phases": [{"share": 0.5}, {"share": 0.2}]}, "70.0%"),
        ({"tokens": 100, "phases": [{"tokens": 100}, {}]}, "leave some"),
        ({"phases": [{}, {}]}, "only one may take the rest"),
        ({"languages": {"zh": 70}}, "languages.zh"),
    ],
)
def test_an_impossible_mixture_names_its_cause(settings, message):
    with pytest.raises(UserError, match=message):
        counts(**settings)


@given(st.lists(st.integers(0, 10**12), min_size=3, max_size=3).filter(any))
def test_the_default_takes_each_sequence_once(sizes):
    assert counts(dict(zip(DOMAINS, [*sizes, 0], strict=True))) == [sizes]


@given(st.integers(1, 3000), st.integers(0, 2**64 - 1))
def test_the_shuffle_is_a_permutation(size, key):
    found = permute(np.arange(size), np.full(size, size), np.full(size, key, np.uint64))
    assert sorted(found.tolist()) == list(range(size))


def test_the_shuffle_is_global_and_differs_each_time_round():
    size = 20_000
    order, places = Order([[size]], [size], seed=1), np.arange(size)
    first, second = (order.at(np.full(size, epoch), places)[1] for epoch in (0, 1))
    for left, right in ((places, first), (first, second), (first[1:], first[:-1])):
        assert abs(np.corrcoef(left, right)[0, 1]) < 0.03
    assert np.bincount(first[:1000] * 10 // size).min() > 70


@given(
    st.lists(st.integers(0, 400), min_size=1, max_size=200).filter(any), st.integers(0, 2**64 - 1)
)
def test_shares_hold_over_any_thousand_sequences(sizes, key):
    sizes = np.array(sizes) * (1 + 2000 // sum(sizes))
    sources, turns = interleave(sizes, np.arange(sizes.sum()), key)
    for source, size in enumerate(sizes):
        assert np.array_equal(turns[sources == source], np.arange(size))
        so_far = np.cumsum(np.append(0, sources == source))
        assert np.abs((so_far[1000:] - so_far[:-1000]) / 1000 - size / sizes.sum()).max() < 0.01


def test_a_place_among_trillions_needs_no_table():
    sizes = [7 * 10**12, 3 * 10**12]
    places = np.arange(1000) + 9 * 10**12
    sources, numbers = Order([sizes], sizes, 0).at(np.zeros(1000, np.int64), places)
    assert np.bincount(sources).tolist() == [700, 300]
    assert len(set(numbers.tolist())) == 1000
    assert (numbers >= 0).all() and (numbers < np.take(sizes, sources)).all()


def test_the_order_that_saved_states_rely_on_has_not_changed():
    """If this must change, raise STATE_VERSION: old checkpoints would resume on other data."""
    found = Order([[700, 300]], [700, 90], seed=0).at(np.ones(6, np.int64), np.arange(6))
    assert [array.tolist() for array in found] == [[0, 1, 0, 0, 0, 1], [590, 52, 25, 154, 97, 21]]
