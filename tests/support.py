"""Generated text, and a small corpus on disk that a test can edit and build."""

import json
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import yaml

import raycorpus
from raycorpus.config.load import load_config
from raycorpus.stages.pin import pin
from raycorpus.text.bpe import train_bpe

EOS = "<|endoftext|>"
_EVERYDAY_HAN = [
    character
    for character in bytes(
        byte for high in range(0xB0, 0xD7) for low in range(0xA1, 0xFF) for byte in (high, low)
    ).decode("gb2312")
    if character not in "零一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰"
]


def chinese(seed, length=300):
    """Han characters with sentence punctuation and no numbers. Different seeds share nothing."""
    generator = random.Random(seed)
    characters = generator.choices(_EVERYDAY_HAN, k=length)
    marks = {i: "。" if i % 24 == 23 else "，" for i in range(11, length, 12)} | {length - 1: "。"}
    return "".join(character + marks.get(i, "") for i, character in enumerate(characters))


def documents(count, prefix="d", length=300):
    return [{"id": f"{prefix}{i}", "text": chinese(f"{prefix}{i}", length)} for i in range(count)]


@cache
def tiny_tokenizer():
    return train_bpe([chinese(seed) for seed in range(20)], 400, EOS)


def run_cli(*arguments, **options):
    command = [sys.executable, "-m", "raycorpus", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def by_id(release):
    return {row["id"]: row for row in release.ledger().to_pylist()}


def kept_by_side(release):
    """The texts in `train`, and the held-out ones."""
    rows = release.sql("SELECT text, split FROM texts JOIN ledger USING (id)")
    return tuple({r["text"] for r in rows if (r["split"] == "train") == t} for t in (True, False))


def data_files(release):
    """The bytes that must be the same however a release was built."""
    folder = Path(release.path)
    data = [
        name
        for name in release.info["files"]
        if name.startswith(("ledger/", "text/", "token", "history/"))
    ]
    return {name: (folder / name).read_bytes() for name in data}


class Corpus:
    """Builds with no filters and a fixed tokenizer, unless `settings` says otherwise."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "tokenizer.json").write_bytes(tiny_tokenizer())
        self.sources = {}
        self.settings = {"filters": {"preset": "none"}, "tokenizer": {"file": "tokenizer.json"}}

    def add(self, source, content, file="part.jsonl", **source_settings):
        """`content` is a file's bytes, or its lines: records, or bytes written as they are."""
        if not isinstance(content, bytes):
            lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in content)
            content = b"".join(line + b"\n" for line in lines)
        path = self.folder / "data" / source / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self.sources.setdefault(source, {"name": source, "path": f"data/{source}"})
        self.sources[source] |= source_settings
        return path

    def config(self, **settings):
        path = self.folder / "corpus.yaml"
        config = {"name": "test", "sources": list(self.sources.values())}
        path.write_text(yaml.safe_dump(config | self.settings | settings, sort_keys=False))
        return path

    def build(self, *, release=None, workers=None, **settings):
        """Pins the inputs as they are now, and builds."""
        config = self.config(**settings)
        pin(load_config(config), again=True)
        return raycorpus.build(config, release=release, workers=workers)
