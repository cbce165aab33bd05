import json
from pathlib import Path

import pyarrow as pa
import pytest

import raycorpus
from raycorpus.config.load import load_config
from raycorpus.stages.decide.limits import failures, rules_for
from raycorpus.text.clean import clean
from raycorpus.text.signals import measure_all
from raycorpus.text.texts import Texts
from tests.support import chinese
from tests.text.signals.cases import DROP, KEEP


def broken_rules(text, **filters):
    sources = [{"name": "s", "path": "s"}]
    config = load_config({"name": "test", "sources": sources, "filters": filters})
    columns = measure_all(Texts(clean(pa.array([text], pa.large_string()))[0]))
    return failures(columns, rules_for(config, config.sources[0]))["rule"].to_pylist()


@pytest.mark.parametrize("kind", KEEP)
def test_keeps(kind):
    assert broken_rules(KEEP[kind]) == []


@pytest.mark.parametrize("kind", DROP)
def test_drops(kind):
    assert broken_rules(DROP[kind])


@pytest.mark.parametrize("kind", [kind for kind in DROP if " read as " in kind])
def test_drops_mojibake_whatever_the_languages(kind):
    assert broken_rules(DROP[kind], languages=None)


def test_keeps_the_demo_and_generated_chinese():
    notes = Path(raycorpus.__file__).parent / "demo/data/notes.jsonl"
    texts = [json.loads(line)["text"] for line in notes.read_text("utf-8").splitlines()]
    texts += [chinese(length, length) for length in (12, 50, 300, 5000)]
    assert [text for text in texts if broken_rules(text)] == []


def test_no_preset_keeps_everything():
    assert [kind for kind, text in DROP.items() if broken_rules(text, preset="none")] == []
