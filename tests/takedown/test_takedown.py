import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from raycorpus import UserError
from raycorpus.config.load import load_config
from raycorpus.engine.lease import lease
from raycorpus.engine.store import Store, table_from
from raycorpus.takedown.forget import forget
from raycorpus.takedown.gc import find_garbage
from tests.support import by_id, chinese, data_files, documents, run_cli
from tests.takedown.steps import denied

BOOK = chinese("book", 1400)
SECRET, NEAR, FAR = BOOK[:1000], BOOK[70:1070], BOOK[190:1190]


@pytest.fixture
def family(corpus):
    corpus.add(
        "site",
        [
            {
                "id": "secret",
                "text": SECRET,
                "url": "https://site.example/a?b=[1]",
                "group_id": "g",
            },
            {"id": "neighbour", "text": chinese(1), "group_id": "g"},
            {"id": "broken", "body": "不可外传", "url": "https://site.example/b"},
        ],
    )
    corpus.add(
        "other",
        [
            {"id": "copy", "text": SECRET},
            {"id": "near", "text": NEAR},
            {"id": "far", "text": FAR},
            {"id": "child", "text": chinese(2), "parent_ids": ["secret"]},
            {"id": "grandchild", "text": chinese(3), "parent_ids": ["child"]},
            {"id": "child-copy", "text": chinese(2)},
        ],
    )
    corpus.add("rest", documents(20))
    return corpus


REACHED = {
    "site:secret",
    *(f"other:{id}" for id in ("copy", "near", "child", "grandchild", "child-copy")),
}


def test_forget_reaches_copies_and_descendants_but_not_the_whole_group(family):
    before = family.build()
    result = json.loads(run_cli("forget", family.config(), "--id", "site:secret", "--json").stdout)
    [affected] = result["releases"]
    assert {record["id"] for record in affected["records"]} == REACHED
    ledger = by_id(before)
    assert {span["id"] for span in affected["tokens"]} == {
        i for i in REACHED if ledger[i]["status"] == "kept"
    }
    for span in affected["tokens"]:
        assert before.trace(span["shard"], span["start"])["id"] == span["id"]
        assert span["end"] - span["start"] == ledger[span["id"]]["tokens"]
    assert Path(result["deny_list"]).read_text().isascii()
    after = family.build()
    assert denied(after) == REACHED
    assert after.stages["measure"]["computed"] == after.stages["relate"]["computed"] == 0
    assert after.ledger(["id", "group_id", "split"]) == before.ledger(["id", "group_id", "split"])
    assert forget(family.config(), id="site:secret")["added"] == 0


def test_a_denial_holds_under_another_id_and_another_cleaning_without_the_cache(corpus):
    short = "有意者请联系王先生，电话 13812345678，非诚勿扰。"
    corpus.add("a", [{"id": "long", "text": SECRET}, {"id": "short", "text": short}])
    corpus.build(clean={"pii": "keep"})
    shutil.rmtree(corpus.folder / "work/cache")
    forget(corpus.config(), source="a")
    corpus.sources.clear()
    orphan = {"text": chinese(5), "parent_ids": ["long"]}
    corpus.add("b", [{"text": NEAR}, {"text": short}, orphan, {"id": "fine", "text": chinese(6)}])
    for pii in ("mask", "keep"):
        ledger = by_id(corpus.build(clean={"pii": pii}))
        assert [id for id, row in ledger.items() if row["status"] == "kept"] == ["b:fine"]


def test_a_url_pattern_also_blanks_the_excerpt_of_an_unreadable_record(family):
    forget(family.config(), url="HTTPS://site.example/*")
    release = family.build()
    assert denied(release) == REACHED | {"site:broken"}
    row = by_id(release)["site:broken"]
    assert (row["status"], row["excerpt"]) == ("quarantined", None)
    for name in ("report.html", "README.md"):
        if name in release.info["files"]:
            page = Path(release.url(name)).read_text()
            assert not any(text[:10] in page for text in (SECRET, NEAR, chinese(2), "不可外传"))


