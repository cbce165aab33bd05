"""Reads releases and their exports with other trainers' own readers, at both token widths.

Run it with the Python of an environment that has those readers, and no raycorpus:

    pip install torch datasets datatrove transformers einops && pip install --no-deps megatron-core
    python -m benchmarks.trainers DATA --raycorpus .venv/bin/raycorpus

DATA holds `tokenizer.json` and `corpus/SOURCE/`. The reference is the released text, tokenized
again by that environment's `tokenizers`.
"""

import argparse
import json
import pickle
import re
import shlex
import subprocess
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

SOURCES = ("essays-zh", "lctt-en")
SPLITS = ("train", "validation", "test")
LENGTH = 512
Documents = dict[tuple[str, str], list[list[int]]]  # by split and source


def widened(tokenizer: dict[str, Any], shift: int) -> dict[str, Any]:
    """The same tokenizer with every id raised by `shift`."""
    vocabulary = {token: id + shift for token, id in tokenizer["model"]["vocab"].items()}
    added = [token | {"id": token["id"] + shift} for token in tokenizer["added_tokens"]]
    vocabulary |= {f"<unused {id}>": id for id in range(shift)}
    return tokenizer | {"added_tokens": added, "model": tokenizer["model"] | {"vocab": vocabulary}}


def build(raycorpus: str, data: Path, folder: Path, shift: int) -> Path:
    tokenizer = widened(json.loads((data / "tokenizer.json").read_bytes()), shift)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = {
        "name": "readers",
        "sources": [{"name": name, "path": str(data / "corpus" / name)} for name in SOURCES],
        "tokenizer": {"file": "tokenizer.json"},
        "shards": {"max_tokens": 400_000},
        "mixture": {"weights": dict(zip(SOURCES, (0.7, 0.3), strict=True))},
    }
    (folder / "corpus.yaml").write_text(json.dumps(config))
    built = subprocess.check_output([raycorpus, "build", str(folder / "corpus.yaml"), "--json"])
    release = json.loads(built)["release"]
    for layout in ("nanotron", "jsonl", "nanogpt")[: 2 if shift else 3]:
        command = [raycorpus, "export", release, str(folder / layout), "--format", layout]
        subprocess.run(command, check=True, capture_output=True)
    return Path(release)


def check_datasets(release: Path, folder: Path) -> Documents:
    """Returns the reference. The tokenizer is opened as nanotron opens it, from the metadata."""
    from datasets import load_dataset
    from transformers import AutoTokenizer

    parquet, lines = (
        load_dataset(
            kind, data_files={s: f"{root}/{s}/*" for s in SPLITS}, cache_dir=str(folder / "cache")
        )
        for kind, root in (("parquet", release / "text"), ("json", folder / "jsonl"))
    )
    metadata = next((folder / "nanotron").rglob("*.metadata")).read_text()
    tokenizer = AutoTokenizer.from_pretrained(metadata.split("|")[0])
    documents: Documents = {}
    for split in SPLITS:
        assert parquet[split].to_list() == lines[split].to_list()
        for record in parquet[split]:
            ids = [*tokenizer(record["text"])["input_ids"], tokenizer.eos_token_id]
            documents.setdefault((split, record["source"]), []).append(ids)
    return documents


def check_megatron(release: Path, documents: Documents, dtype: str) -> None:
    from megatron.core.datasets.indexed_dataset import IndexedDataset
    from megatron.core.datasets.utils import get_blend_from_list

    for (split, source), expected in documents.items():
        found = []
        for path in sorted((release / "tokens" / split / source).glob("*.bin")):
            shard = IndexedDataset(str(path.with_suffix("")))
            assert shard[0].dtype == dtype
            assert shard.document_indices.tolist() == list(range(len(shard) + 1))
            found += [shard[i].tolist() for i in range(len(shard))]
        assert found == expected
    card = (release / "README.md").read_text().replace("\\\n", " ")
    [blend] = re.findall(r"--train-data-path(.*?)--valid-data-path", card)
    prefixes, weights = get_blend_from_list(shlex.split(blend.replace("$RELEASE", str(release))))
    assert all(IndexedDataset.exists(prefix) for prefix in prefixes)
    first = sum(w for p, w in zip(prefixes, weights, strict=True) if SOURCES[0] in p)
    assert abs(first / sum(weights) - 0.7) < 0.001


def check_nanotron(folder: Path, documents: Documents) -> None:
    """nanotron's Nanoset reads each folder through this class of datatrove's."""
    from datatrove.utils.dataset import DatatroveFolderDataset

    for (split, source), expected in documents.items():
        own, found = folder / "nanotron" / split / source, []
        width = int(next(own.glob("*.metadata")).read_text().splitlines()[0].split("|")[1])
        dataset = DatatroveFolderDataset(
            str(own), LENGTH, "*.ds", token_size=width, return_positions=True
        )
        stream, start = np.concatenate(expected), 0
        for file in dataset.files:  # it drops the tail of each
            found += [stream[start + i * (LENGTH + 1) :][: LENGTH + 1] for i in range(len(file))]
            start += file.fsize // width
        assert start == len(stream) and len(found) == len(dataset)
        for number, tokens in enumerate(found):
            sample = dataset[number]
            assert np.array_equal(sample["input_ids"], tokens)
            assert np.array_equal(sample["positions"][1:] == 0, tokens[:-1] == stream[-1])


def check_nanogpt(folder: Path, documents: Documents) -> None:
    """nanoGPT is no package. Its train.py maps the files as uint16, and unpickles `vocab_size`."""
    size = pickle.loads((folder / "nanogpt/meta.pkl").read_bytes())["vocab_size"]
    for split, name in (("train", "train.bin"), ("validation", "val.bin")):
        tokens = np.memmap(folder / "nanogpt" / name, dtype=np.uint16, mode="r")
        expected = [ids for source in SOURCES for ids in documents[split, source]]
        assert np.array_equal(tokens, np.concatenate(expected)) and tokens.max() < size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--raycorpus", default="raycorpus", help="the command")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print({n: version(n) for n in ("megatron-core", "datatrove", "datasets", "transformers")})
    for dtype, shift in (("uint16", 0), ("int32", 50_000)):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            release = build(arguments.raycorpus, arguments.data.resolve(), folder, shift)
            documents = check_datasets(release, folder)
            check_nanotron(folder, documents)
            if not shift:
                check_nanogpt(folder, documents)
            check_megatron(release, documents, dtype)
            print(f"{dtype}: all readers agree on {sum(map(len, documents.values())):,} documents")


if __name__ == "__main__":
    main()
