import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from raycorpus import Release, UserError
from raycorpus.text.tokens import load_tokenizer
from tests.release.story import HOSTILE, LONG, PHONE
from tests.support import by_id, run_cli


def relatives(release, name):
    found = release.explain(name)["relatives"]
    return [(r["id"], r["relation"], r["joined_to"]) for r in found]


def test_every_record_agrees_with_the_ledger_and_lists_its_whole_group(first):
    ledger = by_id(first)
    for name in [name for name in ledger if not name.startswith("web:d")]:
        found, row = first.explain(name), ledger[name]
        assert all(found[key] == row[key] for key in found.keys() & row.keys() - {"excerpt"})
        group = {other["id"] for other in ledger.values() if other["group_id"] == row["group_id"]}
        assert {name, *(r["id"] for r in found["relatives"])} == group
        assert bool(found["positions"]) == (row["status"] == "kept")
        json.dumps(found, allow_nan=False)


def test_origin_and_token_positions_are_those_of_the_files(story, first):
    found = first.explain("web:long")
    file = story.folder / "data/web/part.jsonl"
    assert found["origin"]["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert (found["origin"]["line"], found["origin"]["revision"]) == (1, "r1")
    [place] = found["positions"]
    ids = np.fromfile(first.url(place["shard"]), "<u2")[place["start"] : place["end"]]
    tokenizer = load_tokenizer(Path(first.url("tokenizer.json")).read_bytes())
    assert tokenizer.decode(ids[:-1].tolist()) == LONG
    assert ids[-1] == first.info["tokenizer"]["eos_id"]
    assert LONG.startswith(found["excerpt"].removesuffix("…"))


def test_measurements_stand_beside_their_limits_and_edits_apart(first):
    tiny = first.explain("web:tiny")
    chars = tiny["measurements"]["chars"]
    assert (chars["value"], chars["limit"], chars["passes"]) == (13, {"min": 50}, False)
    assert tiny["why"] == "chars is 13, below the minimum 50"
    assert (tiny["measurements"]["units"]["passes"], tiny["edits"]) == (None, {})
    edits = first.explain("web:phone")["edits"]
    assert {name: edit["value"] for name, edit in edits.items()} == {"pii_phone": 1}


def test_each_relative_comes_with_the_edge_that_leads_to_it(first):
    assert relatives(first, "web:long") == [
        ("web:short", "dropped in favour of", "web:long"),
        ("rewrites:child", "child of", "web:short"),
    ]
    assert relatives(first, "rewrites:child") == [
        ("web:short", "parent of", "rewrites:child"),
        ("web:long", "kept in place of", "web:short"),
    ]
    assert relatives(first, "web:ally") == [
        (f"web:{HOSTILE}", "in the same declared group as", "web:ally")
    ]
    assert first.explain("rewrites:orphan2")["relatives"][0]["name"] == "lost"


def test_a_huge_group_is_counted_but_not_listed(corpus):
    corpus.add("web", [{"id": "same", "text": LONG}] * 300)
    release = corpus.build()
    found = release.explain(release.explain("web:same")["relatives"][5]["id"])
    assert (found["group"]["records"], found["group"]["kept"]) == (300, 1)
    assert len(found["relatives"]) == 50
    assert found["relatives"][0]["id"] == found["duplicate_of"]


def test_a_url_or_an_upstream_id_finds_the_record(first):
    assert first.explain("https://example.org/long")["id"] == "web:long"
    assert first.explain("child\r\n")["id"] == "rewrites:child"
    locator = first.explain("web:long")["locator"]
    assert first.explain(locator)["locator"] == locator
    shared = first.explain("https://example.org/shared")
    assert (shared["id"], shared["other_matches"]) == ("web:phone", ["web:short"])


@pytest.mark.parametrize(
    ("asked", "hint"),
    [
        *((typed, "nearest is 'web:phone'") for typed in ("wbe:phone", "web:phoen", "phon")),
        (
            "http://example.org/long/",
            "nearest is 'web:long', whose URL is https://example.org/long",
        ),
        ("web:' OR ''='", "SOURCE:RECORD_ID"),
        ("\udcff", "URL"),
    ],
)
def test_an_unknown_record_is_refused(first, asked, hint):
    with pytest.raises(UserError, match=hint):
        first.explain(asked)


def test_the_command_prints_corpus_text_as_text(first):
    printed = run_cli("explain", first.path, f"web:{HOSTILE}").stdout
    assert "\u202e" not in printed
    assert all(part in printed for part in ("at least 50", "web:ally", "part.jsonl:6", ".bin"))
    [unreadable] = first.sql("SELECT id FROM ledger WHERE status = 'quarantined'")
    assert "{not json" in run_cli("explain", first.path, unreadable["id"]).stdout


def test_trace_fetches_the_original_only_from_the_file_that_was_pinned(story, first, tmp_path):
    [place] = first.explain("web:phone")["positions"]
    original = first.trace(place["shard"], place["start"], source=True)["original"]
    assert (original["text"], original["record"]["date"]) == (PHONE, "2024-05-01")

    # A project that has moved as a whole, from a place that no longer exists.
    moved = Path(shutil.copytree(first.path, tmp_path / "work/releases/v1"))
    shutil.copytree(story.folder / "data", tmp_path / "data")
    run = (moved / "run.json").read_text().replace(str(story.folder), str(tmp_path / "gone"))
    (moved / "run.json").write_text(run)
    file = tmp_path / "data/web/part.jsonl"

    def fetch():
        return Release(moved).trace(place["shard"], place["start"], source=True)["original"]

    assert fetch() == original | {"file": str(file)}
    file.write_bytes(file.read_bytes().replace(b"2024", b"2025"))
    with pytest.raises(UserError, match="has changed"):
        fetch()
    file.unlink()
    with pytest.raises(UserError, match="is gone"):
        fetch()
