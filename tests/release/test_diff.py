import json
import shutil
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from raycorpus import Release
from raycorpus.release.diff.causes import differences
from tests.release.story import LONG, add_story, limited
from tests.support import by_id, chinese, documents, run_cli

STATE = ("status", "fingerprint", "group_id", "split")


@pytest.fixture
def compare(tmp_path):
    """The comparison and its records by id, checked against plain dicts of both ledgers."""

    def compare(old, new):
        found = old.diff(new, records=tmp_path / "out/changes.parquet")
        rows = pq.read_table(tmp_path / "out/changes.parquet").to_pylist()
        renamed = {row["old_id"]: row["id"] for row in rows if "renamed" in row["changes"]}
        before = {renamed.get(name, name): row for name, row in by_id(old).items()}
        after = by_id(new)
        states = [{n: [row[k] for k in STATE] for n, row in s.items()} for s in (before, after)]
        differing = {n for n in before | after if states[0].get(n) != states[1].get(n)}
        assert sorted(differing | set(renamed.values())) == [row["id"] for row in rows]
        assert found["changed"] == len(rows)
        assert all(row["why"] and set(row["causes"]) <= set(found["causes"]) for row in rows)
        for key in ("source", "language", "split"):
            moved = Counter()
            for sign, ledger in ((-1, before), (1, after)):
                for row in ledger.values():
                    moved[row[key]] += sign * (row["tokens"] or 0)
            assert Counter({r[key]: r["change"] for r in found["tokens"][f"by_{key}"]}) == moved
        return found, {row["id"]: row for row in rows}

    return compare


def blamed(records):
    return {name: (row["change"], row["cause"], row["via"]) for name, row in records.items()}


def test_a_moved_limit_with_its_knock_on(compare, first, stricter):
    found, records = compare(first, stricter)
    assert found["causes"] == ["filters"]
    assert [(d["what"], d["before"], d["after"], d["sources"]) for d in found["differences"]] == [
        ("limits.chars.min", 50, 100, []),
        ("limits.chars.max", None, 440, []),
    ]
    assert records["web:long"]["why"] == "now rejected: chars is 455, above the maximum 440"
    assert blamed(records)["web:short"] == ("duplicate to kept", "filters", "web:long")
    assert records["web:short"]["why"].endswith("which is now rejected")
    assert "web:tiny" not in records  # rejected before and after
    assert found["rebuilt"]["measure"]["computed"] == 0 < found["rebuilt"]["decide"]["computed"]
    _, back = compare(stricter, first)
    assert blamed(back)["web:short"] == ("kept to duplicate", "filters", "web:long")


def test_a_copy_elsewhere_differs_in_nothing(compare, first, tmp_path):
    copy = Path(shutil.copytree(first.path, tmp_path / "it's [a] copy"))
    info = json.loads((copy / "release.json").read_text())
    info["config"]["workspace"] = info["config"]["sources"][0]["path"] = "elsewhere"
    info["config"]["tokenizer"] |= {"file": None, "release": "v1"}
    info["code"]["raycorpus.stages.encode.fit"] = "ran in this build only"
    (copy / "release.json").write_text(json.dumps(info))
    found, records = compare(first, Release(copy))
    assert (found["causes"], found["notes"], records) == ([], [], {})


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("config.packing.length", "packing"),
        ("config.mixture.alpha", "mixture"),
        ("config.dedup.threshold", "dedup"),
        ("deny.entries", "deny"),
        ("versions.numpy", "code"),
    ],
)
def test_each_setting_has_its_cause(first, path, cause):
    other = Release(first.path)
    *steps, last = path.split(".")
    section = other.info
    for step in steps:
        section = section[step]
    section[last] = 7
    assert [difference.cause for difference in differences(first, other)] == [cause]


@pytest.mark.parametrize(
    ("settings", "module"),
    [
        (limited({"min": 100, "max": 440}), "raycorpus.stages.decide.screen"),
        ({"clean": {"pii": "keep"}}, "raycorpus.stages.read"),
    ],
)
def test_records_that_only_other_code_changed(compare, story, first, tmp_path, settings, module):
    """A release of other settings, which claims the first one's, is what other code would build."""
    copy = Path(shutil.copytree(story.build(**settings).path, tmp_path / "recoded"))
    info = json.loads((copy / "release.json").read_text("utf-8"))
    info |= {key: first.info[key] for key in ("config", "rules")}
    info["code"][module] = "edited"
    (copy / "release.json").write_text(json.dumps(info))
    found, records = compare(first, Release(copy))
    assert found["causes"] == ["code"]
    assert {tuple(row["causes"]) for row in records.values()} == {("code",)}


def test_cleaning_renames_a_record_that_has_no_id(compare, story, first):
    found, records = compare(first, story.build(clean={"pii": "keep"}))
    assert found["causes"] == ["clean"]
    assert {row["cause"] for row in records.values()} == {"clean"}
    counts = found["by_change"]
    assert [counts[kind] for kind in ("added", "removed", "edited", "renamed")] == [0, 0, 2, 1]


