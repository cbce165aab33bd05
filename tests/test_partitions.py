"""A large build has many partitions. Here they are made tiny, so that a small one has as many."""

from raycorpus.engine import shuffle
from raycorpus.engine.runner import Runner
from raycorpus.engine.task import result_codec
from raycorpus.engine.units import Done
from tests.support import Corpus, chinese, data_files, documents


def compute_here(runner, stage, tasks):
    """Ray's workers would not see the patched size."""
    for key, task in tasks.items():
        yield Done(key, result_codec(type(task)).dump_json(task.run(runner.store)), 0.0)


def test_the_number_of_partitions_changes_no_byte(tmp_path, monkeypatch):
    monkeypatch.setattr(Runner, "_compute", compute_here)
    corpus, footer = Corpus(tmp_path), chinese("footer", 60)
    tiny = [{"text": chinese(i, 3)} for i in range(12)]
    near = [{"text": record["text"] + "又及"} for record in documents(12)]
    children = [
        {"id": "same", "text": f"{chinese(i)}\n{footer}", "parent_ids": [f"d{i}", f"lost{i % 3}"]}
        for i in range(12)
    ]
    declared = [{"text": chinese(f"g{i}"), "group_id": f"g{i % 4}"} for i in range(12)]
    corpus.add("a", documents(20) + tiny + declared[:6])
    corpus.add("b", tiny + near + children + declared[6:], repeated_passages={"min_texts": 3})
    earlier = corpus.build(split={"salt": "earlier", "train": 400, "validation": 300, "test": 300})
    (tmp_path / "test.deny.jsonl").write_text('{"id": "a:d1"}\n')
    split = {"inherit": earlier.path, "min_groups": 2}
    few = corpus.build(split=split)
    monkeypatch.setattr(shuffle, "PARTITION_BYTES", 1000)
    assert data_files(corpus.build(split=split, workspace="many")) == data_files(few)
