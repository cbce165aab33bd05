"""A wrong path or a damaged file gets a message, whichever question is asked."""

import re
import shutil
from pathlib import Path

import pytest

from raycorpus import Loader, Release, UserError
from raycorpus.review.classifier import train_classifier
from raycorpus.review.sample import sample, save
from raycorpus.training.export import export
from raycorpus.training.trace import trace_step

STORED = Path(__file__).parents[1] / "format_1/release"
SHARD = "tokens/train/notes/00000.bin"


@pytest.fixture
def release(tmp_path):
    return Release(shutil.copytree(STORED, tmp_path / "it's [a] 项目*/work/releases/Final"))


@pytest.mark.parametrize(
    "typed",
    [
        *("work/releases/final", "work/release/Final", "work", "Final", "corpus.yaml"),
        *("work/releases/Final/release.json", f"work/releases/Final/{SHARD}"),
    ],
)
def test_a_wrong_path_names_the_release_that_was_meant(release, typed):
    project = Path(release.path).parents[2]
    shutil.copytree(STORED, project / "work/releases/v1")
    meant = re.escape(release.path) if "inal" in typed else ".*/work/releases/"
    with pytest.raises(UserError, match=f"Did you mean {meant}"):
        Release(project / typed)


def test_nothing_is_written_into_a_release(release, tmp_path):
    (tmp_path / "latest").symlink_to(release.path)
    for out in (release.url("release.json"), str(tmp_path / "latest/text/new")):
        for write in (
            lambda out: save(sample(release, 1), out),
            lambda out: train_classifier(release, ["notes"], ["crawl"], out),
            lambda out: export(Release(STORED), out, "jsonl"),
            lambda out: Release(STORED).diff(STORED, html=out),
        ):
            with pytest.raises(UserError, match="inside the release"):
                write(out)
    assert release.verify() == []


@pytest.mark.parametrize(
    "name",
    ["ledger/notes-00000.parquet", "text/train/notes-00000.parquet", SHARD, "tokenizer.json"],
)
@pytest.mark.parametrize("damage", ["remove", "truncate", "overwrite"])
def test_a_damaged_file_is_reported(release, name, damage):
    file = Path(release.url(name))
    data = file.read_bytes()
    file.unlink()
    if damage == "truncate" or (damage == "overwrite" and name == SHARD):  # any bytes are tokens
        file.write_bytes(data[:50])
    elif damage == "overwrite":
        file.write_bytes(data[:4] + b"\xff" * 200 + data[204:])
    for ask in (
        lambda: release.trace(SHARD, 1),
        lambda: trace_step(Loader(release, batch_size=1000), 0),
    ):
        with pytest.raises(UserError, match="raycorpus verify"):
            ask()
    assert name in release.verify()[0]
