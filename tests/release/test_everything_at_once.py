"""Explaining a release that uses the optional features, on S3."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raycorpus import files
from raycorpus.review.sample import sample
from tests.support import chinese, documents

QUESTION = chinese("question", 60)
# Users name carried columns, and our queries use these names too.
AWKWARD = dict.fromkeys(("kind", "side", "bound", "pieces", "starts", "why", "name", "r"), "mine")
CARRIED = ["filename", "score", "safe", *AWKWARD]


@pytest.fixture
def releases(corpus, s3):
    """From one to the other: a new benchmark, an edited word list and shorter segments."""
    pages = [
        page | {"filename": "a.html", "score": 0.5, "safe": True} | AWKWARD for page in documents(8)
    ]
    pages[0]["text"] += QUESTION
    pages[1]["text"] += "赌博。" * 9
    pages[2]["score"] = 0.1
    table = pa.Table.from_pylist(pages).append_column("seen", pa.array([0] * 8, pa.date32()))
    pq.write_table(table, corpus.add("web", b"", "part.parquet", fields={"carry": CARRIED}))
    book = [{"id": "b", "text": "\n\n".join(chinese(page) for page in range(6))}]
    corpus.add("books", book, segment={"max_chars": 1000})
    corpus.add("rewrites", [{"id": "r", "text": chinese("r"), "parent_ids": ["web:d0"]}])
    (corpus.folder / "quiz.jsonl").write_text(json.dumps({"question": QUESTION}))
    limits = {"limits_by_language": {"zh": {"score": {"min": 0.2}}}}
    corpus.settings["filters"] |= {"word_lists": {"spam": "spam.txt"}, **limits}
    corpus.settings["workspace"] = f"{s3}/work"
    (corpus.folder / "spam.txt").write_text("彩票站\n", "utf-8")
    old = corpus.build()
    (corpus.folder / "spam.txt").write_text("赌博\n", "utf-8")
    corpus.sources["books"]["segment"] = {"max_chars": 700}
    quiz = {"name": "quiz", "path": "quiz.jsonl", "fields": ["question"]}
    return old, corpus.build(decontaminate=[quiz])


def test_each_feature_is_explained_and_blamed(releases, s3):
    old, new = releases
    found = old.diff(new, records=f"{s3}/changes.parquet", html=f"{s3}/diff.html")
    assert found["causes"] == ["clean", "filters", "decontaminate"]
    rows = pq.read_table(pa.BufferReader(files.read(f"{s3}/changes.parquet"))).to_pylist()
    assert {row["cause"] for row in rows if row["source"] == "books"} == {"clean"}
    assert {row["id"]: (row["cause"], row["via"]) for row in rows if row["source"] != "books"} == {
        "web:d0": ("decontaminate", None),
        "rewrites:r": ("decontaminate", "web:d0"),
        "web:d1": ("filters", None),
    }

    measurements = new.explain("web:d2")["measurements"]
    assert (measurements["score"]["limit"], measurements["score"]["passes"]) == (
        {"min": 0.2},
        False,
    )
    assert measurements["filename"]["value"] == "a.html"
    assert measurements["why"]["value"] == "mine"
    strata = sample(new, near="score")["strata"]
    assert [(s["stratum"], s["population"]) for s in strata] == [
        ("at least 0.2", 7),
        ("below 0.2", 1),
    ]
    book = new.explain("books:b")
    assert [relative["relation"] for relative in book["relatives"]] == ["segment of"] * 3

    [place] = new.explain("web:d3")["positions"]
    original = new.trace(place["shard"], place["start"], source=True)["original"]
    assert (original["line"], original["text"]) == (4, chinese("d3"))
    json.dumps(original)

    report = files.read(new.url("report.html")).decode()
    assert all(part in report for part in ("<td>quiz</td>", "At least 0.2</b> for zh", "web:d1"))
