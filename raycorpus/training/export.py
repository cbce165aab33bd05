"""Writes a release in the layouts that other trainers read."""

import pickle
import shutil
from collections.abc import Callable
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release import megatron
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER
from raycorpus.release.paths import outside_releases
from raycorpus.training.blend import source_shares

FORMAT_VERSION = 1
RECEIPT = "export.json"
_NANOGPT_FILES = {"train": "train.bin", "validation": "val.bin", "test": "test.bin"}


class _Output:
    """Remembers its files, so that a failed export can take them back."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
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


def export(release: ReleaseFolder, folder: str, layout: str) -> dict[str, Any]:
    """Fills a new or empty folder. Returns the receipt, which is written last."""
    layout, folder = layout.lower(), outside_releases(folder)
    if layout.startswith("megatron"):
        raise UserError(
            f"{release.url('tokens')} is already in Megatron's format: see the data card."
        )
    if layout not in _LAYOUTS:
        raise UserError(f"--format is one of {', '.join(_LAYOUTS)}; {nearest(layout, _LAYOUTS)}")
    if files.names_in(folder):
        raise UserError(f"{folder} is not empty. Give a new folder, or empty this one.")
    output = _Output(folder)
    try:
        notes = _LAYOUTS[layout](release, output)
        receipt = {
            "format_version": FORMAT_VERSION,
            "format": layout,
            "release": release.info["identity"],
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
            for shard in release.shards:
                if shard.split == split:
                    stream.write(release.read(shard.bin))
        if split != "test" and all(shard.split != split for shard in release.shards):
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
    for shard in release.shards:
        name = f"{shard.split}/{shard.source}/{shard.number:05d}.ds"
        ends = np.cumsum(megatron.document_lengths(release.read(shard.idx)))
        output.write(name, release.read(shard.bin))
        output.write(f"{name}.index", ends.astype("<u8").tobytes())
        output.write(f"{name}.metadata", f"{home}|{width}\n{shard.tokens}\n".encode())
    shares = source_shares(release.info)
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
            for group in range(text.num_row_groups):
                for record in text.read_row_group(group).to_pylist():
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
