"""The first version counted sources without a weight in the default budget. Its runs go on."""

import hashlib
import json
import shutil

import pytest

from raycorpus import Loader
from tests.test_format_1 import STORED

MIXTURE = {"weights": {"crawl": 1, "rewrites": 1}}
# What version 1 delivered after the state below, and how many steps its run had.
FIRST_VERSIONS_BATCHES = "7ad5ad921e2e42f000027a6ca309c6344be48fbe885551e96f3c031c20e4b4e1"
FIRST_VERSIONS_STEPS = 60


@pytest.fixture
def state():
    stored = json.loads((STORED / "loader-state.json").read_text())
    return stored | {"mixture": stored["mixture"] | MIXTURE, "epochs": 2}


def open_loader(release=STORED / "release", **more):
    return Loader(release, batch_size=2, seed=7, epochs=2, **more)


def digest(loader):
    return hashlib.sha256(b"".join(batch["input_ids"].tobytes() for batch in loader)).hexdigest()


def test_a_state_of_either_version_resumes_in_its_own_order(state):
    fresh, resumed = open_loader(mixture=MIXTURE), open_loader(mixture=MIXTURE)
    resumed.load_state_dict(state)
    assert len(fresh) < len(resumed) == FIRST_VERSIONS_STEPS
    saved_again = Loader.from_state(STORED / "release", resumed.state_dict())
    assert digest(resumed) == digest(saved_again) == FIRST_VERSIONS_BATCHES
    resumed.load_state_dict(fresh.state_dict())
    assert digest(resumed) == digest(fresh)


def test_a_release_of_the_first_version_keeps_its_own_mixtures_order(tmp_path):
    folder = shutil.copytree(STORED / "release", tmp_path / "release")
    info = json.loads((folder / "release.json").read_text())
    info["config"]["mixture"] |= MIXTURE
    (folder / "release.json").write_text(json.dumps(info))
    loader = open_loader(folder)
    loader.step = 3
    assert digest(loader) == FIRST_VERSIONS_BATCHES


def test_a_loader_reports_a_weight_that_rounds_to_nothing(caplog):
    open_loader(mixture={"weights": {"notes": 1, "crawl": 1e-4}})
    assert "'crawl' has 0.01% of the mixture, which rounds to none" in caplog.text
