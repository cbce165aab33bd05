import gzip
import json
from pathlib import Path

from raycorpus.config.sources import Source
from raycorpus.forecast import forecast
from raycorpus.stages.footprint import estimate_disk
from tests.support import documents


def size_of(folder):
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())


def test_the_estimate_for_short_records_is_near_what_a_build_writes(corpus):
    lines = (json.dumps(r, ensure_ascii=False) for r in documents(20_000, length=30))
    corpus.add("a", gzip.compress("\n".join(lines).encode(), 1), "part.jsonl.gz")
    estimate = forecast(corpus.config())["disk"]
    release = corpus.build()
    text = sum(row["bytes"] for row in release.info["counts"]["by_source"])
    assert text <= estimate["text"] < 1.4 * text
    assert 0.6 < estimate["peak"] / size_of(corpus.folder / "work") < 1.6


def test_a_release_on_s3_is_counted_twice_and_empty_files_not_at_all(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"text": "一些文字"}\n', "utf-8")
    source = Source(name="a", path=str(file))
    inputs = [(source, {str(file): file.stat().st_size})]
    local, remote = estimate_disk(inputs), estimate_disk(inputs, remote=True)
    assert local.peak == local.cache + local.release == remote.peak - local.release
    assert estimate_disk([(source, {str(file): 0}), (source, {})]).peak == 0
