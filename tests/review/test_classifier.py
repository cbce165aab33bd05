import hashlib
import json

import fasttext
import pytest

from raycorpus.errors import UserError
from raycorpus.review import classifier
from raycorpus.review.classifier import train_classifier
from raycorpus.text.linear import LinearModel
from tests.review.conftest import FORMAL, SELLING, styled
from tests.support import by_id, run_cli


@pytest.fixture
def trained_on(monkeypatch):
    seen, fit = [], classifier._fit
    monkeypatch.setattr(classifier, "_fit", lambda t, *rest: seen.extend(t) or fit(t, *rest))
    return seen


def test_it_learns_from_train_alone_and_reports_each_source(reviewed, tmp_path, trained_on):
    _, release, texts = reviewed
    report = train_classifier(release, ["good"], ["ads"], tmp_path / "a.json")
    assert report["auc"] > 0.95
    assert report["sources"]["good"]["p10"] > report["sources"]["ads"]["p90"]
    splits = {texts[name]: row["split"] for name, row in by_id(release).items()}
    assert {splits[text] for text in trained_on} == {"train"}
    assert len(trained_on) == report["positive"]["trained_on"] + report["negative"]["trained_on"]
    options = ("--positive", "good", "--negative", "ads", "--out", tmp_path / "b.json")
    assert "Held-out AUC" in run_cli("classifier", release, *options).stdout
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_file_brings_in_no_held_out_text_and_its_groups_stay_whole(
    reviewed, tmp_path, trained_on
):
    _, release, texts = reviewed
    rows = by_id(release).items()
    held_out = [name for name, row in rows if row["split"] != "train" and row["status"] == "kept"]
    own = [{"text": styled(f"f{i}", FORMAL, 60), "group_id": f"g{i // 4}"} for i in range(40)]
    leaks = [
        {"text": texts[held_out[0]]},
        {"text": f"转载：{texts[held_out[1]][3:]}"},
        {"text": styled("rewrite", FORMAL, 60), "parent_ids": [held_out[2]]},
        {"text": styled("again", FORMAL, 60), "Parent IDs": held_out[3].partition(":")[2]},
    ]
    (tmp_path / "good.jsonl").write_text("\n".join(map(json.dumps, own + leaks)))
    report = train_classifier(release, [str(tmp_path / "good.jsonl")], ["ads"], tmp_path / "m.json")
    assert report["left_out"] == {"in_validation_or_test": 4}
    assert not {leak["text"] for leak in leaks} & set(trained_on)
    per_group = [sum(r["text"] in trained_on for r in own[i : i + 4]) for i in range(0, 40, 4)]
    assert sorted(per_group) == [0] * 2 + [4] * 8


@pytest.mark.parametrize(
    ("positive", "negative", "message"),
    [("god", "ads", "did you mean 'good'"), ("good", "good", "too few")],
)
def test_mistakes_are_named(reviewed, tmp_path, positive, negative, message):
    with pytest.raises(UserError, match=message):
        train_classifier(reviewed[1], [positive], [negative], tmp_path / "m.json")


def test_a_build_scores_with_our_model_and_with_fasttext(reviewed, corpus):
    report = train_classifier(reviewed[1], ["good"], ["ads"], corpus.folder / "ours.json")
    lessons = corpus.folder / "lessons.txt"
    lessons.write_text(
        "__label__hq 研 究 careful study\n__label__lq 抢 购 buy now\n" * 200, "utf-8"
    )
    theirs = fasttext.train_supervised(str(lessons), thread=1, dim=10, lr=1.0, verbose=0)
    theirs.save_model(str(corpus.folder / "theirs.bin"))
    texts = {
        "good": styled("new", FORMAL, 80),
        "ad": styled("other", SELLING, 80),
        "en": "This is a careful\nstudy of the ways in which people read.",
        "empty": "……",
    }
    corpus.add("a", [{"id": name, "text": text} for name, text in texts.items()])
    models = {
        "ours": {"path": "ours.json", "languages": ["zh"]},
        "theirs": {"path": "theirs.bin", "label": "hq", "split_han": True},
    }
    filters = {"preset": "none", "classifiers": models, "limits": {"ours": {"min": 0.5}}}
    release = corpus.build(filters=filters)
    good, ad, english, empty = (by_id(release)[f"a:{name}"] for name in texts)
    assert [row["status"] for row in (good, ad, english)] == ["kept", "rejected", "kept"]
    assert (english["ours"], english["ours_model"], empty["theirs"]) == (None, None, None)
    checksum = hashlib.sha256((corpus.folder / "ours.json").read_bytes()).hexdigest()
    assert good["ours_model"] == report["sha256"] == checksum
    assert release.info["filter_files"]["classifiers.ours"] == checksum
    own_answer = dict(zip(*theirs.predict(texts["en"].replace("\n", " "), k=2), strict=True))
    assert english["theirs"] == pytest.approx(own_answer["__label__hq"], abs=1e-4)


def test_a_cut_off_model_is_refused(reviewed, tmp_path):
    train_classifier(reviewed[1], ["kept"], ["reason:units"], tmp_path / "m.json")
    with pytest.raises(ValueError, match="not a whole model"):
        LinearModel.from_bytes((tmp_path / "m.json").read_bytes()[:-100])
