import json
import shutil

import raycorpus
from tests.test_format_1 import STORED


def test_an_upgrade_is_no_change_of_setting(shared_ray, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "project")
    info = json.loads((folder / "release/release.json").read_text())
    del info["config"]["shards"]["max_tokens"], info["config"]["sources"][0]["html"]
    (folder / "release/release.json").write_text(json.dumps(info))
    built = raycorpus.build(folder / "corpus.yaml", overrides=["tokenizer.release=./release"])
    found = raycorpus.Release(folder / "release").diff(built)["differences"]
    # The preset's limits were applied, so a new value of one is a true difference.
    assert [d for d in found if d["cause"] != "code" and not d["what"].startswith("limits.")] == []
