"""Builds three releases of a slice of the corpus, and compares them with `raycorpus ablate`.

    python -m benchmarks.ablation DATA OUT [-- ARGUMENT OF ABLATE...]

`default` is the slice with default settings. `junk` is the slice with junk mixed in and no filters.
`junk-filtered` is that same input with default settings. DATA holds `corpus/SOURCE/` and `html/`.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import raycorpus
from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import files_in, texts_in

SOURCES = ("news-zh", "wiki-zh", "xinwenlianbo-zh", "wiki-en")
SOURCE_BYTES = 1_500_000
JUNK_BYTES = 600_000  # of each kind
VOCABULARY = 4096  # a tiny model would spend its whole budget on a large one


def up_to(texts: list[str], size: int) -> list[str]:
    taken = []
    for text in texts:
        if size <= 0:
            break
        taken.append(text)
        size -= len(text.encode())
    return taken


def read_source(folder: Path, generator: random.Random) -> list[str]:
    texts = [text for text in texts_in(files_in(folder)[0]) if len(text) < 20_000]
    return generator.sample(texts, len(texts))


def make_junk(data: Path, spare: list[str], generator: random.Random) -> list[str]:
    """Raw HTML, text in the wrong encoding, one line repeated, and shuffled characters."""
    pages = [
        page.read_bytes().decode("utf-8", "ignore") for page in sorted(data.glob("html/*.html"))
    ]
    kinds = [
        [page[at : at + 3000] for page in pages for at in range(0, min(len(page), 9000), 3000)],
        [text[:1000].encode().decode("gbk", "replace") for text in spare[0::3]],
        [f"{text[:30]}\n" * 40 for text in spare[1::3]],
        ["".join(generator.sample(text[:1000], len(text[:1000]))) for text in spare[2::3]],
    ]
    return [text for kind in kinds for text in up_to(kind, JUNK_BYTES)]


def write_source(folder: Path, name: str, texts: list[str]) -> dict[str, str]:
    lines = (json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts))
    (path := folder / f"{name}.jsonl").write_text("".join(lines))
    return {"name": name, "path": str(path)}


def main(
    data: Folder, folder: Folder, for_ablate: Annotated[list[str] | None, typer.Argument()] = None
) -> None:
    generator = random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    sources, spare = [], []
    for name in SOURCES:
        texts = read_source(data / "corpus" / name, generator)
        chosen = up_to(texts, SOURCE_BYTES)
        sources.append(write_source(folder, name, chosen))
        spare += texts[len(chosen) :][:1000] if name.endswith("zh") else []
    generator.shuffle(spare)
    mixed = [*sources, write_source(folder, "junk", make_junk(data, spare, generator))]
    shared = {"release": str(folder / "releases/default")}
    configs: dict[str, dict[str, Any]] = {
        "default": {"sources": sources, "tokenizer": {"train": {"vocab_size": VOCABULARY}}},
        "junk": {"sources": mixed, "tokenizer": shared, "filters": {"preset": "none"}},
        "junk-filtered": {"sources": mixed, "tokenizer": shared},
    }
    releases = []
    with raycorpus.session():
        for name, config in configs.items():
            places = {"workspace": str(folder), "manifest": str(folder / f"{name}.manifest.json")}
            releases.append(raycorpus.build({"name": name} | places | config, release=name))
            shares = {r["source"]: r["actual"] for r in releases[-1].info["mixture"]["sources"]}
            tokens = releases[-1].info["mixture"]["tokens"]
            print(f"{name}: {tokens:,} train tokens, {shares.get('junk', 0):.1%} junk", flush=True)
    command = [sys.executable, "-m", "raycorpus", "ablate", *(r.path for r in releases)]
    subprocess.run([*command, "--out", str(folder / "ablation"), *(for_ablate or ())], check=True)


if __name__ == "__main__":
    run(main)
