import json
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from raycorpus import UserError
from raycorpus.engine.store import Store
from raycorpus.stages.encode.fit import SampleTrain
from tests.support import EOS, by_id, chinese, documents, tiny_tokenizer


def stored_documents(release):
    """Reads each shard by Megatron's layout alone: (shard, text, ids) for each document."""
    folder = Path(release.path)
    for shard in release.shards:
        index = (folder / shard.idx).read_bytes()
        magic, version, code, count, bounds = struct.unpack_from("<9sQBQQ", index)
        assert (magic, version, bounds) == (b"MMIDIDX\0\0", 1, count + 1)
        lengths = np.frombuffer(index, "<i4", count, 34)
        offsets = np.frombuffer(index, "<i8", count, 34 + 4 * count)
        data, dtype = (folder / shard.bin).read_bytes(), {8: "<u2", 4: "<i4"}[code]
        texts = pq.read_table(folder / shard.text)["text"].to_pylist()
        for text, length, offset in zip(texts, lengths, offsets, strict=True):
            yield shard, text, np.frombuffer(data, dtype, length, offset).tolist()


def test_shards_are_bounded_and_hold_the_tokenizers_own_ids(corpus):
    odd = [{"id": "long", "text": chinese(0, 5000)}, {"id": "eos", "text": f"前{EOS}后"}]
    corpus.add("a", [*documents(30), *odd, *documents(30, "e")])
    release = corpus.build(shards={"max_tokens": 4000})
    tokenizer = Tokenizer.from_str(tiny_tokenizer().decode()).compile()
    eos, found = tokenizer.token_to_id(EOS), list(stored_documents(release))
    assert len(found) == 62
    for shard, text, ids in found:
        assert ids == [*tokenizer.encode(text, encode_special_tokens=True).ids, eos]
        assert ids.count(eos) == 1
        assert shard.tokens <= 4000 or shard.documents == 1
    assert len(release.shards) < 25
    assert release.verify() == []


def test_the_token_type_follows_the_largest_id(corpus):
    document = json.loads(tiny_tokenizer())
    document["model"]["vocab"] |= {f"unused{id}": id for id in range(399, 65536)}
    document["added_tokens"][0]["id"] = 65536
    (corpus.folder / "tokenizer.json").write_text(json.dumps(document))
    corpus.add("a", documents(2))
    release = corpus.build()
    assert release.info["tokenizer"]["dtype"] == "int32"
    assert {ids[-1] for _, _, ids in stored_documents(release)} == {65536}


def test_a_trained_tokenizer_sees_only_train(corpus):
    corpus.add("a", documents(100))
    settings = {"tokenizer": {"train": {"vocab_size": 500, "sample_bytes": 50_000}}}
    first = corpus.build(**settings)
    train = {row["record_id"] for row in by_id(first).values() if row["split"] == "train"}
    assert len(train) < 100
    corpus.add("a", [record for record in documents(100) if record["id"] in train])
    second = corpus.build(**settings)
    assert second.info["files"]["tokenizer.json"] == first.info["files"]["tokenizer.json"]
    assert second.info["tokenizer"]["vocab_size"] == 500


@pytest.mark.parametrize("filler", "啊哈呀嗯")
def test_the_sample_is_its_share_even_of_identical_passages(tmp_path, filler):
    store = Store(str(tmp_path))
    texts = store.put_table(pa.table({"text": [filler * 2048 * 400]}))
    kept = store.put_table(pa.table({"row": [0], "split": ["train"]}))
    assert 60 < len(store.table(SampleTrain(texts, kept, 0.25).run(store))) < 140


def test_an_ordinary_token_is_refused_as_the_eos(corpus):
    corpus.add("a", documents(1))
    with pytest.raises(UserError, match=r"'a' is ordinary text.*endoftext"):
        corpus.build(tokenizer={"file": "tokenizer.json", "eos": "a"})


def test_a_wrong_eos_is_refused_with_the_choices(corpus):
    corpus.add("a", documents(1))
    with pytest.raises(UserError, match=r"no token '</s>'.*endoftext"):
        corpus.build(tokenizer={"file": "tokenizer.json", "eos": "</s>"})


def test_empty_sources_and_splits_are_reported(corpus):
    corpus.add("empty", b"")
    nothing = corpus.build(tokenizer={})
    assert (nothing.verify(), len(nothing.ledger())) == ([], 0)
    corpus.add("junk", documents(2), limits={"chars": {"max": 1}})
    corpus.add("one", documents(1, "o"))
    release = corpus.build(split={"train": 0, "validation": 999, "test": 1})
    assert release.verify() == []
    warnings = "\n".join(release.info["warnings"])
    for expected in (
        "'empty' has no records",
        "'junk' has no kept",
        "test split is empty",
        "100% of the validation",
    ):
        assert expected in warnings
