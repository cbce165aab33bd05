"""Follows the steps in docs/takedowns.md, then searches every file of the project for the text."""

import shutil
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from raycorpus.config.load import load_config
from raycorpus.takedown.forget import forget
from raycorpus.takedown.gc import find_garbage
from raycorpus.text.tokens import encode, load_tokenizer
from tests.support import chinese, documents, tiny_tokenizer

SECRET = chinese("secret", 600)


def contents(path):
    """A file's bytes, and those of each Parquet or Arrow table in it, uncompressed."""
    yield (data := path.read_bytes())
    tables, stream = [], pa.BufferReader(data)
    with suppress(pa.ArrowException, OSError):
        tables.append(pq.read_table(pa.BufferReader(data)))
    with suppress(pa.ArrowException, OSError):
        while True:
            tables.append(pa.ipc.open_stream(stream).read_all())
    yield from (batch.serialize().to_pybytes() for table in tables for batch in table.to_batches())


def holders(folder):
    ids, _ = encode(load_tokenizer(tiny_tokenizer()), [SECRET], 0, "uint16")
    traces = [SECRET[at : at + 10].encode() for at in (0, 400)] + [np.array(ids)[30:60].tobytes()]
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and any(t in data for data in contents(path) for t in traces)
    }


def test_nothing_holds_an_erased_text_and_gc_names_all_that_did(corpus):
    def collect():
        garbage = find_garbage(load_config(corpus.config()))
        garbage.remove()
        named = [*garbage.releases, *garbage.raw_files]
        left = holders(corpus.folder)
        assert all(str(corpus.folder / path).startswith(tuple(named)) for path in left), left
        return garbage

    own = {"a": documents(5), "b": documents(5, "e")}
    own["a"][0]["title"] = "标题"
    secret = {"id": "secret", "text": SECRET, "title": SECRET[:20]}
    corpus.add("a", [secret, *own["a"]], segment={"max_chars": 400}, fields={"carry": ["title"]})
    corpus.add("b", [{"text": SECRET + "完"}, *own["b"]], repeated_passages={})
    corpus.build()
    corpus.build(filters={"preset": "none", "limits": {"chars": {"max": 350}}})
    assert {path.split("/")[1] for path in holders(corpus.folder)} >= {"cache", "releases"}

    forget(corpus.config(), id="a:secret")
    corpus.build()
    garbage = collect()
    assert (len(garbage.releases), len(garbage.raw_files)) == (2, 2)
    for name, records in own.items():
        corpus.add(name, records)
    corpus.build()
    for release in collect().releases:
        shutil.rmtree(release)
    assert not collect().raw_files
    assert holders(corpus.folder) == set()
