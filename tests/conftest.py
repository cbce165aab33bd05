import pytest
from hypothesis import HealthCheck, settings

from raycorpus.engine.session import ray_session
from tests.support import Corpus

pytest_plugins = ["tests.s3"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_ray():
    """One real Ray for every build that the tests run in this process."""
    with ray_session(2):
        yield


@pytest.fixture
def corpus(shared_ray, tmp_path):
    return Corpus(tmp_path)
