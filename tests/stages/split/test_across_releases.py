"""What was trained on is never evaluated on later, nor the reverse."""

import random
import shutil
from pathlib import Path

import pytest

import raycorpus
from raycorpus import UserError
from tests.support import by_id, chinese, documents, kept_by_side
from tests.text import reference

HALVES = {"train": 500, "validation": 250, "test": 250}
SHARE_BUTTON = "\n分享到：微信 微博"


@pytest.fixture
def halved(corpus):
    corpus.settings["split"] = HALVES
    return corpus


def column(release, name):
    return {id: row[name] for id, row in by_id(release).items()}


def changed(records, change, prefix):
    return [{"id": prefix + r["id"], "text": change(r["text"])} for r in records]


def test_a_recrawl_moves_nothing_and_displaces_nothing(halved):
    pages = documents(40)
    halved.add("crawl", pages)
    first = halved.build()
    # Longer, undamaged and of a smaller id: only the last release speaks for the originals.
    halved.add("crawl", changed(pages, lambda t: t + chinese(t, 12), "a"), "again.jsonl")
    halved.add("crawl", changed(pages, str, "b"), "exact.jsonl")
    second = halved.build()
    assert kept_by_side(second) == kept_by_side(first)
    assert {id for id, status in column(second, "status").items() if status == "kept"} == set(
        by_id(first)
    )
    assert second.info["inherited_from"] == [{"name": "v1", "identity": first.info["identity"]}]

    again = halved.build()
    assert (again.path, again.is_new) == (second.path, False)
    assert not any(stage["computed"] for stage in again.stages.values())
    shutil.rmtree(halved.folder / "work/cache")
    assert not halved.build().is_new
    # A list that denies nothing here makes the build run to its end, from its own last release.
    (halved.folder / "test.deny.jsonl").write_text('{"url": "nowhere.example"}')
    assert not halved.build().is_new


@pytest.mark.parametrize(
    "change", [str, lambda text: text + SHARE_BUTTON, lambda text: text[100:180]]
)
def test_a_text_that_comes_back_takes_its_old_side(halved, change):
    gone, rejected = documents(15, "g"), documents(15, "r", 400)
    halved.add("a", gone + rejected)
    before = column(first := halved.build(release="january"), "split")
    halved.add("a", rejected, limits={"chars": {"max": 350}})
    second = halved.build(release="february")
    halved.add("a", documents(3), limits={})
    halved.build(release="march")
    for release in (first, second):
        shutil.rmtree(release.path)

    halved.add("a", changed(gone + rejected, change, "new-"))
    last = halved.build(split=HALVES | {"salt": "other"})
    assert column(last, "split") == {id.replace(":", ":new-"): own for id, own in before.items()}
    assert last.info["counts"]["kept"] == 30
    assert last.verify() == []
    assert "split.inherit=null" in last.info["warnings"][0]


def test_a_very_short_text_keeps_its_side_beside_a_share_button(halved):
    posts = documents(30, length=14)
    halved.add("a", posts)
    before = column(halved.build(), "split")
    halved.add("a", changed(posts, lambda text: f"首页 正文\n{text}{SHARE_BUTTON}", "new-"))
    after = column(halved.build(), "split")
    assert after == {id.replace(":", ":new-"): own for id, own in before.items()}


def test_a_document_keeps_its_side_however_finely_it_was_cut(halved):
    books = documents(20)
    halved.add("a", books, segment={"max_chars": 26})
    before = column(halved.build(), "split")
    halved.add("a", changed(books, lambda text: text[50:250], "new-"), segment=None)
    after = column(halved.build(), "split")
    assert after == {f"a:new-d{i}": before[f"a:d{i}"] for i in range(20)}


def test_new_records_that_together_repeat_a_held_out_text_are_left_out(halved):
    pages = documents(12, length=600)
    halved.add("a", pages)
    _, held_out = kept_by_side(halved.build())
    quotes = [
        {"id": f"{r['id']}-{at}", "text": r["text"][at : at + 220] + chinese(f"{at}{r['id']}", 400)}
        for r in pages
        for at in (0, 220, 440)
    ]
    halved.add("b", quotes)
    release = halved.build(split={"train": 1000, "validation": 0, "test": 0})
    assert kept_by_side(release)[1] == held_out
    assert {id for id, status in column(release, "status").items() if status != "kept"} == {
        f"b:{r['id']}-{at}" for r in pages for at in (0, 220, 440) if r["text"] in held_out
    }


def test_a_child_takes_the_side_of_a_parent_that_has_left(halved):
    halved.add("a", documents(20))
    before = column(halved.build(), "split")
    halved.sources.clear()
    names = [f"a:d{i}" if i % 2 else f"d{i}" for i in range(20)]
    halved.add("b", [{"id": i, "text": chinese(i), "parent_ids": [n]} for i, n in enumerate(names)])
    assert column(halved.build(), "split") == {f"b:{i}": before[f"a:d{i}"] for i in range(20)}


