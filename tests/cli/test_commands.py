import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import raycorpus
from raycorpus.cli.output import say_table
from raycorpus.cli.progress import show_progress
from tests.support import by_id, data_files, run_cli


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / "演示 one"
    assert run_cli("init", folder).returncode == 0
    built = run_cli("build", folder / "corpus.yaml", "--json", "--workers", 1)
    assert built.returncode == 0, built.stderr
    return folder, json.loads(built.stdout)


def test_the_demo_shows_each_kind_of_decision(demo):
    folder, result = demo
    assert result["release"] == str(folder / "work/releases/v1")
    assert result["warnings"] == []
    ledger = by_id(raycorpus.Release(result["release"]))
    assert {row["split"] for row in ledger.values() if row["status"] == "kept"} == {
        "train",
        "validation",
        "test",
    }
    assert {row["status"] for row in ledger.values() if row["source"] != "crawl"} == {"kept"}
    assert {id for id, row in ledger.items() if row["status"] == "rejected"} == {
        "crawl:menu",
        "crawl:spam",
        "crawl:japanese",
    }
    assert [row["locator"] for row in ledger.values() if row["status"] == "quarantined"] == [
        "crawl.jsonl:6"
    ]
    assert [ledger[f"crawl:{id}"]["duplicate_of"] for id in ("copy", "near-copy")] == [
        "notes:zh-01",
        "notes:zh-02",
    ]
    assert (
        len({ledger[id]["group_id"] for id in ("notes:zh-01", "crawl:copy", "rewrites:tofu")}) == 1
    )


def test_the_mini_config_gives_the_same_bytes_on_two_workers_in_another_folder(
    demo, shared_ray, tmp_path
):
    config = Path(__file__).parents[2] / "configs/mini.yaml"
    release = raycorpus.build(config, overrides=[f"workspace={tmp_path}"], workers=2)
    assert data_files(release) == data_files(raycorpus.Release(demo[1]["release"]))


def test_an_unchanged_build_never_imports_ray(demo):
    script = (
        "import sys, raycorpus; print(raycorpus.build(sys.argv[1]).is_new, 'ray' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, demo[0] / "corpus.yaml"])
    assert printed.split() == [b"False", b"False"]
    assert "Nothing changed" in run_cli("build", demo[0] / "corpus.yaml").stdout


def test_a_dry_run_says_what_and_why(demo):
    printed = run_cli(
        "build", demo[0] / "corpus.yaml", "--dry-run", "--set", "dedup.threshold=0.9"
    ).stdout
    assert "dedup.threshold: 0.8 -> 0.9" in printed
    assert [path.name for path in (demo[0] / "work/releases").iterdir()] == ["v1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init .", "already exists"),
        ("build missing.yaml", "no config file"),
        ("build corpus.yaml --set sources.notes.path=nothing/*.jsonl", "matches no file"),
        ("build corpus.yaml --set filters.limits.char.min=5", "did you mean 'chars'"),
        ("build .", "did you mean 'corpus.yaml'"),
        ("build corpus.yaml --set tokenizer.release=v9", "releases/v1?"),
        ("trace work/releases/v1 --step 0 --state no.json", "no.json: No such file"),
        ("build corpus.yaml --release ../v1", "cannot name a folder"),
        ("verify work/releases/v2", "releases/v1?"),
        ("trace work/releases/v1 --shard tokens/train/notes/0.bin --token 0", "00000.bin"),
        (
            "trace work/releases/v1 --shard tokens/train/notes/00000.bin --token -1",
            "has tokens 0 to",
        ),
    ],
)
def test_a_mistake_gets_its_cause_and_no_traceback(demo, arguments, message):
    result = run_cli(*arguments.split(), cwd=demo[0])
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_closed_pipe_ends_a_command_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-E", "-m", "raycorpus", "init", tmp_path]  # -E: buffered as usual
    with open(writer, "wb") as pipe:
        assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE).stderr == b""


def test_help_cuts_no_summary_short():
    printed = run_cli("--help").stdout.partition("Commands:")[2]
    assert "..." not in printed
    assert printed.index("  build") < printed.index("  trace") < printed.index("  export")


def test_only_a_machine_with_no_kernels_is_told_of_the_wait(demo, capsys, monkeypatch, tmp_path):
    def notes():
        with show_progress() as update:
            update("read", 0, 2)
            update("read", 1, 2)
        return capsys.readouterr().err.count("compiles")

    assert notes() == 0
    monkeypatch.setattr("raycorpus.kernels.user_cache_path", lambda _: tmp_path)
    assert notes() == 1


def test_tables_line_up_in_chinese_and_control_codes_stay_text(capsys):
    say_table(["名称", "n"], [("中文", 1), ("abc", 1000), ("\x1b", None)])
    assert capsys.readouterr().out.splitlines() == [
        "名称        n",
        "中文        1",
        "abc     1,000",
        "\\u001b      -",
    ]
