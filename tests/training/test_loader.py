import json
import multiprocessing
import pickle
import subprocess
import sys
from collections import Counter
from itertools import islice

import numpy as np
import pytest

from raycorpus import Loader, UserError, files
from raycorpus.training.storage import PAGE_BYTES
from tests.training.releases import lengths, numbered_release, plain, rows_of

PHASES = {"phases": [{"share": 0.6}, {"weights": {"a": 1, "b": 4}}]}


@pytest.fixture
def release(tmp_path):
    shards = [("train", "a", lengths(i, 12, 20)) for i in range(3)]
    shards += [("train", "b", lengths(3, 9, 20)), ("validation", "a", lengths(4, 9, 20))]
    shards += [("validation", "b", [3])]
    return numbered_release(tmp_path, shards, packing={"length": 8})[0]


@pytest.mark.parametrize("method", ["concat", "best_fit"])
def test_restoring_at_every_step_with_any_ranks_equals_the_uninterrupted_run(release, method):
    settings = {"batch_size": 6, "seed": 5, "epochs": 2, "mixture": PHASES}
    settings["packing"] = {"method": method}
    loader = Loader(release, "train", **settings)
    states, whole = [json.dumps(loader.state_dict())], []
    for batch in loader:
        whole += plain([batch])
        states.append(json.dumps(loader.state_dict()))
    assert len(whole) == len(loader) > 16
    assert whole[: len(whole) // 2] != whole[len(whole) // 2 :]
    for step, state in enumerate(states):
        for world_size in (1, 2, 3):
            ranks = [
                Loader(release, rank=r, world_size=world_size, **settings)
                for r in range(world_size)
            ]
            for rank in ranks:
                rank.load_state_dict(json.loads(state))
            joined = [
                {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
                for parts in zip(*ranks, strict=True)
            ]
            assert plain(joined) == whole[step:]
    assert plain(Loader.from_state(release.path, json.loads(states[3]))) == whole[3:]


def test_each_epoch_has_each_sequence_once_in_a_new_order(release):
    loader = Loader(release, batch_size=7, epochs=2)
    first, second = rows_of(islice(loader, loader.steps_per_epoch)), rows_of(loader)
    assert len({repr(row) for row in first}) == len(first) == loader.sequences
    assert first != second and sorted(first, key=repr) == sorted(second, key=repr)
    assert rows_of(Loader(release, batch_size=7, seed=1)) != first


def test_the_last_batch_is_padded_or_dropped(release):
    padded, dropped = (Loader(release, batch_size=7, drop_last=drop) for drop in (False, True))
    last, used = list(padded)[-1], padded.sequences % 7
    assert used and last["input_ids"].shape == (7, 8)
    assert not last["loss_mask"][used:].any() and not last["segment_ids"][used:].any()
    assert rows_of(dropped) == rows_of(padded)[:-used]


def test_phases_change_the_shares_and_repeat_a_source_evenly(tmp_path):
    shards = [("train", "a", [4] * 500), ("train", "b", [4] * 70)]
    release, documents = numbered_release(tmp_path, shards, packing={"length": 4})
    phases = [{"tokens": 6000, "weights": {"a": 9, "b": 1}}, {"weights": {"a": 3, "b": 7}}]
    loader = Loader(release, batch_size=10, mixture={"tokens": 12000, "phases": phases})
    firsts = np.array([row["input_ids"][0] for row in rows_of(loader)])
    from_b = firsts >= documents["train", "b"][0][0]
    assert len(firsts) == 3000
    for part, share in ((from_b[:1500], 0.1), (from_b[1500:], 0.7)):
        assert np.abs(np.convolve(part, np.ones(1000), "valid") / 1000 - share).max() < 0.01
    assert set(Counter(firsts[from_b].tolist()).values()) == {17, 18}


def test_validation_is_never_resampled_and_can_be_read_again(release):
    mixed = Loader(
        release, "validation", batch_size=2, mixture={"weights": {"b": 1}, "tokens": 999}
    )
    assert plain(mixed) == plain(mixed) == plain(Loader(release, "validation", batch_size=2))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"batch_size": 4}, "batch_size was 2 and is now 4"),
        ({"split": "validation"}, "split was"),
        ({"packing": {"length": 4}}, "packing.length was 8 and is now 4"),
        ({"mixture": {"alpha": 0.5}}, "mixture.alpha"),
    ],
)
def test_state_of_other_settings_is_refused(release, change, named):
    state = Loader(release, batch_size=2).state_dict()
    with pytest.raises(UserError, match=named):
        Loader(release, **{"batch_size": 2} | change).load_state_dict(state)


