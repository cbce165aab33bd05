from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from raycorpus import UserError
from raycorpus.config.load import load_config
from raycorpus.config.schema import json_schema

MINIMAL = "name: demo\nsources:\n  - {name: a, path: data/a.jsonl, revision: 1.10}\n"


@pytest.fixture
def load(tmp_path):
    def load(text=MINIMAL, *overrides):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "c.yaml", overrides)

    return load


def test_defaults_and_paths(load, tmp_path):
    config = load(MINIMAL + "filters:\n")
    assert config.sources[0].revision == "1.10"
    assert config.manifest_url == str(tmp_path / "demo.manifest.json")
    assert config.releases_url == str(tmp_path / "work/releases")
    assert (config.filters.languages, config.clean.pii) == (["zh", "en"], "mask")
    assert config.tokenizer.train.vocab_size == 32768
    assert load(MINIMAL, "filters.preset=none").filters.languages is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(MINIMAL.replace("\n", "\r\n\r\n").encode(encoding)) == load()


def test_overrides_reach_any_key(load):
    config = load(
        MINIMAL, "dedup.threshold=0.9", "sources.a.license=MIT", "sources.0.limits.chars={min: 5}"
    )
    assert (config.dedup.threshold, config.sources[0].license) == (0.9, "MIT")
    assert config.sources[0].limits["chars"].min == 5


def test_overriding_the_kind_of_tokenizer_replaces_the_other_kind(load):
    config = load(
        MINIMAL + "tokenizer: {train: {vocab_size: 300}, eos: E}\n", "tokenizer.release=v1"
    )
    assert (config.tokenizer.train, config.tokenizer.release, config.tokenizer.eos) == (
        None,
        "v1",
        "E",
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("dedup: {treshold: 0.7}", "dedup.treshold: unknown key; did you mean 'threshold'"),
        ("Filters: {}", "did you mean 'filters'"),
        ("name: again", "line 4: .*'name' is given twice"),
        ("split: {train: 800}", "add up to 1000"),
        ("tokenizer: {file: a, hub: b}", "file and hub are both given"),
        ("dedup: 0.8", "dedup: expected a mapping"),
        ("  - {name: ../b, path: b}", "cannot name a folder"),
        ("  - {name: b, path: b, licence: MIT}", "sources.b.licence: unknown key"),
        ("  - {path: b}", "sources.1.name: this key is required"),
        ("filters: {limits: {chars: 50}}", "such as {min: 50}"),
        ("tokenizer: gpt2", "such as {hub: "),
        ("split: {train: 0.9}", "thousandths; write 900"),
        ("resources: {reed: {}}", "resources.reed: "),
        ("  - {name: A, path: b}", "two sources are named"),
        ("\tworkspace: w", "line 4: not valid YAML"),
    ],
)
def test_mistakes_are_named(load, extra, message):
    with pytest.raises(UserError, match=message):
        load(MINIMAL + extra)


@pytest.mark.parametrize(
    "url", ["s3://key:hunter/2@bucket/w", "https://host.example/f?token=hunter"]
)
def test_credentials_in_a_url_are_refused_and_not_repeated(load, url):
    with pytest.raises(UserError, match="credentials") as error:
        load(MINIMAL + f"workspace: '{url}'")
    assert "hunter" not in str(error.value)


def test_scalars_keep_their_spelling_and_switches_work(load):
    source = load(
        MINIMAL
        + "  - {name: 007, path: b, revision: 2026-12-01, languages: [no], repeated_passages: true}"
    ).sources[1]
    assert (source.name, source.revision, source.languages) == ("007", "2026-12-01", ["no"])
    assert source.repeated_passages is not None


def test_the_schema_takes_the_shipped_configs_and_refuses_a_typo():
    validator = Draft202012Validator(json_schema())
    shipped = sorted((Path(__file__).parents[1] / "configs").glob("*.yaml"))
    assert [path.stem for path in shipped] == ["cluster", "laptop", "mini"]
    for path in shipped:
        load_config(path)
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid(yaml.safe_load(MINIMAL) | {"dedupe": {}})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("workspace：out", "Line 3 has a full-width colon"),
        ("dedup: {threshold：0.9}", "Line 3 has a full-width colon"),
        ("dedup:\n\u3000threshold: 0.9", "Line 4 has a full-width or no-break space"),
        ("workspace:\u00a0out", "Line 3 has a full-width or no-break space"),
        ("dedup:\n\tthreshold: 0.9", "Line 4 has a tab"),
    ],
)
def test_a_character_that_only_looks_like_yaml_is_named(tmp_path, line, cause):
    path = tmp_path / "corpus.yaml"
    path.write_text(f"name: a  # 注：名字\nsources: [{{name: a, path: a}}]\n{line}\n", "utf-8")
    with pytest.raises(UserError, match=cause):
        load_config(path)


def test_a_choice_may_have_capitals():
    given = {"name": "A", "sources": [{"name": "a", "path": "a"}], "clean": {"pii": "Keep"}}
    config = load_config(given, ["filters.preset=None"])
    assert (config.name, config.clean.pii, config.filters.preset) == ("A", "keep", "none")
    assert config.filters.languages is None
