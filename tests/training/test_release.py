"""Packing, mixtures, tracing and export on releases that the pipeline built."""

import json
import pickle
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from raycorpus import Loader, Release, UserError, files
from raycorpus.text.tokens import load_tokenizer
from raycorpus.training.blend import megatron_arguments
from raycorpus.training.export import export
from raycorpus.training.trace import trace_step
from tests.support import Corpus, data_files, documents, run_cli, tiny_tokenizer
from tests.training.releases import plain, rows_of

MIXED = {
    "packing": {"length": 256, "method": "best_fit"},
    "mixture": {"weights": {"books": 1, "talk": 3}, "tokens": "51.2K", "languages": {"en": 0.3}},
}


@pytest.fixture(scope="module")
def made(shared_ray, tmp_path_factory):
    corpus = Corpus(tmp_path_factory.mktemp("training"))
    corpus.add("books", documents(40, "b", 200), license="CC0-1.0")
    corpus.add("chat", documents(60, "c", 25), domain="talk")
    corpus.add("void", [])
    corpus.settings |= {"shards": {"max_tokens": 6000}}
    corpus.settings |= {"split": {"train": 700, "validation": 300, "test": 0}}
    return corpus, corpus.build(packing={"length": 100}), corpus.build(**MIXED)


def texts_of(release):
    return {row["id"]: row["text"] for row in release.sql("SELECT id, text FROM texts")}


def test_a_new_packing_and_mixture_rewrite_no_token(made):
    _, natural, mixed = made
    assert data_files(natural) == data_files(mixed)
    computed = [stage for stage, cost in mixed.stages.items() if cost["computed"]]
    assert computed == ["decide", "publish"]  # the splits are looked up in the first release
    assert mixed.verify() == []


def test_the_recorded_packing_is_what_the_loader_gives(made):
    for release in made[1:]:
        packing = release.info["packing"]
        assert packing["tokens"] == release.info["counts"]["tokens"]
        for split in ("train", "validation"):
            rows = rows_of(
                Loader(release, split, batch_size=4, mixture={"alpha": 1, "tokens": None})
            )
            recorded = [row for row in packing["by_source"] if row["split"] == split]
            assert len(rows) == sum(row["sequences"] for row in recorded)
            assert sum(r["segment_ids"].count(0) for r in rows) == sum(
                r["padded"] for r in recorded
            )
        slots = packing["sequences"] * packing["length"]
        assert packing["tokens"] - packing["dropped"] + packing["padded"] == slots


def test_the_stored_index_equals_one_made_at_load_time(made):
    _, natural, mixed = made
    assert any(name.startswith("packing/") for name in mixed.info["files"])
    assert plain(Loader(mixed, batch_size=8)) == plain(Loader(natural, batch_size=8, **MIXED))


def test_the_release_shows_shares_epochs_and_languages(made):
    _, natural, mixed = made
    assert [row["epochs"] for row in natural.info["mixture"]["sources"]] == [1, 1, 0]
    books, chat, _ = mixed.info["mixture"]["sources"]
    assert (books["target"], books["actual"], chat["sequences"]) == (0.25, 0.25, 150)
    assert sum(row["actual"] for row in mixed.info["mixture"]["languages"]) == pytest.approx(1)
    assert {"language": "en", "target": 0.3, "actual": 0} in mixed.info["mixture"]["languages"]
    warnings = " ".join(mixed.info["warnings"])
    assert f"repeats 'chat' {chat['epochs']:.1f} times" in warnings and "Language 'en'" in warnings


def test_an_impossible_mixture_publishes_nothing(made):
    corpus = made[0]
    with pytest.raises(UserError, match="max_epochs"):
        corpus.build(mixture={"tokens": "1B", "max_epochs": 2})
    assert not (corpus.folder / "work/releases/v3").exists()


def test_an_empty_train_split_builds(corpus):
    corpus.add("a", documents(3))
    release = corpus.build(
        split={"train": 0, "validation": 1000, "test": 0}, packing=MIXED["packing"]
    )
    assert release.info["mixture"]["sequences"] == 0
    assert "--train-data-path" not in megatron_arguments(release.info)


def test_a_step_traces_to_the_text_of_its_tokens(made):
    tokenizer = load_tokenizer(tiny_tokenizer())
    for release in made[1:]:
        loader, texts = Loader(release, batch_size=8, seed=3), texts_of(release)
        batch, entries = loader.batch(2), trace_step(loader, 2)
        covered = sum(entry["column_end"] - entry["column_start"] for entry in entries)
        assert covered == np.count_nonzero(batch["segment_ids"])
        for entry in entries:
            ids = batch["input_ids"][entry["row"], entry["column_start"] : entry["column_end"]]
            stored = np.fromfile(release.url(entry["shard"]), np.uint16)
            assert ids.tolist() == stored[entry["token_start"] : entry["token_end"]].tolist()
            whole = tokenizer.decode(ids.tolist(), skip_special_tokens=True).strip("\ufffd")
            touched = texts[entry["id"]][entry["char_start"] : entry["char_end"]]
            assert whole in touched and len(touched) <= len(whole) + 2
            assert entry["license"] == ("CC0-1.0" if entry["source"] == "books" else None)


