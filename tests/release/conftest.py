import pytest

from tests.release.story import add_story, limited
from tests.support import Corpus


@pytest.fixture(scope="session")
def story(shared_ray, tmp_path_factory):
    """Tests may build it with other settings, but leave its files alone."""
    corpus = Corpus(tmp_path_factory.mktemp("story"))
    add_story(corpus)
    return corpus


@pytest.fixture(scope="session")
def first(story):
    return story.build()


@pytest.fixture(scope="session")
def stricter(story, first):
    return story.build(**limited({"min": 100, "max": 440}))
