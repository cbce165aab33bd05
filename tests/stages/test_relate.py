import hashlib
import random

import numpy as np
import pyarrow as pa
from hypothesis import given, strategies
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from raycorpus.stages.relate.edges import Kind, edges, span
from tests.support import by_id, chinese, documents
from tests.text import reference


def split_by_hash(group_id, salt="v1"):
    bucket = int.from_bytes(hashlib.sha256(f"{salt}\0{group_id}".encode()).digest()[:8]) % 1000
    return "train" if bucket < 900 else "validation" if bucket < 950 else "test"


def group_in(split, prefix="g"):
    return next(g for g in (f"{prefix}{i}" for i in range(999)) if split_by_hash(g) == split)


@given(strategies.lists(strategies.tuples(*[strategies.integers(0, 30)] * 2), max_size=40))
def test_union_find_equals_scipy(pairs):
    left, right = np.array(pairs, np.int64).reshape(-1, 2).T
    half = len(left) // 2
    parts = [
        edges(left[:half], right[:half], Kind.NEAR, 0.9),
        edges(left[half:], right[half:], Kind.DECLARED),
    ]
    forest = span(pa.concat_tables(parts))
    for found, count in ((forest.family, half), (forest.group, len(left))):
        graph = coo_matrix((np.ones(count), (left[:count], right[:count])), shape=(31, 31))
        labels = connected_components(graph, directed=False)[1]
        assert found.tolist() == [np.flatnonzero(labels == labels[n])[0] for n in forest.nodes]


def test_a_rejected_original_still_ties_its_copy_to_its_rewrite(corpus):
    text = chinese(1)
    corpus.add("a", [{"id": "original", "text": text}], limits={"chars": {"max": 10}})
    corpus.add("b", [{"id": "copy", "text": f"\n{text}  \r\n"}, *documents(200)])
    corpus.add("c", [{"id": "rewrite", "text": chinese(2), "parent_ids": ["original"]}])
    ledger = by_id(corpus.build())
    three = [ledger[id] for id in ("a:original", "b:copy", "c:rewrite")]
    assert [row["status"] for row in three] == ["rejected", "kept", "kept"]
    smallest = min(reference.fingerprint(text), reference.fingerprint(chinese(2)))
    assert {row["group_id"] for row in three} == {smallest}
    assert ledger["c:rewrite"]["parent_ids"] == ["a:original"]
    assert all(row["split"] == split_by_hash(row["group_id"]) for row in ledger.values())


def test_parents_and_declared_groups(corpus):
    def record(id, **more):
        return {"id": id, "text": chinese(f"{id}{more}"), **more}

    corpus.add(
        "a", [record("p"), record("q"), record("own", parent_ids=["p"]), record("g1", group_id="z")]
    )
    corpus.add(
        "b",
        [
            record("p", url="b"),
            record("q", url="b"),
            record("r"),
            record("g2", group_id="z", parent_ids=["g3"]),
            record("g3", group_id=7),
        ],
    )
    corpus.add(
        "c",
        [
            record("everywhere", parent_ids="q"),
            record("qualified", parent_ids=["b:p"]),
            record("r", parent_ids=["r"]),
            record("orphan1", parent_ids=["gone"]),
            record("orphan2", parent_ids=["gone"]),
            record("x", parent_ids=["y"]),
            record("y", parent_ids=["x"]),
        ],
    )
    release = corpus.build()
    ledger, groups = by_id(release), {}
    for id, row in ledger.items():
        groups.setdefault(row["group_id"], set()).add(id)
    assert sorted(map(sorted, groups.values())) == [
        ["a:g1", "b:g2", "b:g3"],
        ["a:own", "a:p"],
        ["a:q", "b:q", "c:everywhere"],
        ["b:p", "c:qualified"],
        ["b:r", "c:r"],
        ["c:orphan1", "c:orphan2"],
        ["c:x", "c:y"],
    ]
    assert ledger["a:g1"]["group_id"] == "7"
    assert (
        ledger["c:orphan1"]["unresolved_parents"] == ledger["c:orphan1"]["parent_ids"] == ["gone"]
    )
    assert any("'gone'" in warning for warning in release.info["warnings"])


def test_ids_do_not_depend_on_files_or_order(corpus):
    records = [{"text": chinese(i % 8)} for i in range(10)]
    records += [{"id": "same", "text": chinese(20 + i % 2)} for i in range(3)]
    path = corpus.add("a", records)
    before = {
        (id, row["fingerprint"], row["group_id"]) for id, row in by_id(corpus.build()).items()
    }
    assert len(before) == 13
    random.Random(0).shuffle(records)
    path.unlink()
    corpus.add("a", records[:6], "one.jsonl")
    corpus.add("a", [{"text": chinese(99)}, *records[6:]], "two.jsonl")
    after = {(id, row["fingerprint"], row["group_id"]) for id, row in by_id(corpus.build()).items()}
    assert before < after


def test_inherited_splits_survive_growth_and_a_bridge_is_left_out(corpus):
    train, validation, test = (group_in(split) for split in ("train", "validation", "test"))
    other_train = group_in("train", "h")
    first = [
        {"id": "grows", "text": chinese(1), "group_id": validation},
        {"id": "trained", "text": chinese(2), "group_id": other_train},
        {"id": "held", "text": chinese(3), "group_id": test},
    ]
    corpus.add("a", first)
    corpus.build()
    smaller = group_in("train", "a")
    corpus.add(
        "b",
        [
            {"id": "new", "text": chinese(4), "parent_ids": ["grows"], "group_id": smaller},
            {"id": "bridge", "text": chinese(5), "parent_ids": ["trained", "held"]},
            {"id": "alone", "text": chinese(6), "group_id": train},
        ],
    )
    assert by_id(corpus.build(split={"inherit": None}))["a:grows"]["split"] == "train"
    ledger = by_id(corpus.build(split={"inherit": "v1"}))
    assert {id: (row["split"], row["split_basis"]) for id, row in ledger.items()} == {
        **dict.fromkeys(("a:grows", "b:new"), ("validation", "inherited")),
        **dict.fromkeys(("a:trained", "a:held", "b:bridge"), ("train", "merged")),
        "b:alone": ("train", "hash"),
    }
    left_out = {id: row["reasons"][0]["rule"] for id, row in ledger.items() if row["reasons"]}
    assert left_out == dict.fromkeys(("a:held", "b:bridge"), "split_crossing")


def test_a_small_source_gets_its_minimum_of_held_out_groups(corpus):
    corpus.add("small", documents(8, "s"))
    corpus.add("pair", documents(2, "p"))
    corpus.add("large", documents(300, "l", 30))
    rows = corpus.build(split={"min_groups": 2}).ledger().to_pylist()
    splits = {
        name: sorted(r["split"] for r in rows if r["source"] == name) for name in corpus.sources
    }
    assert splits["small"] == ["test"] * 2 + ["train"] * 4 + ["validation"] * 2
    assert splits["pair"].count("train") == 1
    assert {row["split_basis"] for row in rows if row["source"] == "large"} == {"hash"}
