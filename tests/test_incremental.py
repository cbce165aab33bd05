import random
import shutil
from pathlib import Path

import pytest

from raycorpus import UserError, build
from raycorpus.config.load import load_config
from raycorpus.forecast import forecast
from raycorpus.stages.pin import pin
from raycorpus.takedown.forget import forget
from tests.support import Corpus, chinese, data_files, documents


def computed(release):
    return {stage for stage, tasks in release.stages.items() if tasks["computed"]}


def test_each_change_recomputes_only_what_used_it(corpus):
    corpus.add("a", [*documents(40), {"id": "short", "text": chinese(1, 20)}])
    corpus.add("b", documents(40, "b"))
    first = corpus.build()
    again = corpus.build()
    assert (again.path, again.is_new, computed(again)) == (first.path, False, set())
    assert forecast(corpus.config())["release"] == first.path

    limited = {"filters": {"preset": "none", "limits": {"chars": {"min": 50}}}}
    plan = forecast(corpus.config(**limited))
    assert plan["why"] == ["filters.limits.chars.min: not set -> 50.0"]
    assert [tasks["computed"] for tasks in plan["stages"].values()] == [0, 0, None, 2, None, None]
    moved = corpus.build(**limited)
    assert computed(moved) == {"decide", "encode", "publish"}
    assert moved.stages["encode"]["computed"] == moved.stages["encode"]["reused"]  # a, not b

    # Its records are looked up in the last release, and nothing is encoded again.
    assert computed(corpus.build(packing={"length": 32})) == {"decide", "publish"}

    (corpus.folder / "data/b").rename(corpus.folder / "data/moved")
    corpus.sources["b"] |= {"name": "renamed", "path": "data/moved", "license": "MIT"}
    renamed = corpus.build()
    assert not computed(renamed) & {"read", "measure"}
    assert {"source": "renamed", "license": "MIT"} in renamed.ledger(
        ["source", "license"]
    ).to_pylist()

    corpus.add("c", documents(5, "c"))
    corpus.sources = dict(reversed(corpus.sources.items()))
    pin(load_config(corpus.config()), again=True)
    why = forecast(corpus.config())["why"]
    assert why[-2:] == ["sources.c: added", "sources: their order changed"]
    added = corpus.build().stages
    assert (added["read"]["computed"], added["read"]["reused"]) == (1, 2)
    assert 2 * added["measure"]["computed"] == added["measure"]["reused"]


def test_a_changed_input_is_refused_by_name_until_pinned_again(corpus):
    corpus.add("a", documents(3))
    first = build(corpus.config())
    corpus.add("a", documents(3, "e"))  # the same size
    with pytest.raises(UserError, match=r"a: part.jsonl is changed"):
        build(corpus.config())
    with pytest.raises(UserError, match="Releases never change"):
        corpus.build(release="v1")
    corpus.add("a", documents(3))
    assert corpus.build(release="v1").path == first.path


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_an_incremental_build_equals_a_cold_one(corpus, tmp_path_factory, seed):
    generator = random.Random(seed)

    def some_records():
        for _ in range(generator.randrange(10, 30)):
            text = chinese(generator.randrange(40), 260)[: generator.choice([40, 250, 270, 290])]
            parents = [f"r{generator.randrange(60)}"] * (generator.random() < 0.1)
            yield {"id": f"r{generator.randrange(60)}", "text": text, "parent_ids": parents}

    def write_file():
        corpus.add(generator.choice("ab"), list(some_records()), f"{generator.randrange(3)}.jsonl")

    def change(**settings):
        corpus.settings |= settings

    edits = [
        write_file,
        write_file,
        lambda: change(
            filters={"preset": "none", "limits": {"chars": {"min": generator.choice([50, 260])}}}
        ),
        lambda: change(dedup={"threshold": generator.choice([0.7, 0.95])}),
        lambda: change(split={"salt": str(generator.random())}),
        lambda: change(tokenizer={"train": {"vocab_size": generator.choice([300, 350])}}),
        lambda: change(shards={"max_tokens": generator.choice([2000, 9000])}),
        lambda: forget(corpus.config(), id=generator.choice(release.ledger(["id"])[0].to_pylist())),
    ]
    write_file()
    release = corpus.build()
    generator.shuffle(edits)
    for step, edit in enumerate(edits):
        edit()
        release = corpus.build()
        if step % 4 == 3:
            # It starts from the same releases, and with no cache.
            workspace = tmp_path_factory.mktemp("cold")
            shutil.copytree(Path(release.path).parent, workspace / "releases")
            shutil.rmtree(workspace / "releases" / Path(release.path).name)
            cold = corpus.build(workspace=str(workspace), workers=1)
            assert data_files(cold) == data_files(release)


def test_more_blocks_than_one_shuffle_wave_holds(shared_ray, tmp_path):
    records = [{"id": i, "text": chinese(i % 50, 400) + chinese(i, 4)} for i in range(140)]
    many, one = Corpus(tmp_path / "many"), Corpus(tmp_path / "one")
    for start in range(0, 140, 4):
        many.add(f"s{start:03d}", records[start : start + 4])
    one.add("s", records)
    groups = [corpus.build().ledger(["record_id", "group_id"]) for corpus in (many, one)]
    assert groups[0].equals(groups[1])
    assert len(set(groups[0]["group_id"].to_pylist())) == 50


def test_a_release_outlives_its_cache(corpus):
    corpus.add("a", documents(5))
    release = corpus.build()
    shutil.rmtree(Path(release.path).parent.parent / "cache")
    assert release.verify() == []
    assert release.trace(release.shards[0].bin, 0)["char_start"] == 0
    assert corpus.build().path == release.path
