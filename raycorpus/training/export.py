"""Writes a release in the layouts that other trainers read."""

import pickle
import shutil
from collections.abc import Callable
from itertools import chain
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml
from numpy.typing import NDArray

from raycorpus import files
from raycorpus.arrays import values
from raycorpus.errors import UserError, nearest
from raycorpus.release import megatron
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER, ShardInfo
from raycorpus.release.paths import outside_releases
from raycorpus.training.blend import source_shares

FORMAT_VERSION = 1
RECEIPT = "export.json"
_NANOGPT_FILES = {"train": "train.bin", "validation": "val.bin", "test": "test.bin"}

Numbers = NDArray[np.int64]


class _Output:
    """Remembers its files, so that a failed export can take them back."""

    def __init__(self, folder: str, left_out: dict[ShardInfo, Numbers]) -> None:
        self.folder, self.left_out = folder, left_out
        self.names: list[str] = []

    def open(self, name: str) -> IO[bytes]:
        self.names.append(name)
        url = f"{self.folder}/{name}"
        if not files.is_remote(url):
            files.filesystem(url).makedirs(files.parent(url), exist_ok=True)
        stream: IO[bytes] = files.filesystem(url).open(url, "wb")
        return stream

    def write(self, name: str, data: bytes) -> None:
        with self.open(name) as stream:
            stream.write(data)


def export(
    release: ReleaseFolder,
    folder: str,
    layout: str,
    denied: Callable[[ReleaseFolder], pa.Array] | None = None,
) -> dict[str, Any]:
    """Fills a new or empty folder. Returns the receipt, which is written last.

    `denied` gives the ids of documents to leave out.
    """
    layout, folder = layout.lower(), outside_releases(folder)
    if layout.startswith("megatron"):
        raise UserError(
            f"{release.url('tokens')} is already in Megatron's format: see the data card."
        )
    if layout not in _LAYOUTS:
        raise UserError(f"--format is one of {', '.join(_LAYOUTS)}; {nearest(layout, _LAYOUTS)}")
    if files.names_in(folder):
        raise UserError(f"{folder} is not empty. Give a new folder, or empty this one.")
    output = _Output(folder, _numbers_of(release, denied(release)) if denied else {})
    try:
        notes = _LAYOUTS[layout](release, output)
        if left_out := sum(map(len, output.left_out.values())):
            notes.append(
                f"Documents left out, as denied since the release was built: {left_out:,}."
            )
        receipt = {
            "format_version": FORMAT_VERSION,
            "format": layout,
            "release": release.info["identity"],
            "left_out": left_out,
            "files": list(output.names),
            "notes": notes,
        }
        output.write(RECEIPT, files.json_bytes(receipt))
    except BaseException:
        for name in output.names:
            files.remove(f"{folder}/{name}")
        if not files.is_remote(folder):
            for top in {name.partition("/")[0] for name in output.names}:
                shutil.rmtree(f"{folder}/{top}", ignore_errors=True)
        raise
    return {"folder": folder} | receipt


def _numbers_of(release: ReleaseFolder, ids: pa.Array) -> dict[ShardInfo, Numbers]:
    """Where these documents lie in each shard that has some."""
    found = {}
    for shard in release.shards if len(ids) else ():
        held = pq.read_table(pa.BufferReader(release.read(shard.sources)), columns=["id"])["id"]
        if len(numbers := np.flatnonzero(values(pc.is_in(held, ids)))):
            found[shard] = numbers
    return found


def _tokens(release: ReleaseFolder, shard: ShardInfo, output: _Output) -> tuple[bytes, Numbers]:
    """A shard's tokens and its documents' lengths, without those that are left out."""
    data, lengths = release.read(shard.bin), megatron.document_lengths(release.read(shard.idx))
    if shard not in output.left_out:
        return data, lengths
    stays = ~np.isin(np.arange(len(lengths)), output.left_out[shard])
    tokens = np.frombuffer(data, release.info["tokenizer"]["dtype"])
    return tokens[np.repeat(stays, lengths)].tobytes(), lengths[stays]