def test_a_mistyped_name_is_not_taken_for_a_takedown(family):
    family.build()
    with pytest.raises(UserError, match=r"has a record 'secret'.*nearest is 'site:secret'"):
        forget(family.config(), id="secret")
    with pytest.raises(UserError, match="did you mean 'site'"):
        forget(family.config(), source="sight")


def cached_text(corpus):
    """Everything in the cache that is an Arrow table, as text."""
    found = []
    for path in (corpus.folder / "work/cache/blobs").glob("*/*"):
        try:
            found.append(str(table_from(path.read_bytes()).to_pydict()))
        except (pa.ArrowException, OSError):
            continue
    return "".join(found)


def test_gc_erases_denied_text_and_names_what_still_holds_it(family):
    first = family.build()
    forget(family.config(), id="site:secret")
    second = family.build()
    assert SECRET[:20] in cached_text(family)
    assert run_cli("gc", family.config(), "--dry-run").returncode == 0
    assert SECRET[:20] in cached_text(family)

    summary = json.loads(run_cli("gc", family.config(), "--json").stdout)
    assert summary["releases_with_denied_text"] == [first.path]
    assert [Path(p).parent.name for p in summary["raw_files_with_denied_text"]] == ["other", "site"]
    assert SECRET[100:120] not in cached_text(family)
    blobs = [path.read_bytes() for path in (family.folder / "work/cache/blobs").glob("*/*")]
    held = {
        content
        for name, content in data_files(first).items()
        if "/site" in name and name.endswith(".bin")
    }
    assert held and not held & set(blobs)
    again = family.build()
    assert (again.path, again.stages["read"]["computed"]) == (second.path, 2)


def test_gc_keeps_what_remaining_releases_and_running_builds_need(corpus):
    corpus.add("a", documents(20))
    first = corpus.build()
    corpus.add("a", documents(20, "e"))
    corpus.build()
    config = load_config(corpus.config())
    shutil.rmtree(first.path)
    with lease(config.cache_url):
        fresh = Store(config.cache_url).put(b"written by a running build")
        garbage = find_garbage(config)
        garbage.remove()
    assert garbage.build_running
    assert Store(config.cache_url).get(fresh)
    find_garbage(config).remove()
    assert chinese("d0")[:20] not in cached_text(corpus)
    assert not any(tasks["computed"] for tasks in corpus.build().stages.values())


def test_a_near_copy_is_found_in_a_release_that_lacks_the_original(corpus):
    corpus.add("a", [{"id": "secret", "text": SECRET}])
    first = corpus.build()
    corpus.add("a", [{"id": "edited", "text": NEAR}])
    second = corpus.build()
    affected = forget(corpus.config(), id="a:secret")["releases"]
    assert [one["release"] for one in affected] == [first.path, second.path]


def test_gc_erases_a_text_that_came_back_under_another_id(corpus):
    short = "请电 13812345678"
    corpus.add("a", [{"id": "secret", "text": SECRET}, {"id": "short", "text": short}])
    first = corpus.build()
    forget(corpus.config(), source="a")
    corpus.sources.clear()
    corpus.add("b", [{"text": NEAR}])
    corpus.add("c", [{"text": short}])
    assert len(denied(corpus.build(clean={"pii": "keep"}))) == 2
    shutil.rmtree(first.path)
    find_garbage(load_config(corpus.config())).remove()
    assert NEAR[:20] not in cached_text(corpus)
    assert short not in cached_text(corpus)


