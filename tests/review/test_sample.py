import json
import shutil

import pytest

import raycorpus
from raycorpus.errors import UserError
from raycorpus.review.sample import Among, sample
from raycorpus.review.texts import CACHE_GONE, DENIED
from raycorpus.takedown.forget import forget
from tests.support import run_cli


def test_a_uniform_sample_is_seeded_and_has_every_records_text(reviewed):
    _, release, texts = reviewed
    drawn = sample(release, 10, seed=1)
    assert (drawn["kind"], len(drawn["ids"])) == ("uniform", 10)
    assert drawn["ids"] == sample(release, 10, seed=1)["ids"] != sample(release, 10, seed=2)["ids"]
    assert {r["id"]: r["text"] for r in sample(release, 1000)["records"]} == texts


def test_strata(reviewed):
    drawn = sample(reviewed[1], 3, by=["source", "status", "language"])
    assert [(s["stratum"], len(s["ids"]), s["population"]) for s in drawn["strata"]] == [
        (f"{source} / {status} / zh", 3, population)
        for source in ("ads", "good")
        for status, population in (("kept", 100), ("rejected", 20))
    ]
    assert sample(reviewed[1], among=Among(statuses=["kept"], reasons=["units"]))["ids"] == []
    by_length = sample(reviewed[1], 1, by=["length"])["strata"]
    short = sum(len(text) < 100 for text in reviewed[2].values())
    assert [s["population"] for s in by_length] == [short, 240 - short]
    drawn = sample(reviewed[1], 3, by=["reason"], among=Among(sources=["ads"]))
    assert drawn["kind"] == "by_reason"
    assert [(s["stratum"], s["population"]) for s in drawn["strata"]] == [("units", 20)]


@pytest.mark.parametrize(("near", "limit"), [("units", 60), ("units=100", 100)])
def test_either_side_of_a_limit(reviewed, near, limit):
    drawn = sample(reviewed[1], 2, near=near, among=Among(sources=["good"]))
    assert drawn["kind"] == "boundary"
    assert [(r["stratum"], r["value"] - limit) for r in drawn["records"]] == [
        (f"at least {limit}", 0),
        (f"at least {limit}", 1),
        (f"below {limit}", -1),
        (f"below {limit}", -2),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["sorce"]}, "there are: source, language"),
        ({"among": Among(languages=["zh-cn"])}, "there are: zh"),
        ({"near": "chars"}, "no limit on chars"),
        ({"near": "chars=many"}, "not a number"),
        ({"among": Among(reasons=["unit"])}, "there are: units"),
    ],
)
def test_mistakes_are_named(reviewed, options, message):
    with pytest.raises(UserError, match=message):
        sample(reviewed[1], **options)


def test_denied_text_is_withheld_and_a_lost_cache_is_named(reviewed, tmp_path):
    corpus, release, texts = reviewed
    shutil.copytree(corpus.folder, tmp_path / "moved")
    moved = raycorpus.Release(tmp_path / "moved/work/releases/v1")
    for name in ("good:0", "good:100"):
        forget(tmp_path / "moved/corpus.yaml", id=name)
    withheld = {r["id"]: r["no_text"] for r in sample(moved, 1000)["records"] if not r["text"]}
    assert withheld == {"good:0": DENIED, "good:100": DENIED}

    with pytest.raises(UserError, match="has no folder `cache`"):
        sample(release, workspace=str(tmp_path))
    (tmp_path / "cache").mkdir()
    for record in sample(release, 3, by=["status"], workspace=str(tmp_path))["records"]:
        expected = (texts[record["id"]], None) if record["status"] == "kept" else (None, CACHE_GONE)
        assert (record["text"], record["no_text"]) == expected


def test_the_command_shows_text_and_saves_only_ids(reviewed, tmp_path):
    _, release, texts = reviewed
    result = run_cli("sample", release, "-n", 2, "--by", "source,status", cwd=tmp_path)
    [file] = tmp_path.glob("sample-stratified-*.json")
    saved = json.loads(file.read_bytes())
    assert (saved["kind"], len(saved["ids"])) == ("stratified", 8)
    for name in saved["ids"]:
        assert texts[name] in result.stdout
        assert texts[name] not in file.read_text("utf-8")