def test_trace_takes_a_state_or_settings(made, tmp_path):
    release, state = made[1], tmp_path / "state.json"
    loader = Loader(release, batch_size=4, seed=7, packing={"length": 64})
    state.write_text(json.dumps(loader.state_dict()))
    settings = ["--batch-size", 4, "--seed", 7, "--set", "packing.length=64"]
    for given in (["--state", state], settings):
        printed = run_cli("trace", release, "--step", 5, *given, "--json").stdout
        assert json.loads(printed)["documents"] == trace_step(loader, 5)
    refused = run_cli("trace", made[2], "--step", 5, "--state", state)
    assert refused.returncode == 1 and "release was" in refused.stderr


def test_megatron_weights_add_up_to_each_sources_share(made):
    release = made[2]
    words = shlex.split(megatron_arguments(release.info, release.path).replace("\\\n", ""))
    train = words[1 : words.index("--valid-data-path")]
    weights = dict(zip(train[1::2], map(float, train[::2]), strict=True))
    assert all(Path(f"{prefix}.idx").exists() for prefix in weights)
    assert sum(w for p, w in weights.items() if "/books/" in p) == pytest.approx(0.25, abs=1e-5)
    assert sum(weights.values()) == pytest.approx(1, abs=1e-5)


def test_each_export_holds_the_documents(made, tmp_path):
    release, tokenizer = made[2], load_tokenizer(tiny_tokenizer())
    notes = {
        name: export(release, tmp_path / name, name)["notes"]
        for name in ("nanogpt", "nanotron", "jsonl")
    }
    assert "mixture is not applied" in notes["nanogpt"][0]
    for split, name in (("train", "train.bin"), ("validation", "val.bin")):
        lines = b"".join(p.read_bytes() for p in sorted((tmp_path / "jsonl" / split).iterdir()))
        records = [json.loads(line) for line in lines.splitlines()]
        kept = release.sql("SELECT id FROM ledger WHERE status = 'kept' AND split = ?", split)
        assert sorted(r["id"] for r in records) == sorted(r["id"] for r in kept)
        indexed = []
        for path in sorted((tmp_path / "nanotron" / split).glob("*/*.ds")):
            indexed += np.split(np.fromfile(path, "<u2"), np.fromfile(f"{path}.index", "<i8"))[:-1]
            assert (
                Path(f"{path}.metadata")
                .read_text()
                .startswith(f"{tmp_path}/nanotron/tokenizer|2\n")
            )
        assert [tokenizer.decode(ids[:-1].tolist()) for ids in indexed] == [
            r["text"] for r in records
        ]
        assert (tmp_path / "nanogpt" / name).read_bytes() == np.concatenate(indexed).tobytes()
    assert pickle.loads((tmp_path / "nanogpt/meta.pkl").read_bytes()) == {"vocab_size": 400}
    dataset = yaml.safe_load((tmp_path / "nanotron/dataset.yaml").read_text())
    assert dataset["dataset_weights"] == [0.25, 0.75]


def test_export_overwrites_nothing_and_leaves_nothing_half_done(made, tmp_path):
    release = Release(shutil.copytree(made[1].path, tmp_path / "copy"))
    for folder, message in ((tmp_path, "not empty"), (tmp_path / "copy/out", "inside the release")):
        with pytest.raises(UserError, match=message):
            export(release, folder, "jsonl")
    Path(release.url(release.shards[-1].bin)).write_bytes(b"damaged!")
    with pytest.raises(UserError, match="raycorpus verify"):
        export(release, tmp_path / "out", "nanotron")
    assert not list((tmp_path / "out").iterdir())
    release.info["tokenizer"] |= {"dtype": "int32", "vocab_size": 70000}
    with pytest.raises(UserError, match="16-bit"):
        export(release, tmp_path / "out", "nanogpt")


def test_a_release_on_s3_is_loaded_and_exported(made, s3, tmp_path):
    release = made[2]
    for name in ("release.json", *release.info["files"]):
        files.write(f"{s3}/v1/{name}", files.read(release.url(name)))
    remote, local = (Loader(r, batch_size=8, cache_dir=tmp_path) for r in (f"{s3}/v1", release))
    assert plain(remote) == plain(local)
    assert trace_step(remote, 1) == trace_step(local, 1)
    for origin, folder in ((remote.release, f"{s3}/out"), (release, tmp_path / "out")):
        export(origin, folder, "nanogpt")
    assert files.read(f"{s3}/out/train.bin") == (tmp_path / "out/train.bin").read_bytes()
