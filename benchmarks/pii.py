"""PII masking: recall and false masks on labelled sets, masks in code, and speed on a corpus.

Usage: python -m benchmarks.pii DATA [--sample N]

The cases are model-labelled, one to a line of `pii_cases.txt`, with each value as ⟦KIND VALUE⟧.
DATA holds `corpus/`, `web/pii/` and `web/good/code.jsonl.zst`.
"""

import hashlib
import random
import re
import sysconfig
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import read_blocks, records_in, texts_in
from raycorpus.text.pii.mask import find_pii, mask_pii
from raycorpus.text.texts import utf8_of

_LABEL = re.compile(r"⟦(\w+) (.*?)⟧", re.DOTALL)
_PREFIXES = {"AKIA": 16, "LTAI": 20, "AIza": 35, "ghp_": 36, "glpat-": 20, "sk-": 48, "hf_": 34}


def labelled_cases() -> list[tuple[str, str]]:
    """Each text, and the same text as it should be released."""
    lines = Path(__file__).with_name("pii_cases.txt").read_text("utf-8").splitlines()
    return list(map(text_and_release, lines + _secrets()))


def text_and_release(case: str) -> tuple[str, str]:
    return _LABEL.sub(r"\2", case), _LABEL.sub(lambda label: f"[{label[1].upper()}]", case)


def _secrets() -> list[str]:
    """Made here, so that the repository holds nothing that looks like a credential."""
    generator = random.Random(0)

    def noise(length: int) -> str:
        return "".join(generator.choices("ABCDEFGHJKLMNPQRSTUVWXYZ234567", k=length))

    body = "\n".join(noise(64) for _ in range(25))
    begin, end = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    key = f"{begin}\n{body}\n{noise(6)}==\n{end}"
    return [
        *(f"密钥是⟦api_token {prefix}{noise(size)}⟧请保管" for prefix, size in _PREFIXES.items()),
        f'key="⟦api_token sk-proj-{noise(60)}_{noise(60)}⟧"',
        f"Bearer ⟦api_token eyJ{noise(30)}.eyJ{noise(700)}.{noise(43)}⟧ ok",
        f"https://a.cn/?h=Bearer%20⟦api_token ghp_{noise(36)}⟧&key=⟦api_token {noise(32)}⟧",
        f"git clone https://⟦api_token {noise(40)}⟧@localhost/r.git",
        f"aws_secret_access_key = ⟦api_token {noise(20)}/{noise(19)}⟧",
        f"私钥：⟦private_key {key}⟧如上",
        '{"key": "⟦private_key ' + key.replace("\n", "\\n") + '⟧\\n"}',
        f"⟦private_key {begin}\n{body}⟧\nand the rest was cut off",
    ]


def score_cases(cases: list[tuple[str, str]]) -> None:
    texts, wanted = zip(*cases, strict=True)
    masked = mask_pii(pa.array(texts, pa.large_string()))[0].to_pylist()
    values = missed = false = 0
    for got, want in zip(masked, wanted, strict=True):
        made, due = (Counter(re.findall(r"\[[A-Z_]{5,}\]", text)) for text in (got, want))
        values, missed = values + due.total(), missed + (due - made).total()
        false += (made - due).total()
        if got != want:
            print(f"wrong: {got!r}")
    negatives = sum(text == want for text, want in zip(texts, wanted, strict=True))
    print(f"{len(texts)} cases, {negatives} of them only look-alikes")
    print(f"{values - missed} of {values} values masked, {false} false masks")


def score_persons(folder: Path) -> None:
    """The set is halved by a hash of the id. Rules may be fitted to the first half only."""
    for half, name in enumerate(("fitted", "held-out")):
        records = [
            record
            for record in records_in(folder)
            if hashlib.sha256(record["id"].encode()).digest()[0] % 2 == half
        ]
        masked = mask_pii(pa.array([r["text"] for r in records], pa.large_string()))[0].to_pylist()
        gone = [
            value not in text
            for record, text in zip(records, masked, strict=True)
            for value in record["pii"].values()
        ]
        print(f"{folder.name}, {name} half: {sum(gone)} of {len(gone)} values masked")


def standard_library() -> list[str]:
    root = Path(sysconfig.get_path("stdlib"))
    files = (file for file in sorted(root.rglob("*.py")) if "site-packages" not in file.parts)
    return [file.read_bytes().decode(errors="replace") for file in files]


def masks_in(block: pa.Array) -> list[tuple[str, str]]:
    """The kind of each mask, and its value with the text around it."""
    utf8, masks = utf8_of(block), []
    for _, start, end, kind in find_pii(utf8):
        parts = ((max(start - 40, 0), start), (start, min(end, start + 60)), (end, end + 20))
        around = (utf8.items[a:b].tobytes().decode(errors="ignore") for a, b in parts)
        masks.append((kind, "{!r} ⟦{!r}⟧ {!r}".format(*around)))
    return masks


def show(heading: str, masks: list[tuple[str, str]], sample: int) -> None:
    print(f"{heading}: {dict(Counter(kind for kind, _ in masks))}")
    for kind, shown in random.Random(0).sample(masks, min(sample, len(masks))):
        print(f"  {kind} {shown}")


def check_code(name: str, texts: list[str], sample: int) -> None:
    """Code should lose nothing but addresses and secrets. Only reading the masks can tell."""
    show(f"{name}, {len(texts)} files", masks_in(pa.array(texts, pa.large_string())), sample)


def survey(corpus: Path, sample: int) -> None:
    seconds, size, masks = 0.0, 0, []
    for block in read_blocks(corpus):
        started = time.process_time()
        mask_pii(block)
        seconds, size = seconds + time.process_time() - started, size + block.nbytes
        masks += masks_in(block)
    show(f"{size / 1e6:.0f} MB in {seconds:.2f} CPU-seconds", masks, sample)


def main(data: Folder, sample: int = 0) -> None:
    score_cases(labelled_cases())
    score_persons(data / "web/pii")
    check_code("standard library", standard_library(), sample)
    check_code("good/code", list(texts_in(data / "web/good/code.jsonl.zst")), sample)
    survey(data / "corpus", sample)


if __name__ == "__main__":
    run(main)
