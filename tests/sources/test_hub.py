import hashlib
import json
import os
import threading

import pytest
from huggingface_hub import HfFileSystem, constants

import raycorpus
from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.sources.hub import resolve, with_revision
from raycorpus.sources.scan import read_records
from tests.sources.fake_hub import REPO, FakeHub
from tests.sources.samples import as_jsonl, as_parquet
from tests.support import Corpus, by_id, documents, run_cli

FILES = {
    "README.md": b"About this data set",
    ".gitattributes": b"",
    "data/a.parquet": as_parquet(documents(2, "a")),
    "data/b.jsonl": as_jsonl(documents(2, "b")).encode(),
    "data/more/c.jsonl": as_jsonl(documents(2, "c")).encode(),
}


@pytest.fixture
def hub(monkeypatch):
    with FakeHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        download = f"{server.url}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", download)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        server.commit(FILES)
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("inside", "root", "paths"),
    [
        ("", "", ["data/a.parquet", "data/b.jsonl", "data/more/c.jsonl"]),
        ("/data/more/", "/data/more", ["c.jsonl"]),
        ("@main/data/*.jsonl", "/data", ["b.jsonl"]),
        ("/**/*.jsonl", "", ["data/b.jsonl", "data/more/c.jsonl"]),
        ("/data/a.parquet", "/data", ["a.parquet"]),
    ],
)
def test_a_path_resolves_to_a_commit_and_files(hub, inside, root, paths):
    commit, found_root, listed = resolve(f"hf://{REPO}{inside}", any_format=False)
    assert (commit, found_root) == (hub.main, f"hf://{REPO}@{hub.main}{root}")
    assert [file.path for file in listed] == paths


@pytest.mark.parametrize(
    ("path", "revision", "message"),
    [
        ("hf://acme/corpus", None, "starts with hf://datasets/"),
        (f"hf://{REPO}", "v9", "no revision 'v9'"),
        (f"hf://{REPO}/nothing/*.csv", None, "matches no file"),
        ("hf://corpus", None, "OWNER/NAME"),
    ],
)
def test_a_wrong_path_says_why(hub, path, revision, message):
    with pytest.raises(UserError, match=message):
        resolve(with_revision(path, revision), any_format=False)


def test_a_gated_data_set_is_refused_when_it_is_pinned(hub):
    hub.gated = "auto"
    with pytest.raises(UserError, match="Accept its terms"):
        resolve(f"hf://{REPO}", any_format=False)


def test_a_refused_download_is_not_taken_for_a_damaged_file(hub, monkeypatch):
    connected = HfFileSystem(endpoint=hub.url, token=False, skip_instance_cache=True)
    monkeypatch.setattr(files, "filesystem", lambda _: connected)
    url = f"hf://{REPO}@{hub.main}/data/a.parquet"
    assert [record for _, record in read_records(url)] == documents(2, "a")
    hub.refusal = 403
    with pytest.raises(UserError, match=r"cannot read datasets/acme/corpus \(HTTP 403\)"):
        list(read_records(url))


def environment_for(hub, tmp_path):
    private = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"}
    return os.environ | private | {"HF_TOKEN": "", "no_proxy": "127.0.0.1"}


@pytest.mark.parametrize("name", ["data/a.parquet", "data/b.jsonl"])
def test_a_benchmark_that_is_not_as_pinned_is_refused(hub, tmp_path, name):
    corpus, environment = Corpus(tmp_path), environment_for(hub, tmp_path)
    corpus.add("s", documents(1))
    exam = {"name": "exam", "path": f"hf://{REPO}/{name}", "fields": ["text"]}
    config = corpus.config(decontaminate=[exam])
    assert run_cli("pin", config, env=environment).returncode == 0
    hub.damaged[name] = FILES[name].replace(b"a0", b"x0").replace(b"b0", b"x0")
    refused = run_cli("build", config, "--dry-run", env=environment)
    assert f"{name}: its bytes do not have the SHA-256 that was pinned" in refused.stderr


def test_a_build_reads_only_the_pinned_commit_and_bytes(hub, tmp_path):
    corpus, pinned = Corpus(tmp_path), hub.main
    corpus.sources["s"] = {"name": "s", "path": f"hf://{REPO}/data", "slice": {"files": 2}}
    environment = environment_for(hub, tmp_path)
    assert run_cli("pin", corpus.config(), env=environment).returncode == 0
    assert not any("resolve" in path and "parquet" in path for path in hub.requests)
    manifest = json.loads((tmp_path / "test.manifest.json").read_text())["sources"]["s"]
    assert manifest["commit"] == pinned
    assert {file["path"]: file["sha256"] for file in manifest["files"]} == {
        name: hashlib.sha256(FILES[f"data/{name}"]).hexdigest() for name in ("a.parquet", "b.jsonl")
    }

    hub.commit(FILES | {"data/b.jsonl": as_jsonl(documents(5, "new")).encode()})
    hub.damaged["data/b.jsonl"] = FILES["data/b.jsonl"].replace(b"b0", b"x0")
    refused = run_cli("build", corpus.config(), "--workers", 1, env=environment)
    assert "b.jsonl: its bytes do not have the SHA-256 that was pinned" in refused.stderr
    hub.damaged.clear()
    hub.requests.clear()
    built = run_cli("build", corpus.config(), "--json", "--workers", 1, env=environment)
    assert built.returncode == 0, built.stderr
    assert sum("resolve" in path for path in hub.requests) == 2  # each file once
    rows = by_id(raycorpus.Release(json.loads(built.stdout)["release"]))
    assert sorted(rows) == ["s:a0", "s:a1", "s:b0", "s:b1"]
    hub.requests.clear()
    assert not raycorpus.build(corpus.config()).is_new
    assert not hub.requests