def test_state_of_another_release_or_format_is_refused(release, tmp_path):
    other, _ = numbered_release(tmp_path / "o", [("train", "a", [30])], packing={"length": 8})
    loader = Loader(release, batch_size=2)
    own = loader.state_dict()
    for state, message in (
        (Loader(other, batch_size=2).state_dict(), "release was"),
        (own | {"format_version": 99}, "format version 99"),
        (own | {"step": 10**6}, "past this loader's"),
        (own | {"step": -1}, "not a loader state"),
        ([], "not a loader state"),
    ):
        with pytest.raises(UserError, match=message):
            loader.load_state_dict(state)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"world_size": 4}, "must divide by world_size"),
        ({"rank": 2, "world_size": 2}, "below world_size"),
        ({"batch_size": 0}, "at least 1"),
        ({"seed": 0.5}, "whole number"),
        ({"split": "val"}, "did you mean 'validation'"),
        ({"split": "test"}, "it is empty"),
        ({"packing": {"lenght": 4}}, "did you mean 'length'"),
        ({"epochs": 3, "mixture": {"max_epochs": 2}}, "max_epochs"),
        ({"batch_size": 999, "drop_last": True}, "leaves no batch"),
    ],
)
def test_wrong_settings_name_their_cause(release, settings, message):
    with pytest.raises(UserError, match=message):
        Loader(release, **{"batch_size": 6} | settings)


def test_a_truncated_shard_is_refused(release, tmp_path):
    (tmp_path / release.shards[0].bin).write_bytes(b"\0\0\0\0")
    with pytest.raises(UserError, match=r"00000\.bin.*raycorpus verify"):
        list(Loader(release, batch_size=2))


def test_a_used_loader_can_be_sent_to_another_process(release):
    loader = Loader(release, batch_size=2, packing={"method": "best_fit"})
    next(loader)
    assert plain(pickle.loads(pickle.dumps(loader))) == plain(loader)


def test_it_reads_more_shards_than_it_may_open_and_imports_nothing_heavy(tmp_path):
    numbered_release(tmp_path, [("train", "a", [5])] * 100, packing={"length": 4})
    script = """if True:
        import resource, sys, raycorpus
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))
        print(len(list(raycorpus.Loader(sys.argv[1], batch_size=5))))
        print({"ray", "torch", "numba"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed.split() == ["25", "set()"]


@pytest.fixture
def remote(s3, tmp_path):
    shards = [("train", source, lengths(source, 500, 600)) for source in "ab"]
    local, _ = numbered_release(tmp_path / "local", shards, packing={"length": 512})
    for name in ("release.json", *local.info["files"]):
        files.write(f"{s3}/v1/{name}", files.read(local.url(name)))
    return local, f"{s3}/v1"


@pytest.mark.parametrize("method", ["concat", "best_fit"])
def test_s3_gives_the_same_batches_within_the_cache_bound(remote, tmp_path, method):
    (local, url), cache = remote, tmp_path / "cache"
    settings = {"batch_size": 64, "packing": {"method": method}, "cache_dir": cache}
    for limit in (100 * PAGE_BYTES, 4 * PAGE_BYTES, 0):
        assert plain(Loader(url, cache_bytes=limit, **settings)) == plain(Loader(local, **settings))
        assert sum(file.stat().st_size for file in cache.rglob("*.page")) <= limit


def test_cached_pages_are_reused_unless_damaged(remote, tmp_path):
    (local, url), cache = remote, tmp_path / "cache"
    expected = plain(Loader(local, batch_size=64))
    list(Loader(url, batch_size=64, cache_dir=cache))
    for page in cache.rglob("*.page"):
        page.write_bytes(page.read_bytes()[:-4] + b"torn")
    assert plain(Loader(url, batch_size=64, cache_dir=cache)) == expected
    for name in local.info["files"]:
        files.remove(f"{url}/{name}")
    assert plain(Loader(url, batch_size=64, cache_dir=cache)) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_s3_can_be_read_after_a_fork(remote, tmp_path):
    local, url = remote
    loader = Loader(url, batch_size=4, cache_dir=tmp_path / "cache")
    with multiprocessing.get_context("fork").Pool(1) as workers:
        batch = workers.apply_async(loader.batch, [3]).get(60)
    assert plain([batch]) == plain([Loader(local, batch_size=4).batch(3)])
