"""Takedowns in a workspace that is shared, trimmed, exported from, or large."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import orjson
import pytest

from raycorpus import UserError, files
from raycorpus.engine.store import Store
from raycorpus.takedown import follow, learned
from tests.support import chinese, documents, run_cli
from tests.takedown.steps import denied, deny_list, forget, gc, lines

FORGET_EACH = """import sys, raycorpus
for i in range(15):
    raycorpus.forget(sys.argv[1], url=f"{sys.argv[2]}.example/{i}")"""


@pytest.mark.parametrize("on_s3", [False, True])
def test_two_users_at_once_lose_no_entry(corpus, request, on_s3):
    corpus.add("a", documents(1))
    url = f"{request.getfixturevalue('s3') if on_s3 else corpus.folder}/deny.jsonl"
    config = corpus.config(deny=url)
    # Only compiled code is shared, so that the test need not wait for it.
    compiled = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "raycorpus/kernels")

    def as_user(name):
        cache = corpus.folder / name / ".cache"
        (cache / "raycorpus").mkdir(parents=True)
        (cache / "raycorpus/kernels").symlink_to(compiled)
        home = {"HOME": str(cache.parent), "XDG_CACHE_HOME": str(cache)}
        subprocess.run(
            [sys.executable, "-c", FORGET_EACH, config, name], env=os.environ | home, check=True
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(as_user, ["one", "other"]))
    assert len(set(files.read(url).splitlines())) == 30


def test_updates_at_once_on_s3_all_hold(s3):
    def append(number):
        files.update(f"{s3}/list", lambda data: data + b"%d\n" % number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(24)))
    assert sorted(map(int, files.read(f"{s3}/list").split())) == list(range(24))


def test_the_lock_is_open_to_other_users(tmp_path):
    umask = os.umask(0o077)
    try:
        files.update(str(tmp_path / "list"), lambda data: data + b"x")
    finally:
        os.umask(umask)
    assert (tmp_path / ".list.lock").stat().st_mode & 0o666 == 0o666


def test_export_leaves_out_what_was_denied_since(corpus, tmp_path):
    corpus.add("a", [*documents(6), {"id": "child", "text": chinese(1), "parent_ids": ["d1"]}])
    corpus.add("b", [{"id": "alone", "text": chinese(2)}])
    corpus.settings["split"] = {"train": 1000, "validation": 0, "test": 0}
    first = corpus.build()
    forget(corpus, id="a:d1")
    with deny_list(corpus).open("a") as file:
        file.write('{"source": "b"}\n')
    for layout in ("jsonl", "nanogpt", "nanotron"):
        result = run_cli("export", first, tmp_path / layout, "--format", layout)
        assert "denied since the release was built: 3" in result.stderr
    second = corpus.build()
    [shard] = second.shards
    exported = (tmp_path / "jsonl/train/a-00000.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, exported)) == second.sql("SELECT * EXCLUDE filename FROM texts")
    for name in ("nanogpt/train.bin", "nanotron/train/a/00000.ds"):
        assert (tmp_path / name).read_bytes() == second.read(shard.bin)
    assert np.fromfile(tmp_path / "nanotron/train/a/00000.ds.index", "<u8")[-1] == shard.tokens
    assert "train/b" not in (tmp_path / "nanotron/dataset.yaml").read_text()


def test_a_trimmed_release_stops_nothing(corpus, tmp_path_factory):
    corpus.add("a", documents(3))
    corpus.build()
    corpus.add("a", documents(4))
    corpus.build()
    trims = ["ledger", "text", "tokens", "run.json", "manifest.json", "release.json"]
    for number, name in enumerate(trims):
        folder = shutil.copytree(corpus.folder, tmp_path_factory.mktemp("trimmed") / "project")
        part = folder / "work/releases/v1" / name
        shutil.rmtree(part) if part.is_dir() else part.unlink()
        if number % 2:
            shutil.rmtree(folder / "work/cache")
        copy = type(corpus)(folder)
        copy.sources = corpus.sources
        result = forget(copy, id="a:d1")
        assert result["releases"][-1]["tokens"] and not result["texts_not_found"]
        assert all(url.startswith(str(part)) for url in result["missing_files"])
        assert result["missing_files"]
        assert str(folder / "work/releases/v2") in gc(copy)["releases_with_denied_text"]


def test_many_texts_go_to_side_files(corpus, monkeypatch):
    for module in (follow, learned):
        monkeypatch.setattr(module, "MOST_LINES", 10)
    monkeypatch.setattr(learned, "_BATCH_BYTES", 1)
    corpus.add("a", documents(12))
    corpus.add("b", documents(12, "e"))
    corpus.build()
    assert forget(corpus, source=["a", "b"])["added"] == 26
    assert [next(key for key in ("source", "file") if key in line) for line in lines(corpus)] == [
        *("source", "source", "file", "file")
    ]
    assert forget(corpus, source="a")["added"] == gc(corpus)["added_to_deny_list"] == 0
    corpus.sources.clear()
    corpus.add("c", [{"id": id, "text": chinese(id) + "完"} for id in ("d3", "e4", "new")])
    assert denied(corpus.build()) == {"c:d3", "c:e4"}
    shutil.rmtree(f"{deny_list(corpus)}.d")
    with pytest.raises(UserError, match="Copy its folder with the list"):
        corpus.build()


def test_gc_keeps_all_that_the_next_build_uses(corpus):
    corpus.add("a", documents(3))
    (corpus.folder / "exam.jsonl").write_text(json.dumps({"text": chinese("exam")}))
    corpus.settings["decontaminate"] = [{"name": "exam", "path": "exam.jsonl", "fields": ["text"]}]
    corpus.build()
    before = set((corpus.folder / "work/cache/tasks").glob("*/*"))
    gc(corpus)
    assert set((corpus.folder / "work/cache/tasks").glob("*/*")) == before


def test_gc_keeps_the_work_of_a_later_build_and_erases_its_copies(corpus):
    corpus.add("a", documents(3))
    release = corpus.build()
    store = Store(str(corpus.folder / "work/cache"))
    blob, key = store.put(chinese("d1").encode()), "f" * 32
    store.commit(key, orjson.dumps(blob))
    block = {"source": "a", "rows": 3, "quoted_in": [blob.file]}
    later = release.run | {"identity": release.info["identity"], "tasks": [key], "blocks": [block]}
    files.write_json(f"{store.root}/runs/v1.json", later)
    gc(corpus)
    assert store.committed(key) and store.is_intact(blob.file)
    forget(corpus, id="a:d1")
    gc(corpus)
    assert not store.is_intact(blob.file)
    shutil.rmtree(release.path)
    gc(corpus)
    assert not files.names_in(f"{store.root}/runs")
