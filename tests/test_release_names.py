import shutil

import pytest

from raycorpus import UserError
from tests.support import documents


def test_a_deleted_releases_name_goes_only_to_the_same_content(corpus):
    corpus.add("a", documents(2))
    shutil.rmtree(corpus.build().path)
    other = {"packing": {"length": 64}}
    with pytest.raises(UserError, match="v1 was deleted"):
        corpus.build(release="v1", **other)
    assert corpus.build(**other).path.endswith("/v2")
    assert corpus.build(release="v1").is_new
