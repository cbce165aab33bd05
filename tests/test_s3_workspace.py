"""Whatever can be asked of a workspace on disk can be asked of one on S3."""

import pyarrow.parquet as pq

from raycorpus import files
from raycorpus.config.load import load_config
from raycorpus.forecast import forecast
from raycorpus.review.sample import sample
from raycorpus.takedown.forget import forget
from raycorpus.takedown.gc import find_garbage
from raycorpus.training.export import export
from tests.support import chinese, documents


def test_a_takedown_from_start_to_end(corpus, s3):
    path = corpus.add("a", [*documents(12), {"id": "twin", "text": chinese("d1")}])
    files.write(f"{s3}/data/part.jsonl", path.read_bytes())
    corpus.sources["a"]["path"] = f"{s3}/data"
    corpus.settings |= {name: f"{s3}/{name}" for name in ("workspace", "manifest", "deny")}
    first = corpus.build()
    assert forecast(corpus.config())["release"] == first.path
    assert first.explain("a:twin")["duplicate_of"] == "a:d1"
    assert chinese("d1") in str(sample(first, 20))

    [span] = forget(corpus.config(), id="a:d1")["releases"][0]["tokens"]
    assert first.trace(span["shard"], span["start"], source=True)["id"] == "a:d1"
    assert forecast(corpus.config())["why"] == ["deny: the list had 0 entries and has 3"]
    second = corpus.build(split={"inherit": "v1"})
    changes = first.diff(second, records=f"{s3}/changed.parquet", html=f"{s3}/diff.html")
    assert "deny" in changes["causes"]
    with files.open_file(f"{s3}/changed.parquet") as stream:
        assert {"a:d1", "a:twin"} <= set(pq.read_table(stream)["id"].to_pylist())

    garbage = find_garbage(load_config(corpus.config()))
    assert (garbage.releases, garbage.raw_files) == ([first.path], [f"{s3}/data/part.jsonl"])
    garbage.remove()
    assert garbage.denied and not any(map(files.exists, garbage.denied))
    assert second.verify() == []
    export(second, f"{s3}/exported", "nanotron")
    assert files.names_in(f"{s3}/exported")
