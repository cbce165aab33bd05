import os
import subprocess
import sys

import pytest

from cluster.rehearsal.minio import free_port
from raycorpus import files
from raycorpus.errors import UserError


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return request.getfixturevalue("s3") if request.param == "s3" else str(tmp_path)


@pytest.mark.parametrize(("start", "end"), [(None, None), (1, 3), (2, 2), (0, 0), (3, 9), (7, 9)])
def test_a_range_reads_like_a_slice(folder, start, end):
    files.write(f"{folder}/a/b", b"0123")
    assert files.read(f"{folder}/a/b", start, end) == b"0123"[start:end]


def test_a_missing_file_is_named(folder):
    with pytest.raises(FileNotFoundError, match="a/missing"):
        files.read(f"{folder}/a/missing")
    assert files.names_in(f"{folder}/a") == []


def test_the_first_creator_wins(s3):
    files.create(f"{s3}/claim", b"first")
    files.create(f"{s3}/claim", b"second")
    assert files.read(f"{s3}/claim") == b"first"


def test_names_with_glob_characters_are_taken_literally(folder):
    for name in ("a[1]", "a1", "*"):
        files.write(f"{folder}/x[0]/{name}", name.encode())
    files.remove(f"{folder}/x[0]/*")
    assert files.names_in(f"{folder}/x[0]") == ["a1", "a[1]"]
    assert files.read(f"{folder}/x[0]/a[1]") == b"a[1]"


def test_a_folder_made_in_a_console_is_empty(s3):
    files.filesystem(s3).call_s3("put_object", Bucket=s3[5:], Key="made/")
    assert files.names_in(f"{s3}/made") == []


@pytest.mark.parametrize(
    ("path", "url"),
    [
        ("./data/", "s3://b/configs/data"),
        ("../work", "s3://b/work"),
        (".", "s3://b/configs"),
        ("s3a://c/k@1:2", "s3://c/k@1:2"),
        ("hf://datasets/a/b@v1/c?.jsonl", "hf://datasets/a/b@v1/c?.jsonl"),
    ],
)
def test_paths_of_a_config_on_s3(path, url):
    assert files.absolute(path, "s3://b/configs") == url


@pytest.mark.parametrize(
    "url", ["s3://id:hunter2/x@b/k", "https://hunter2@host/a", "https://host/a?Signature=hunter2"]
)
def test_credentials_in_a_url_are_refused_and_not_repeated(url):
    with pytest.raises(UserError, match="in the environment") as raised:
        files.absolute(url)
    assert "hunter2" not in str(raised.value)


def test_a_write_keeps_a_link_and_permissions(tmp_path):
    shared, link = tmp_path / "shared.deny.jsonl", tmp_path / "link"
    shared.touch(0o600)
    link.symlink_to(shared)
    files.write(str(link), b"new")
    assert link.is_symlink() and shared.read_bytes() == b"new"
    assert shared.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        files.write(str(pipe), b"data")
        assert reader.read() == b"data" and pipe.is_fifo()


def test_only_a_disk_and_s3_are_written_to():
    with pytest.raises(UserError, match="s3://"):
        files.write("memory://work/cache", b"")


def test_nothing_is_written_where_ray_will_delete_it(tmp_path):
    uploaded = tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/x.deny.jsonl"
    with pytest.raises(UserError, match="job's working directory"):
        files.write(str(uploaded), b"")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "No AWS credentials"),
        ({"AWS_SECRET_ACCESS_KEY": "mistyped"}, "signature"),
        ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, "AWS_ENDPOINT_URL"),
    ],
    ids=["no credentials", "wrong secret", "nothing listening"],
)
def test_bad_settings_are_named_without_a_traceback(s3, change, message):
    environment = os.environ | change | {"RAYCORPUS_S3_RETRY_SECONDS": "0.2"}
    command = [sys.executable, "-m", "raycorpus", "verify", f"{s3}/releases/v1"]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert message in ended.stderr and s3 in ended.stderr and "Traceback" not in ended.stderr