def test_gc_erases_tokens_that_only_a_deleted_release_kept(corpus):
    corpus.add("a", [{"id": "secret", "text": SECRET}, *documents(3)])
    first = corpus.build(filters={"preset": "none", "limits": {"chars": {"max": 500}}})
    second = corpus.build()
    forget(corpus.config(), id="a:secret")
    kept_in = set(second.run["blocks"][0]["kept_in"]) - set(first.run["blocks"][0]["kept_in"])
    shutil.rmtree(second.path)
    find_garbage(load_config(corpus.config())).remove()
    blobs = corpus.folder / "work/cache/blobs"
    assert not {path.name for path in blobs.glob("*/*")} & kept_in


def test_reasons_and_excerpts_keep_no_denied_text(corpus):
    broken = {"id": "broken", "body": "不可外传", "url": "https://site.example/b"}
    wrong = {"text": "答案是：绝密内容", "answer": "7", "url": "https://site.example/c"}
    wrong["parent_ids"] = ["d0"]
    corpus.add("a", [broken, *documents(3)])
    corpus.add("b", [wrong], synthetic={"verify": {"answer": "answer"}, "max_children": 2})
    assert "绝密内容" in str(corpus.build().ledger(["reasons"]).to_pylist())
    forget(corpus.config(), url="site.example/*")
    ledger = str(corpus.build().ledger().to_pylist())
    find_garbage(load_config(corpus.config())).remove()
    for text in ("不可外传", "绝密内容"):
        assert text not in ledger + cached_text(corpus)


def test_without_the_cache_an_exact_copy_is_known_by_its_kept_twin(corpus):
    corpus.add("a", [{"id": "kept", "text": SECRET}, {"id": "twin", "text": SECRET}])
    corpus.build()
    shutil.rmtree(corpus.folder / "work/cache")
    forget(corpus.config(), id="a:twin")
    corpus.add("a", [{"id": "edited", "text": NEAR}])
    assert denied(corpus.build()) == {"a:edited"}


def test_a_config_that_lost_its_deny_list_is_refused(corpus):
    corpus.add("a", documents(3))
    forget(corpus.config(), source="a")
    with pytest.raises(UserError, match=r"forgotten in .*test.deny.jsonl.*renamed.deny.jsonl"):
        corpus.build(name="renamed")
    assert len(denied(corpus.build(name="renamed", deny="test.deny.jsonl"))) == 3


def test_a_deleted_deny_list_lifts_nothing(corpus):
    corpus.add("a", documents(3))
    Path(forget(corpus.config(), source="a")["deny_list"]).unlink()
    with pytest.raises(UserError, match="that file is gone"):
        corpus.build()


def test_a_dropped_text_that_the_cache_lost_is_learned_from_its_input(corpus):
    other = chinese("other", 1000)
    records = [{"id": "rejected", "text": SECRET}, {"id": "gone", "text": other}]
    corpus.add("a", records[:1])
    raw = corpus.add("a", records[1:], file="more.jsonl")
    corpus.build(filters={"preset": "none", "limits": {"chars": {"max": 10}}})
    shutil.rmtree(corpus.folder / "work/cache")
    raw.unlink()
    result = run_cli("forget", corpus.config(), "--id", "a:rejected", "--id", "a:gone", "--json")
    assert json.loads(result.stdout)["texts_not_found"] == ["a:gone"]
    assert "such as a:gone" in result.stderr
    corpus.add("a", [{"id": "near", "text": NEAR}, {"id": "same", "text": other}])
    assert denied(corpus.build()) == {"a:near", "a:same"}


def test_gc_learns_a_text_that_was_forgotten_before_it_was_read(corpus):
    corpus.add("a", [{"id": "secret", "text": SECRET, "url": "http://a.example/1"}])
    forget(corpus.config(), url="https://a.example/1")
    corpus.build()
    corpus.add("a", [{"id": "near", "text": NEAR}])
    for added in (1, 0):
        garbage = find_garbage(load_config(corpus.config()))
        garbage.remove()
        assert garbage.summary()["added_to_deny_list"] == added
        assert [Path(url).name for url in garbage.unchecked_files] == ["part.jsonl"]
    assert denied(corpus.build()) == {"a:near"}
