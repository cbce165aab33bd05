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