def test_a_release_on_a_side_line_makes_no_other_forgotten(halved):
    pages = documents(20)
    halved.add("a", documents(2, "first"))
    halved.build()
    halved.add("a", pages)
    before = column(halved.build(), "split")
    halved.add("a", documents(2, "first"))
    side = halved.build(release="ablation", split=HALVES | {"inherit": "v1"})
    halved.add("a", changed(pages, lambda text: text + SHARE_BUTTON, "new-"))
    last = halved.build(release="last")
    assert [one["name"] for one in last.info["inherited_from"]] == [side.name, "v2"]
    assert column(last, "split") == {id.replace(":", ":new-"): own for id, own in before.items()}
    assert halved.build().path == last.path

    shutil.rmtree(last.path)
    for count, is_told in ((3, True), (4, False)):
        halved.add("a", documents(count, "later"))
        warnings = halved.build().info["warnings"]
        assert any("could not be inherited from last" in text for text in warnings) == is_told


def test_renumbered_rows_keep_the_splits_of_their_texts(halved):
    texts = [chinese(i) for i in range(40)]
    halved.add("a", [{"id": i, "text": text} for i, text in enumerate(texts)])
    first = kept_by_side(halved.build())
    halved.add("a", [{"id": i, "text": text} for i, text in enumerate(reversed(texts))])
    assert kept_by_side(halved.build()) == first


def test_joined_groups_leave_out_the_fewest_records_and_go_on_doing_so(halved):
    pages = documents(30)
    halved.add("a", pages)
    first = halved.build()
    train, held_out = kept_by_side(first)
    few = sorted(train)[:2]
    halved.add("a", [r | {"group_id": "g"} if r["text"] in {*few, *held_out} else r for r in pages])
    for more in (["one"], ["one", "two"]):
        halved.add("b", [{"text": chinese(name), "group_id": "g"} for name in more])
        release = halved.build()
        assert kept_by_side(release) == (train - set(few), held_out | set(map(chinese, more)))
        assert [r["rule"] for own in column(release, "reasons").values() for r in own] == [
            "split_crossing"
        ] * 2
    assert first.diff(release)["causes"] == ["inputs"]


def test_null_draws_by_hash_alone(halved):
    halved.add("a", documents(30))
    halved.build()
    redrawn = HALVES | {"salt": "other", "inherit": None}
    fresh = halved.build(split=redrawn, workspace="fresh")
    assert kept_by_side(halved.build(split=redrawn)) == kept_by_side(fresh)


def test_a_trimmed_release_passes_on_what_it_still_has(halved):
    pages = documents(20)
    halved.add("a", pages)
    first = halved.build()
    sides = kept_by_side(first)
    shutil.rmtree(first.url("text"))
    halved.add("a", documents(1, "other"))
    second = halved.build()
    assert "no longer have 20 of the texts" in second.info["warnings"][0]
    halved.add("a", changed(pages, str, "new-"))
    third = halved.build(split=HALVES | {"salt": "other"})
    assert kept_by_side(third) == sides

    shutil.rmtree(third.url("ledger"))
    with pytest.raises(UserError, match=r"v3, but it has lost ledger/a-00000.*split.inherit"):
        halved.build()


def test_a_takedown_during_a_build_is_honoured(corpus):
    corpus.add("a", documents(3))
    corpus.build()
    config, asked = corpus.config(shards={"max_tokens": 5000}), []

    def forget_once(stage, done, total):
        if stage == "publish" and not asked:
            asked.append(raycorpus.forget(config, id="a:d1"))

    release = raycorpus.build(config, progress=forget_once)
    assert Path(release.path).name == "v2"
    assert list(column(release, "status").values()) == ["kept", "rejected", "kept"]


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_inputs_and_limits_makes_a_text_cross(halved, seed):
    generator = random.Random(seed)
    articles = [chinese(i, 240) for i in range(24)]

    def variant():
        one, other = generator.sample(articles, 2)
        forms = [one, one, one + SHARE_BUTTON, one[8:], one[40:140], f"{one}\n{other}"]
        record = {"id": generator.randrange(40), "text": generator.choice(forms)}
        return record | {"group_id": generator.choice([None] * 9 + ["g", "h"])}

    def is_mostly_in(text, other):
        own = reference.shingles(text)
        return len(own & reference.shingles(other)) > 0.7 * len(own)

    used = (set(), set())
    for step in range(5):
        limits = {"chars": {"min": generator.choice([0, 150])}}
        halved.add("a", [variant() for _ in range(12)], limits=limits)
        release = halved.build(split=HALVES | {"salt": str(step)})
        for side, texts in zip(used, kept_by_side(release), strict=True):
            side |= texts
        assert release.verify() == []
    assert min(map(len, used)) > 5
    assert not [1 for a in used[0] for b in used[1] if is_mostly_in(a, b) or is_mostly_in(b, a)]
