"""Builds corpora of unusual shapes, and prints each one's rate beside that of the main corpus.

    python -m benchmarks.shapes DATA SCRATCH [--only SHAPE]...

The rate is MB of text for each CPU-second spent in tasks. It leaves out the fixed cost of starting
Ray and loading code, which would hide the differences between inputs this small.
"""

import random
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

import raycorpus
from benchmarks.arguments import Folder, run
from benchmarks.builds import command, corpus_sources, text_bytes, write_config
from benchmarks.corpus_texts import read_blocks

Settings = dict[str, Any]


class Shapes:
    def __init__(self, data: Path, inputs: Path) -> None:
        self.data, self.inputs = data, inputs
        self.texts = cache(self._texts)

    def _texts(self, *sources: str) -> list[str]:
        folders = [self.data / "corpus" / source for source in sources]
        return [text for f in folders for block in read_blocks(f) for text in block.to_pylist()]

    def _mixed(self) -> list[str]:
        return self.texts("")[::5]

    def _jsonl(self, texts: Iterable[str], **source: Any) -> Settings:
        with open(self.inputs / "part.jsonl", "wb") as file:
            file.writelines(orjson.dumps({"id": i, "text": t}) + b"\n" for i, t in enumerate(texts))
        return {"sources": [{"name": "shape", "path": file.name, **source}]}

    def all(self) -> dict[str, Callable[[], Settings]]:
        evaluations = self.data / "evals"
        benchmarks = [
            {
                "name": "cmmlu",
                "path": f"{evaluations}/cmmlu/test/*.csv",
                "fields": ["Question", *"ABCD"],
            },
            {
                "name": "gsm8k",
                "path": f"{evaluations}/gsm8k/test.jsonl",
                "fields": ["question", "answer"],
            },
        ]
        shapes: dict[str, Callable[[], Settings]] = {
            "main": lambda: {"sources": corpus_sources(self.data)},
            "mixed": lambda: self._jsonl(self._mixed()),
            "english": lambda: self._jsonl(self.texts("wiki-en")),
            "classical": lambda: self._jsonl(self.texts("classical-zh")),
            "100-byte-records": self.tiny_records,
            "10-MB-books": self.books,
            "half-duplicates": lambda: self._jsonl(self._mixed()[::2] * 2),
            "parquet": self.parquet,
            "warc": self.warc,
            "decontamination": lambda: self._jsonl(self._mixed()) | {"decontaminate": benchmarks},
            "repeated-passages": lambda: self._jsonl(self._mixed(), repeated_passages=True),
            "classifier": self.classifier,
            "trained-tokenizer": lambda: {"sources": corpus_sources(self.data), "tokenizer": {}},
        }
        for count in (50_000, 100_000, 200_000):
            shapes[f"{count}-copies"] = lambda count=count: self.copies(count, 0)  # type: ignore[misc]
            shapes[f"{count}-near-copies"] = lambda count=count: self.copies(count, 3)  # type: ignore[misc]
        return shapes

    def tiny_records(self) -> Settings:
        text = "".join(self.texts("xinwenlianbo-zh"))
        return self._jsonl(text[start : start + 35] for start in range(0, len(text), 35))

    def books(self) -> Settings:
        text = "\n".join(self.texts("wiki-zh"))
        return self._jsonl(
            text[start : start + 4_000_000] for start in range(0, len(text), 4_000_000)
        )

    def copies(self, count: int, edits: int) -> Settings:
        generator, original = random.Random(0), max(self.texts("essays-zh"), key=len)[:400]

        def edited() -> str:
            characters = list(original)
            for _ in range(edits):
                characters[generator.randrange(400)] = chr(generator.randrange(0x4E00, 0x9FA5))
            return "".join(characters)

        return self._jsonl(edited() for _ in range(count))

    def classifier(self) -> Settings:
        sides = [s for s in corpus_sources(self.data) if s["name"] in ("news-zh", "reviews-zh")]
        release = raycorpus.build(write_config(self.inputs / "sides", self.data, sides))
        model = self.inputs / "sides/model.json"
        sides_given = ("--positive", "news-zh", "--negative", "reviews-zh")
        command("classifier", release.path, *sides_given, "--out", model)
        return self._jsonl(self._mixed()) | {"filters": {"classifiers": {"quality": str(model)}}}

    def parquet(self) -> Settings:
        path = self.inputs / "part.parquet"
        pq.write_table(pa.table({"text": self._mixed()}), path, row_group_size=1000)
        return {"sources": [{"name": "shape", "path": str(path)}]}

    def warc(self) -> Settings:
        with open(self.inputs / "pages.warc", "wb") as file:
            for number, page in enumerate(sorted((self.data / "html").glob("*.html"))):
                body = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + page.read_bytes()
                header = (
                    f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:page:{number}>\r\n"
                    f"WARC-Target-URI: https://pages.example/{number}\r\n"
                    f"Content-Length: {len(body)}\r\n"
                    "Content-Type: application/http; msgtype=response\r\n\r\n"
                )
                file.write(header.encode() + body + b"\r\n\r\n")
        return {"sources": [{"name": "shape", "path": file.name}]}


def main(data: Folder, scratch: Folder, only: list[str] | None = None) -> None:
    (inputs := scratch / "shape-inputs").mkdir(parents=True, exist_ok=True)
    shapes = Shapes(data, inputs).all()
    with raycorpus.session(2):
        for number, name in enumerate(["mixed", *(only or shapes)]):
            built = raycorpus.build(write_config(scratch / "shape", data, **shapes[name]()))
            stages = {stage: cost["cpu_seconds"] for stage, cost in built.stages.items()}
            megabytes, seconds = text_bytes(built.info) / 1e6, sum(stages.values())
            if number:  # the first build only loads the code
                print(
                    f"{name:20}{megabytes:7.1f} MB{seconds:7.1f} s{megabytes / seconds:7.1f} MB/s",
                    f"{built.info['counts']['kept']:8} kept ",
                    *(f"{stage} {cpu:.1f}" for stage, cpu in stages.items()),
                    flush=True,
                )


if __name__ == "__main__":
    run(main)
