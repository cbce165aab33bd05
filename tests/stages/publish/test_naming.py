import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from raycorpus import files
from raycorpus.engine.lease import lease
from raycorpus.errors import UserError
from raycorpus.stages.publish import naming


@pytest.fixture(params=["local", "s3"])
def releases(request, tmp_path):
    return f"{request.getfixturevalue('s3') if request.param == 's3' else tmp_path}/releases"


def publish(releases, identity, author="", wanted=None, before_commit=lambda: None):
    while True:
        url, exists = naming.choose(releases, wanted, identity)
        if exists:
            return url, False
        try:
            with naming.staged(url, identity) as folder:
                files.write(f"{folder}/ledger/part", author.encode())
                info = {"identity": identity, "author": author, "files": {"ledger/part": {}}}
                files.write_json(f"{folder}/release.json", info)
                before_commit()
        except naming.NameTakenError:
            before_commit = lambda: None  # noqa: E731
            continue
        return url, True


def race(releases, identities):
    barrier = Barrier(len(identities), timeout=30)

    def run(number):
        return publish(releases, identities[number], str(number), before_commit=barrier.wait)

    with ThreadPoolExecutor(len(identities)) as pool:
        return list(pool.map(run, range(len(identities))))


def is_by_one_author(url):
    return (
        files.read(f"{url}/ledger/part").decode()
        == files.read_json(f"{url}/release.json")["author"]
    )


def test_identical_builds_publish_once(releases):
    outcomes = race(releases, ["same"] * 4)
    assert sorted(outcomes) == [(f"{releases}/v1", new) for new in (False, False, False, True)]
    assert is_by_one_author(f"{releases}/v1")
    assert files.names_in(releases) == ["v1"]


def test_different_builds_each_get_a_name(releases):
    outcomes = race(releases, ["a", "b", "c"])
    assert [naming.identity_at(url) for url, _ in outcomes] == ["a", "b", "c"]
    assert all(is_by_one_author(url) for url, _ in outcomes)
    assert files.names_in(releases) == ["v1", "v2", "v3"]


def test_a_given_name_is_never_replaced(releases):
    publish(releases, "a", wanted="final")
    assert publish(releases, "a", wanted="final") == (f"{releases}/final", False)
    with pytest.raises(UserError, match="Releases never change"):
        publish(releases, "b", wanted="final")


def delete(url):
    files.filesystem(url).rm(url, recursive=True)


def test_a_deleted_name_goes_only_to_the_same_content(releases):
    assert naming.compared_with(releases, None) is None
    for identity, wanted in ("a", None), ("b", None), ("c", "final"):
        publish(releases, identity, wanted=wanted)
    assert naming.compared_with(releases, "final") == f"{releases}/final"
    delete(f"{releases}/v2")
    delete(f"{releases}/final")
    assert naming.compared_with(releases, None) == f"{releases}/v1"
    assert naming.compared_with(releases, "final") is None
    assert naming.choose(releases, None, "b") == (f"{releases}/v2", False)
    assert publish(releases, "d") == (f"{releases}/v3", True)
    for name in ("v2", "final"):
        with pytest.raises(UserError, match="was deleted"):
            publish(releases, "d", wanted=name)
    assert publish(releases, "c", wanted="final") == (f"{releases}/final", True)


def test_a_release_from_before_the_record_is_remembered_once_a_build_sees_it(releases):
    files.write_json(f"{releases}/v7/release.json", {"identity": "old"})
    naming.choose(releases, None, "new")
    assert files.names_in(files.parent(releases)) == ["releases"]
    publish(releases, "new", wanted="trial")
    delete(releases)
    assert publish(releases, "other") == (f"{releases}/v8", True)


def test_a_name_used_and_deleted_while_a_build_copies_is_not_taken(releases):
    def meanwhile():
        delete(publish(releases, "quick")[0])

    assert publish(releases, "slow", before_commit=meanwhile) == (f"{releases}/v2", True)


def test_a_killed_build_leaves_its_name_free_and_is_cleared(releases, monkeypatch):
    program = f"""
import os
from raycorpus import files
from raycorpus.stages.publish import naming
with naming.staged({releases + "/v1"!r}, "killed") as folder:
    files.write(folder + "/ledger/other", b"")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(files.names_in(releases)) == 1
    monkeypatch.setattr(naming, "_ABANDONED_AFTER_SECONDS", -60)
    assert publish(releases, "next") == (f"{releases}/v1", True)
    assert files.names_in(releases) == ["v1"]
    assert files.names_in(f"{releases}/v1/ledger") == ["part"]


def test_text_that_a_killed_build_left_on_s3_goes_once_no_build_runs(s3):
    releases, cache = f"{s3}/releases", f"{s3}/cache"
    with pytest.raises(KeyboardInterrupt), naming.staged(f"{releases}/v1", "a") as folder:
        files.write(f"{folder}/text/part", b"denied")
        raise KeyboardInterrupt
    with lease(cache):
        naming.clear_unfinished(releases, cache)
    assert files.exists(f"{folder}/text/part")
    naming.clear_unfinished(releases, cache)
    assert files.names_in(releases) == []


def test_a_build_killed_after_its_claim_is_finished_by_the_next(s3, monkeypatch):
    releases = f"{s3}/releases"

    def killed_while_copying(releases, name):
        files.write(f"{releases}/{name}/ledger/part", b"first")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(naming, "_honour_claim", killed_while_copying)
        publish(releases, "a", "first")
    assert naming.identity_at(f"{releases}/v1") is None
    assert publish(releases, "a", "second") == (f"{releases}/v1", False)
    assert is_by_one_author(f"{releases}/v1")
    assert files.names_in(releases) == ["v1"]


def test_a_killed_workers_half_written_file_is_not_published(tmp_path):
    with naming.staged(f"{tmp_path}/releases/v1", "a") as folder:
        files.write(f"{folder}/ledger/part", b"")
        files.write(f"{folder}/ledger/.1f2e{files.PARTIAL}", b"")
    assert files.names_in(f"{tmp_path}/releases/v1/ledger") == ["part"]