def _nanogpt(release: ReleaseFolder, output: _Output) -> list[str]:
    tokenizer = release.info["tokenizer"]
    if tokenizer["dtype"] != "uint16":
        raise UserError(
            f"nanoGPT reads 16-bit ids, and this tokenizer has {tokenizer['vocab_size']:,}. "
            "Build with at most 65,536, or use --format nanotron."
        )
    notes = []
    for split, name in _NANOGPT_FILES.items():
        with output.open(name) as stream:
            own = (shard for shard in release.shards if shard.split == split)
            size = sum(stream.write(_tokens(release, shard, output)[0]) for shard in own)
        if split != "test" and not size:
            notes.append(f"{name} is empty, as the {split} split is, and nanoGPT needs it.")
    output.write("meta.pkl", pickle.dumps({"vocab_size": tokenizer["vocab_size"]}, protocol=4))
    output.write(TOKENIZER, release.read(TOKENIZER))
    return notes + _unmixed(release)


def _nanotron(release: ReleaseFolder, output: _Output) -> list[str]:
    tokenizer, home = release.info["tokenizer"], f"{output.folder}/tokenizer"
    if "|" in home or "\n" in home:
        raise UserError("nanotron cannot read a path with '|' or a line break. Export elsewhere.")
    # nanotron opens the tokenizer that the metadata names with transformers, which needs a folder.
    output.write(f"tokenizer/{TOKENIZER}", release.read(TOKENIZER))
    described = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": tokenizer["eos"]}
    output.write("tokenizer/tokenizer_config.json", files.json_bytes(described))
    width = np.dtype(tokenizer["dtype"]).itemsize
    trained = set()
    for shard in release.shards:
        name = f"{shard.split}/{shard.source}/{shard.number:05d}.ds"
        data, lengths = _tokens(release, shard, output)
        if not len(ends := np.cumsum(lengths)):
            continue
        trained |= {shard.source} if shard.split == "train" else set()
        output.write(name, data)
        output.write(f"{name}.index", ends.astype("<u8").tobytes())
        output.write(f"{name}.metadata", f"{home}|{width}\n{ends[-1]}\n".encode())
    shares = {s: share for s, share in source_shares(release.info).items() if s in trained}
    dataset = {
        "dataset_folder": [f"{output.folder}/train/{source}" for source in shares],
        "dataset_weights": list(shares.values()),
    }
    output.write("dataset.yaml", yaml.safe_dump(dataset, allow_unicode=True).encode())
    phased = len(release.info["mixture"]["phases"]) > 1
    return ["dataset.yaml has the mixture's overall shares, without its phases."] * phased


def _jsonl(release: ReleaseFolder, output: _Output) -> list[str]:
    for shard in release.shards:
        text = pq.ParquetFile(pa.BufferReader(release.read(shard.text)))
        with output.open(f"{shard.split}/{shard.source}-{shard.number:05d}.jsonl") as stream:
            left_out = set(output.left_out.get(shard, ()))
            groups = (
                text.read_row_group(group).to_pylist() for group in range(text.num_row_groups)
            )
            for number, record in enumerate(chain.from_iterable(groups)):
                if number not in left_out:
                    stream.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return _unmixed(release)


def _unmixed(release: ReleaseFolder) -> list[str]:
    mixture = release.info["config"]["mixture"]
    mixed = mixture["alpha"] != 1 or mixture.get("weights") or mixture.get("phases")
    return ["This layout holds every document once: the mixture is not applied."] * bool(mixed)


_LAYOUTS: dict[str, Callable[[ReleaseFolder, _Output], list[str]]] = {
    "nanogpt": _nanogpt,
    "nanotron": _nanotron,
    "jsonl": _jsonl,
}
