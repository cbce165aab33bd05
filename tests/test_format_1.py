"""What a user stored in format version 1 must open in every later version.

Never regenerate `format_1/`. A new format version gets a folder of its own.
"""

import json
import shutil
from pathlib import Path

import raycorpus
from tests.support import by_id

STORED = Path(__file__).with_name("format_1")


def test_the_release_opens_whole():
    release = raycorpus.Release(STORED / "release")
    assert release.verify() == []
    assert (len(release.ledger()), release.info["counts"]["kept"]) == (47, 38)
    [position] = release.explain("notes:zh-01")["positions"]
    assert release.trace(position["shard"], position["start"])["text"] == "豆"
    assert release.explain("crawl:copy")["duplicate_of"] == "notes:zh-01"


def test_the_loader_state_resumes_at_the_same_batch():
    loader = raycorpus.Loader(STORED / "release", "train", batch_size=2, seed=7)
    loader.load_state_dict(json.loads((STORED / "loader-state.json").read_text()))
    expected = json.loads((STORED / "next-batch.json").read_text())
    assert next(iter(loader))["input_ids"].tolist() == expected


def test_the_manifest_and_deny_list_still_govern_a_build(shared_ray, tmp_path):
    folder = Path(shutil.copytree(STORED, tmp_path / "project"))
    forgotten = json.loads((folder / "data/notes.jsonl").read_text("utf-8").splitlines()[2])["text"]
    returned = json.dumps({"id": "returned", "text": forgotten + "完"})
    overrides = ["split.inherit=./release", "tokenizer.release=./release"]
    built = raycorpus.build(folder / "corpus.yaml", overrides=overrides)
    assert (folder / "mini.manifest.json").read_bytes() == (
        STORED / "mini.manifest.json"
    ).read_bytes()
    assert raycorpus.Release(folder / "release").diff(built)["by_change"]["split"] == 0

    (folder / "mini.manifest.json").unlink()
    with open(folder / "data/crawl.jsonl", "a") as file:
        file.write(returned + "\n")
    ledger = by_id(raycorpus.build(folder / "corpus.yaml", overrides=overrides))
    denied = {id for id, row in ledger.items() if "denied" in [r["rule"] for r in row["reasons"]]}
    assert denied == {"notes:zh-03", "rewrites:tides", "crawl:balcony", "crawl:returned"}
