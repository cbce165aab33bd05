"""PII masking: recall and false masks on labelled cases; speed and a sample on a real corpus.

Usage: python -m benchmarks.pii DATA [--sample N]

The cases are model-labelled, one to a line of `pii_cases.txt`, with each value as ⟦KIND VALUE⟧.
"""

import random
import re
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import read_blocks
from raycorpus.text.pii.mask import find_pii, mask_pii
from raycorpus.text.texts import utf8_of

_LABEL = re.compile(r"⟦(\w+) (.*?)⟧", re.DOTALL)
_PREFIXES = {"AKIA": 16, "LTAI": 20, "AIza": 35, "ghp_": 36, "glpat-": 20, "sk-": 48, "hf_": 34}


def labelled_cases() -> list[tuple[str, str]]:
    """Each text, and the same text as it should be released."""
    lines = Path(__file__).with_name("pii_cases.txt").read_text("utf-8").splitlines()
    return [
        (_LABEL.sub(r"\2", line), _LABEL.sub(lambda label: f"[{label[1].upper()}]", line))
        for line in lines + _secrets()
    ]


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


def survey(data: Path, sample: int) -> None:
    seconds, size = 0.0, 0
    kinds: Counter[str] = Counter()
    shown = []
    for block in read_blocks(data / "corpus"):
        started = time.process_time()
        mask_pii(block)
        seconds, size = seconds + time.process_time() - started, size + block.nbytes
        utf8 = utf8_of(block)
        for _, start, end, kind in find_pii(utf8):
            kinds[kind] += 1
            parts = ((max(start - 40, 0), start), (start, min(end, start + 60)), (end, end + 20))
            around = (utf8.items[a:b].tobytes().decode(errors="ignore") for a, b in parts)
            shown.append("{} {!r} ⟦{!r}⟧ {!r}".format(kind, *around))
    print(f"{size / 1e6:.0f} MB in {seconds:.2f} CPU-seconds: {dict(kinds)}")
    print(*random.Random(0).sample(shown, min(sample, len(shown))), sep="\n")


def main(data: Folder, sample: int = 0) -> None:
    score_cases(labelled_cases())
    survey(data, sample)


if __name__ == "__main__":
    run(main)
