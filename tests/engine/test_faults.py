"""Faults quick enough for every run. `cluster/rehearse.sh all` tries the slow ones."""

import shutil
import time
from contextlib import closing
from dataclasses import replace

import pytest

from raycorpus import files
from raycorpus.config.cluster import StageResources
from raycorpus.engine.admission import Admission, installed_versions
from raycorpus.engine.lease import lease
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from tests.engine.tasks import Allocate, Crash, Fail, Put
from tests.support import documents


def data_of(release):
    names = [n for n in release.info["files"] if n.startswith(("ledger/", "text/", "token"))]
    return {name: files.read(release.url(name)) for name in names}


@pytest.fixture
def runner(shared_ray, tmp_path):
    with closing(Runner(Store(str(tmp_path / "cache")))) as runner:
        yield runner


def test_s3_gives_the_same_bytes_as_a_disk(corpus, s3):
    path = corpus.add("a", documents(40) + documents(5))
    local = corpus.build()
    files.write(f"{s3}/data/part.jsonl", path.read_bytes())
    corpus.sources["a"]["path"] = f"{s3}/data"
    remote = corpus.build(workspace=f"{s3}/work")
    assert remote.path == f"{s3}/work/releases/v1"
    assert data_of(remote) == data_of(local)
    assert not corpus.build(workspace=f"{s3}/work").is_new


def test_a_damaged_cache_is_repaired(corpus):
    corpus.add("a", documents(40) + documents(5))
    expected = data_of(corpus.build())
    shutil.rmtree(corpus.folder / "work/releases")
    blobs = sorted((corpus.folder / "work/cache/blobs").glob("*/*"))
    markers = sorted((corpus.folder / "work/cache/tasks").glob("*/*"))
    for torn in blobs[0::3] + markers[::4]:
        torn.write_bytes(torn.read_bytes()[: torn.stat().st_size // 2])
    for altered in blobs[1::3]:
        altered.write_bytes(bytes(byte ^ 1 for byte in altered.read_bytes()))
    for lost in blobs[2::3]:
        lost.unlink()
    assert data_of(corpus.build()) == expected


def test_a_killed_worker_is_replaced_and_stdout_stays_clean(runner, tmp_path, caplog, capsys):
    assert runner.run("read", [Crash(str(tmp_path / "deaths"), 1)]) == [1]
    deadline = time.monotonic() + 30  # a thread of Ray's hears of the death
    while "Ray: " not in caplog.text and time.monotonic() < deadline:
        time.sleep(0.05)
    assert "Ray: " in caplog.text and capsys.readouterr().out == ""


def test_a_task_that_always_kills_its_worker_is_named(runner, tmp_path, monkeypatch):
    monkeypatch.setattr("raycorpus.engine.workers._RETRIES", 1)
    tasks = [Put("a", about="a.jsonl"), Crash(str(tmp_path / "deaths"), 99, about="huge.jsonl")]
    with pytest.raises(UserError, match=r"Stage read, on huge\.jsonl: the worker died"):
        runner.run("read", [*tasks, Put("b", about="b.jsonl")])


def test_a_failed_allocation_gets_advice(runner):
    with pytest.raises(UserError, match=r"on huge\.jsonl: .*out of memory.*memory_gb"):
        runner.run("read", [Allocate(1 << 60, about="huge.jsonl")])


def test_an_error_names_the_input_that_its_block_came_from(runner):
    [blob] = runner.run("read", [Put("text", about="data/a.jsonl")])
    with pytest.raises(UserError, match=r"Stage measure, on data/a\.jsonl: .*No space left"):
        runner.run("measure", [Fail(blob)])


def test_one_machine_runs_a_config_sized_for_a_cluster(runner):
    runner.resources = {"read": StageResources(cpus=512, memory_gb=4000, concurrency=99)}
    [blob] = runner.run("read", [Put("text")])
    assert runner.store.get(blob) == b"text"


def test_a_worker_is_refused_without_the_workspace_or_with_other_versions(runner):
    with lease(runner.store.root) as held:
        admission = Admission("work", held, installed_versions())
        older = replace(admission, versions=admission.versions | {"pyarrow": "1.0"})
        with pytest.raises(UserError, match=r"pyarrow .* \(the driver has 1\.0\)"):
            older.check()
        assert admission.versions.keys() > {"raycorpus.stages.read", "raycorpus.engine.store"}
        edited = replace(admission, versions={"raycorpus.stages.read": "0"})
        with pytest.raises(UserError, match=r"other code in raycorpus\.stages\.read"):
            edited.check()
        with pytest.raises(UserError, match="cannot see the workspace"):
            replace(admission, lease=f"{held}-elsewhere").check()
        admission.check()
