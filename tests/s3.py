"""The `s3` fixture: an empty bucket on a real MinIO. Tests that use it skip without `minio`."""

import shutil
import uuid

import pytest

from cluster.rehearsal.minio import Minio, free_port, use_aws_environment
from raycorpus import files

# Set on import, because Ray's workers inherit the environment that the shared Ray starts in.
PORT = free_port()
use_aws_environment(PORT)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if not shutil.which("minio"):
        pytest.skip("minio is not on PATH")
    server = Minio(tmp_path_factory.mktemp("minio"), PORT)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def s3(minio):
    """The URL of a new bucket, such as `s3://test-1f2e`."""
    url = f"s3://test-{uuid.uuid4().hex[:12]}"
    files.filesystem(url).mkdir(url)
    return url
