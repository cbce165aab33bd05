import os

import pytest

from raycorpus import files
from raycorpus.config.load import load_config
from raycorpus.errors import UserError
from raycorpus.sources.listing import list_files, stamp_of
from raycorpus.stages.pin import pin
from tests.support import Corpus, documents


def pinned_paths(folder, names, **source):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("{}")
    sources = [{"name": "s", "path": str(folder)} | source]
    places = {"workspace": f"{folder}/work", "manifest": f"{folder}/t.manifest.json"}
    config = load_config({"name": "t", "sources": sources} | places)
    pin(config)
    return [file.path for file in pin(config).inputs[0]]  # with its own files now in the folder


@pytest.mark.parametrize(
    ("names", "source", "expected"),
    [
        (["a/b.jsonl.gz", "README.md", "state.json", ".c.csv", "d.png"], {}, ["a/b.jsonl.gz"]),
        (["README.md", "第一章.txt"], {}, ["README.md", "第一章.txt"]),
        (["wiki_00", "_SUCCESS"], {"format": "jsonl"}, ["wiki_00"]),
        (["c.csv", "a.csv", "b.csv"], {"slice": {"files": 2}}, ["a.csv", "b.csv"]),
    ],
)
def test_a_folder_gives_its_data_files(tmp_path, names, source, expected):
    assert pinned_paths(tmp_path, names, **source) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.csv", ["a.csv"]),
        ("**.csv", ["a.csv"]),
        ("x*/*.csv", ["x1/b.csv"]),
        ("x?/**/[cd].csv", ["x1/deep/c.csv"]),
        ("**/*.csv", ["a.csv", "x1/b.csv", "x1/deep/c.csv", "y/d.csv"]),
    ],
)
def test_a_glob_matches_as_in_a_shell_and_follows_no_loop(tmp_path, pattern, expected):
    (tmp_path / "y").mkdir()
    (tmp_path / "y/loop").symlink_to(tmp_path)
    names = ["a.csv", "x1/b.csv", "x1/deep/c.csv", "x1/.old/c.csv", "y/d.csv"]
    assert pinned_paths(tmp_path, names, path=f"{tmp_path}/{pattern}") == expected


def test_a_remote_root_is_no_pattern_and_a_folder_object_is_no_file(s3):
    for name in ("data[2]/a.csv", "data[2]/more/b.csv", "data2/c.csv"):
        files.write(f"{s3}/{name}", b"text")
    for name in ("data[2]/", "data[2]/more/"):  # as a web console makes them
        files.filesystem(s3).call_s3("put_object", Bucket=s3.removeprefix("s3://"), Key=name)
    root = f"{s3}/data[2]"
    assert [file.path for file in list_files(root, root, True)] == ["a.csv", "more/b.csv"]
    assert [file.path for file in list_files(f"{root}/*", root, True)] == ["a.csv"]
    assert [file.path for file in list_files(f"{root}/*/*.csv", root, True)] == ["more/b.csv"]
    [file] = list_files(f"{root}/*.csv", root, False)
    assert file.stamp == stamp_of(f"{root}/a.csv")


def test_files_that_are_not_read_are_named(tmp_path, caplog):
    pinned_paths(tmp_path, ["a.txt", "b.pdf", "c.PDF", "d.zip", "LICENSE"])
    assert "not read ('.pdf': 2, '.zip': 1)" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"path": "data/s/*.csv"}, "matches no file"),
        ({"path": "tokenizer.zip"}, "no extension that names a format"),
        ({"format": "parqet"}, "did you mean 'parquet'"),
        ({"encoding": "gbkk"}, "not an encoding"),
        ({"name": "../up"}, "cannot name a folder"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, source, message):
    corpus = Corpus(tmp_path)
    corpus.add("s", documents(1), **source)
    (tmp_path / "tokenizer.zip").write_bytes(b"PK")
    with pytest.raises(UserError, match=message):
        pin(load_config(corpus.config()))


def test_a_change_after_pinning_is_refused_by_name(tmp_path):
    corpus = Corpus(tmp_path)
    target = corpus.add("elsewhere", b'{"text": "one"}')
    corpus.add("s", documents(1)).with_name("link.jsonl").symlink_to(target)
    del corpus.sources["elsewhere"]
    pin(load_config(corpus.config()))
    with pytest.raises(UserError, match="its slice is changed"):
        pin(load_config(corpus.config(), ["sources.s.slice.share=0.5"]))
    before = target.stat()
    target.write_bytes(b'{"text": "two"}')
    os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(UserError, match=r"link\.jsonl is changed"):
        pin(load_config(corpus.config()))
