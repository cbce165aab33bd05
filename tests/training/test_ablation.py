import json
import math
import random
from pathlib import Path

import pytest

from raycorpus import UserError
from raycorpus.training.ablation.compare import ablate
from raycorpus.training.ablation.heldout import HeldOut, hold_out
from raycorpus.training.ablation.recipe import Recipe
from tests.support import Corpus, chinese, documents

RECIPE = Recipe(tokens=6000, seeds=2, length=32, width=32, layers=1, validation_bytes=2000)
HALVES = {"train": 500, "validation": 500, "test": 0}


def prose(seed):
    """Text of a few words, which a tiny model can learn."""
    words = [chinese(word, 2) for word in range(12)]
    return "".join(random.Random(seed).choices(words, k=40))


@pytest.fixture(scope="module")
def releases(shared_ray, tmp_path_factory):
    clean, junk = (Corpus(tmp_path_factory.mktemp(name)) for name in ("clean", "junk"))
    clean.add("text", [{"id": i, "text": prose(i)} for i in range(60)])
    clean = clean.build(split=HALVES)
    held = clean.sql("SELECT text FROM texts WHERE filename LIKE '%/validation/%' ORDER BY id")
    copied, quoted = held[0]["text"], held[1]["text"]
    junk.add("text", [{"text": copied}, {"text": f"他说：{quoted}"}, *documents(12, length=100)])
    return clean, junk.build(split={"train": 1000, "validation": 0, "test": 0}), copied, quoted


def test_text_that_any_release_trains_on_is_not_scored(releases):
    clean, junk, copied, quoted = releases
    everything = RECIPE.model_copy(update={"validation_bytes": 10**6})
    both = hold_out(clean, [clean, junk], everything)
    assert copied not in both.texts and quoted not in both.texts
    assert both.in_train == 1 and both.seen >= 1 and len(both.texts) > 10
    with pytest.raises(UserError, match="it is empty"):
        hold_out(junk, [clean, junk], RECIPE)


def test_junk_scores_worse_and_an_interrupted_run_resumes_exactly(releases, tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("matplotlib")
    whole = ablate(releases[:2], str(tmp_path / "whole"), RECIPE)
    clean, junk = whole["results"]
    assert max(clean["seeds"]) < min(junk["seeds"]) and clean["deviation"] > 0
    assert Path(whole["plot"]).read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "whole/ablation.json").read_text()) == whole

    def interrupt(line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ablate(releases[:2], str(tmp_path / "cut"), RECIPE, progress=interrupt)
    assert len(list((tmp_path / "cut/checkpoints").iterdir())) == 1
    assert ablate(releases[:2], str(tmp_path / "cut"), RECIPE)["results"] == whole["results"]


def test_the_model_is_causal_and_its_probabilities_add_up():
    torch = pytest.importorskip("torch")
    from raycorpus.training.ablation.model import build_model, losses

    model, vocabulary = build_model(RECIPE, 1100), torch.arange(1100)
    inputs = torch.stack([torch.full_like(vocabulary, 5), vocabulary], 1)
    with torch.no_grad():
        found = losses(model, inputs, torch.stack([vocabulary, vocabulary], 1))
    assert float(torch.exp(-found[:, 0]).sum()) == pytest.approx(1, abs=1e-4)


def test_bits_per_byte_counts_each_token_of_the_text_once(releases, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from raycorpus.text.tokens import load_tokenizer
    from raycorpus.training.ablation import train
    from tests.support import tiny_tokenizer

    def one_bit_each(model, inputs, labels):
        return torch.full(labels.shape, math.log(2), requires_grad=True)

    monkeypatch.setattr(train, "losses", one_bit_each)
    texts = [prose(100), "Plain ASCII."]
    point = next(train.train(releases[0], 0, RECIPE, HeldOut(texts, 0, 0), str(tmp_path)))
    tokens = sum(map(len, load_tokenizer(tiny_tokenizer()).encode_batch(texts)))
    assert point["bits_per_byte"] == pytest.approx(tokens / len("".join(texts).encode()))
