import hashlib
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raycorpus import Release
from tests.support import Corpus, chinese, documents, run_cli


@pytest.fixture(scope="module")
def original(shared_ray, tmp_path_factory):
    corpus = Corpus(tmp_path_factory.mktemp("verify"))
    twins = [{"id": id, "text": chinese(1)} for id in ("one", "two")]
    corpus.add("a", [*twins, *documents(60)])
    return corpus.build()


@pytest.fixture
def copy(original, tmp_path):
    return Path(shutil.copytree(original.path, tmp_path / "copy [1]"))


def rewrite(folder, name, row, **changes):
    """Edits one row and mends the checksum, as a faulty build would have written it."""
    table = pq.read_table(folder / name)
    rows = table.to_pylist()
    rows[row : row + 1] = [rows[row] | changes] if changes else []
    pq.write_table(pa.Table.from_pylist(rows, table.schema), folder / name)
    info = json.loads((folder / "release.json").read_text())
    info["files"][name]["sha256"] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    (folder / "release.json").write_text(json.dumps(info))


def test_a_copied_release_is_sound(copy):
    assert run_cli("verify", copy).returncode == 0


def test_a_flipped_byte_in_any_file_is_found(original, copy):
    for name in original.info["files"]:
        data = bytearray((copy / name).read_bytes())
        data[len(data) // 2] ^= 1
        (copy / name).write_bytes(data)
        assert f"{name} does not match its checksum" in Release(copy).verify()
        shutil.copy(original.url(name), copy / name)


def test_an_edited_count_is_found(copy):
    info = copy / "release.json"
    info.write_text(info.read_text().replace('"kept": 61', '"kept": 60'))
    assert Release(copy).verify() == ["release.json does not match its checksum"]


def test_a_missing_shard_fails_the_command(copy):
    (copy / "tokens/train/a/00000.bin").unlink()
    result = run_cli("verify", copy, "--json")
    assert result.returncode == 1
    assert json.loads(result.stdout)["faults"] == ["tokens/train/a/00000.bin is missing"]


def test_a_stray_shard_is_found(copy):
    shutil.copy(copy / "tokens/train/a/00000.bin", copy / "tokens/train/a/00001.bin")
    assert Release(copy).verify() == ["tokens/train/a/00001.bin is not part of the release"]


@pytest.mark.parametrize(
    ("name", "changes", "fault"),
    [
        ("ledger/a-00000.parquet", {"split": "test"}, "a group is in two splits"),
        ("ledger/a-00000.parquet", {"split": "test", "group_id": "x"}, "a text is in two splits"),
        ("ledger/a-00000.parquet", {"duplicate_of": "a:two"}, "does not name a kept record"),
        ("ledger/a-00000.parquet", {"status": "kept"}, "not the indexed documents"),
        ("ledger/a-00000.parquet", {}, "61 rows for 62 input records"),
        ("tokens/train/a/00000.sources.parquet", {"start": 1}, "does not tile"),
        ("text/train/a-00000.parquet", {}, "does not hold the documents"),
    ],
)
def test_a_broken_invariant_is_found_behind_good_checksums(copy, name, changes, fault):
    rewrite(copy, name, 1, **changes)
    assert any(fault in found for found in Release(copy).verify())


def test_every_token_of_a_document_traces_to_its_characters(original):
    shard = original.shards[0]
    index, texts = original.table(shard.sources).to_pylist(), original.table(shard.text).to_pylist()
    document, text = index[3], texts[3]["text"]
    last = document["start"] + document["length"] - 1
    first, final, eos = (original.trace(shard.bin, n) for n in (document["start"], last - 1, last))
    assert {first["id"], final["id"], eos["id"]} == {document["id"]}
    assert first["locator"] == f"part.jsonl:{int(document['id'][3:]) + 3}"
    assert (first["char_start"], final["char_end"]) == (0, len(text))
    assert eos["char_start"] == eos["char_end"]
