import os

import pytest

from raycorpus.config.load import load_config
from raycorpus.errors import UserError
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
