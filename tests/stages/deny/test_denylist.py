import hashlib
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus import UserError
from raycorpus.arrays import from_matrix
from raycorpus.stages.deny import denylist
from raycorpus.stages.deny.addresses import Addresses
from raycorpus.stages.deny.copies import TextIndex
from raycorpus.stages.deny.denylist import add_entries, read_deny_list
from raycorpus.stages.deny.entries import Entry, entries_table
from raycorpus.stages.deny.views import View

LINES = ['{"id": "a:张三"}', '{"url": "a.example/*"}']


def matches(globs, urls):
    return (Addresses(globs).find(urls) >= 0).tolist()


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "\r".join(LINES),
        "\n" + " \n\t\n".join(LINES),
    ],
)
def test_a_list_is_the_same_however_an_editor_saved_it(tmp_path, saved):
    url = str(tmp_path / "deny.jsonl")
    (tmp_path / "deny.jsonl").write_bytes(saved.encode())
    listed = read_deny_list(url)
    assert listed.sha256 == hashlib.sha256(("\n".join(LINES) + "\n").encode()).hexdigest()
    add_entries(listed, entries_table([Entry(id="b:1")]))
    assert read_deny_list(url).entries["id"].to_pylist() == ["a:张三", None, "b:1"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"id": "1234"}', "write SOURCE:RECORD_ID"),
        (b'{"ulr": "a.example"}', "did you mean 'url'"),
        (b"https://a.example/", "not UTF-8 JSON"),
        (LINES[0].encode("gbk"), "not UTF-8 JSON"),
    ],
)
def test_a_line_that_would_deny_nothing_is_refused(tmp_path, line, problem):
    (tmp_path / "deny.jsonl").write_bytes(b"\n" + line)
    with pytest.raises(UserError, match=f"line 2: .*{problem}"):
        read_deny_list(str(tmp_path / "deny.jsonl"))


def test_a_list_over_its_limits_is_refused(tmp_path, monkeypatch):
    (tmp_path / "deny.jsonl").write_text("\n".join(LINES), "utf-8")
    for limit in ("MOST_WILDCARD_URLS", "MOST_ENTRIES"):
        monkeypatch.setattr(denylist, limit, 0)
        with pytest.raises(UserError, match="at most 0"):
            read_deny_list(str(tmp_path / "deny.jsonl"))


def test_takedowns_at_once_all_reach_the_list_behind_a_link(tmp_path):
    (tmp_path / "shared.jsonl").touch()
    (link := tmp_path / "deny.jsonl").symlink_to("shared.jsonl")
    empty, ids = read_deny_list(str(link)), {f"a:{i}" for i in range(16)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda id: add_entries(empty, entries_table([Entry(id=id)])), ids))
    assert set(read_deny_list(str(tmp_path / "shared.jsonl")).entries["id"].to_pylist()) == ids


@pytest.mark.parametrize(
    "glob",
    [
        *("https://a.example/张三", "a.example/张三/", "http://www.a.example/%e5%bc%a0%e4%b8%89"),
        *("https://a.example/张三*", "*/%E5%BC%A0%E4%B8%89", "A.example/张?", "*://*a.example/张*"),
    ],
)
def test_a_url_matches_however_a_browser_shows_it(glob):
    same = ["https://a.example/张三", "http://WWW.a.example/%E5%BC%A0%E4%B8%89/"]
    others = ["https://a.example/李四", "https://a.example/%D5%C5", None]
    assert matches([glob], pa.array(same + others)) == [True] * 2 + [False] * 3


def test_what_is_no_wildcard_matches_only_itself():
    urls = pa.array(
        ["a.example/p?id=1", "a.example/p/id=1", "a.example/%D5%C5", "a.example/%C0%EE"]
    )
    globs = ["a.example/p?id=1", "a.example/%d5%c5", "a.example/%2A"]
    assert matches(globs, urls) == [True, False, True, False]


@given(
    st.lists(st.text("ab.+|(\\ 张*?", min_size=1, max_size=5).map(str.strip), max_size=4),
    st.lists(st.text("ab.+|(\\张", max_size=4), max_size=8),
)
def test_globs_match_as_fnmatch_does(globs, urls):
    expected = [any(fnmatchcase(url, glob) for glob in globs) for url in urls]
    assert matches(globs, pa.array(urls, pa.string())) == expected


def test_each_of_many_patterns_matches():
    globs = [f"site{i}.example/*/page" for i in range(0, 4000, 2)]
    urls = pa.array(f"https://site{i}.example/x/page" for i in range(4000))
    assert Addresses(globs).find(urls).tolist() == [-1 if i % 2 else i // 2 for i in range(4000)]


def test_near_copies_are_those_that_comparing_every_pair_finds():
    generator = np.random.default_rng(0)
    listed = generator.integers(1 << 16, size=(500, 128), dtype=np.uint16)
    edited = generator.random(listed.shape) < generator.choice([0.03, 0.5], (500, 1))
    records = np.where(edited, ~listed, listed)[::-1]
    entries = [Entry(id=f"a:{i}", sketch=row.tobytes().hex()) for i, row in enumerate(listed)]
    sketches = {"sketch": from_matrix(records)}
    sketches |= dict.fromkeys(("short", "formulaic"), np.zeros(500, bool))
    sketches |= dict.fromkeys(("sketch_hash", "numbers"), np.ones(500, np.uint64))
    view = View(list, load_sketches=lambda: pa.table(sketches))
    found = TextIndex(entries_table([Entry(source="b"), *entries]), 0.8).near(view)
    shares = (records[:, None] == listed).mean(axis=2)
    assert found.tolist() == [s.argmax() + 1 if s.max() >= 0.8 else -1 for s in shares]


@pytest.mark.parametrize(
    ("glob", "denied", "spared"),
    [
        ("a.example/%D5%C5*", "https://a.example/%D5%C5%B7%C9", "https://a.example/%D5%C6"),
        ("a.example/张?", "https://a.example/%E5%BC%A0%E9%A3%9E", "https://a.example/张三丰"),
        ("https://www.*", "http://www.a.example/1", "http://a.example/1"),
        ("a.example/*/", "https://a.example/x/", "https://a.example/x/y.html"),
    ],
)
def test_a_wildcard_stands_for_no_more_and_no_less(glob, denied, spared):
    assert matches([glob], pa.array([denied, spared])) == [True, False]