def test_two_changes_at_once_are_told_apart(compare, story, first):
    split = story.settings["split"] | {"salt": "other"}
    found, records = compare(first, story.build(split=split, **limited({"min": 100})))
    assert found["causes"] == ["filters", "split"]
    for row in records.values():
        expected = {"status": "filters", "split": "split"}
        assert row["causes"] == [expected[change] for change in row["changes"]]
    assert sum(row["records"] for row in found["moved"]) == found["by_change"]["split"] > 10
    assert "inherit: v1" in found["notes"][0]


def test_a_stricter_threshold_parts_copies(compare, story, first):
    found, records = compare(first, story.build(dedup={"threshold": 1}))
    assert found["causes"] == ["dedup"]
    assert blamed(records)["web:short"] == ("duplicate to kept", "dedup", None)


def test_a_retrained_tokenizer_is_named_but_changes_no_record(compare, story, first):
    found, records = compare(first, story.build(tokenizer={"train": {"vocab_size": 300}}))
    assert (found["causes"], records) == (["tokenizer"], {})
    assert "retrained" in found["notes"][0]
    assert "`tokenizer: {release: v1}`" in found["notes"][0]


def test_changed_inputs_and_what_they_reach(compare, corpus):
    web = add_story(corpus)
    old = corpus.build()
    held = {row["split"]: row["id"] for row in by_id(old).values() if row["id"].startswith("web:d")}
    edited = {"id": "ally", "text": chinese("other"), "group_id": web[6]["group_id"]}
    bridge = {"id": "bridge", "text": chinese("bridge"), "parent_ids": [*held.values()]}
    corpus.add("web", [*documents(1, "new"), *web[1:6], edited, *web[7:], bridge])
    found, records = compare(old, corpus.build(split=corpus.settings["split"] | {"inherit": "v1"}))
    causes = blamed(records)
    assert causes["web:long"] == ("removed", "inputs", None)
    assert causes["web:new0"] == ("added", "inputs", None)
    assert causes["web:ally"] == ("edited", "inputs", None)
    assert causes["web:short"] == ("duplicate to kept", "inputs", "web:long")
    assert causes[held["train"]] == ("regrouped", "inputs", "web:bridge")
    assert causes[held["test"]][:2] == ("kept to rejected", "inputs")
    assert [(m["before"], m["after"], m["basis"], m["records"]) for m in found["moved"]] == [
        ("test", "train", "merged", 1),
        ("validation", "train", "merged", 1),
    ]
    assert "left out, as `split_crossing`" in found["notes"][0]


def test_a_chain_of_copies_leads_back_to_its_cause(compare, corpus):
    """Each text is near its neighbours only, so dropping the first flips every other one."""
    whole = chinese("chain", 2000)
    chain = [{"id": f"c{i}", "text": whole[i * 85 : 999 + i * 83] + "。"} for i in range(4)]
    corpus.add("web", chain)
    corpus.settings["split"] = {"inherit": None}
    old = corpus.build()
    corpus.add("more", documents(2))
    found, records = compare(old, corpus.build(**limited({"max": 999})))
    assert found["causes"] == ["inputs", "filters"]
    assert blamed(records) == {
        "more:d0": ("added", "inputs", None),
        "more:d1": ("added", "inputs", None),
        "web:c0": ("kept to rejected", "filters", None),
        "web:c1": ("duplicate to kept", "filters", "web:c0"),
        "web:c2": ("kept to duplicate", "filters", "web:c1"),
        "web:c3": ("duplicate to kept", "filters", "web:c2"),
    }


def test_a_copy_that_stays_because_a_release_between_kept_it_is_no_fault_of_code(compare, corpus):
    corpus.add("web", [{"id": "long", "text": LONG}, {"id": "short", "text": LONG[:-25]}])
    old = corpus.build()
    corpus.build(**limited({"max": len(LONG) - 1}))
    found, records = compare(old, corpus.build())
    assert found["causes"] == ["split"]
    assert blamed(records)["web:short"][:2] == ("duplicate to kept", "split")


def test_reordered_sources_swap_their_copies(compare, corpus):
    for source in ("a", "b"):
        corpus.add(source, [{"id": "x", "text": LONG}])
    old = corpus.build()
    found, records = compare(old, corpus.build(sources=[*corpus.sources.values()][::-1]))
    assert found["causes"] == ["dedup"]
    assert blamed(records) == {
        "a:x": ("kept to duplicate", "dedup", None),
        "b:x": ("duplicate to kept", "dedup", None),
    }


def test_the_command(first, stricter):
    printed = run_cli("diff", first.path, stricter.path).stdout
    assert all(part in printed for part in ("Causes: filters", "knock-on", "limits.chars.max"))
    assert json.loads(run_cli("diff", first.path, stricter.path, "--json").stdout) == first.diff(
        stricter
    )
