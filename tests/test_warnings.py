"""What a build cannot use, it refuses or says."""

import json

import pytest

import raycorpus
from raycorpus import UserError
from raycorpus.config.load import load_config
from tests.support import EOS, by_id, chinese, documents

ONLY_TRAIN = {"train": 1000, "validation": 0, "test": 0}


def test_quarantined_files_and_limits_without_numbers_are_named(corpus):
    corpus.add("a", documents(60), file="good.jsonl")
    corpus.add("a", [*documents(51, "t", 20), *[b"{torn"] * 47, {}, {}], file="torn.jsonl")
    corpus.add("a", [*documents(9, "o", 20), b"{torn"], file="one.jsonl")
    for name, text in {"1.txt": "", "2.txt": "", "3.txt": chinese("page")}.items():
        corpus.add("pages", text.encode(), file=name)
    scores = [0.9, "0.7", "０.８", "high", "high", None]
    scored = [r | {"score": s} for r, s in zip(documents(6, "s"), scores, strict=True)]
    corpus.add("scored", scored, fields={"carry": ["score"]})
    corpus.add("whole", [r | {"score": 1} for r in documents(3, "w")], fields={"carry": ["score"]})
    corpus.sources["whole"]["limits_by_language"] = {"zh": {"own": {"min": 0}}}
    corpus.sources["pages"]["limits_by_language"] = {"en": {"own": {"min": 0}}}
    (corpus.folder / "own.py").write_text("def f(batch):\n    return [float('nan')] * len(batch)")
    filters = {"preset": "none", "signals": {"own": "own:f"}, "limits": {"score": {"min": 0.5}}}
    warnings = corpus.build(filters=filters, split=ONLY_TRAIN).info["warnings"]
    expected = [
        "'a': quarantined 49 of 100 records in torn.jsonl (49%), mostly bad_json. ",
        "'pages': quarantined 2 of 3 files, such as 1.txt (67%), mostly empty. ",
        "'scored': 3 of 6 kept records passed the limit on 'score'",
        "'whole': 3 of 3 kept records passed the limit on 'own'",
    ]
    assert len(warnings) == len(expected), warnings
    for warning, part in zip(warnings, expected, strict=True):
        assert part in warning


def use_tokenizer(corpus, kind, characters):
    pieces = ["<unk>", EOS, *sorted(set(characters))]
    vocab = {piece: id for id, piece in enumerate(pieces)}
    bpe = {"type": "BPE", "vocab": vocab, "merges": []}
    model = {
        "unigram": {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]},
        "fused": bpe | {"unk_token": "<unk>", "fuse_unk": True},
        "dropping": bpe,
    }[kind]
    (corpus.folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "model": model}))


@pytest.mark.parametrize("kind", ["unigram", "fused", "dropping"])
def test_a_tokenizer_that_loses_text_is_refused(corpus, kind):
    corpus.add("latin", [{"text": "abc " * 50}])
    corpus.add("mixed", [{"text": "abc" * 18 + "汉" * 46}])
    use_tokenizer(corpus, kind, "abc ")
    with pytest.raises(UserError, match=r"token, 46.0% of the text of source 'mixed';.*byte-level"):
        corpus.build()


def test_a_small_loss_is_a_warning_and_a_literal_unknown_token_is_none(corpus):
    corpus.add("literal", [{"text": "ab <unk> " * 20_000}])
    corpus.add("rare", [{"text": "abc" * 33 + "汉"}])
    use_tokenizer(corpus, "unigram", "abc ")
    [warning] = corpus.build(split=ONLY_TRAIN).info["warnings"]
    assert "1.0% of the text of source 'rare'" in warning


def test_a_source_without_weight_adds_no_budget_and_a_tiny_weight_is_reported(corpus):
    for name, count in {"read": 2, "tiny": 2, "unread": 20}.items():
        corpus.add(name, documents(count, name))
    mixture = {"weights": {"read": 1, "tiny": 1e-6, "unread": 0}}
    release = corpus.build(mixture=mixture, packing={"length": 64}, split=ONLY_TRAIN)
    sizes = {row["source"]: row["sequences"] for row in release.info["packing"]["by_source"]}
    budget = sizes["read"] + sizes["tiny"]
    assert release.info["mixture"]["sequences"] == budget
    assert len(raycorpus.Loader(release, batch_size=1)) == budget
    [warning] = release.info["warnings"]
    assert "'tiny' has 0.0001% of the mixture, which rounds to none" in warning


def test_a_sources_null_languages_allow_any_and_absent_ones_are_inherited(corpus):
    corpus.add("free", documents(1, "f"), languages=None)
    corpus.add("held", documents(1, "h"))
    first = corpus.build(filters={"preset": "none", "languages": ["en"]})
    statuses = {id: row["status"] for id, row in by_id(first).items()}
    assert statuses == {"free:f0": "kept", "held:h0": "rejected"}

    stored = corpus.folder / "stored.yaml"
    stored.write_text(json.dumps(first.info["config"]))
    assert not raycorpus.build(load_config(stored), overrides=["name=test"]).is_new
    assert by_id(raycorpus.build(stored, overrides=["sources.held.languages=null"]))["held:h0"][
        "tokens"
    ]
