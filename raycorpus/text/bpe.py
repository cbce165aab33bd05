"""Trains a byte-level BPE tokenizer and writes it as a `tokenizer.json`."""

from collections.abc import Iterable
from itertools import pairwise

import orjson
import rustbpe

from raycorpus.text.byte_alphabet import spell

# One digit to a token, and a word with the space or mark before it. This is the pattern of Qwen's
# tokenizers, for which `tokenizers` has a fast path.
PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# The same with bounded runs: training time grows with the square of an unspaced run's length.
_TRAINING_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}{1,24}|\p{N}"
    r"| ?[^\s\p{L}\p{N}]{1,24}[\r\n]{0,4}|\s{0,24}[\r\n]{1,4}|\s{1,32}(?!\S)|\s{1,32}"
)


def train_bpe(texts: Iterable[str], vocab_size: int, eos: str) -> bytes:
    """A tokenizer with at most `vocab_size` ids, the last of them `eos`."""
    trainer = rustbpe.Tokenizer()
    trainer.train_from_iterator(iter(texts), vocab_size - 1, pattern=_TRAINING_PATTERN)
    ranks: dict[bytes, int] = {}
    merges = []
    for token, _ in sorted(trainer.get_mergeable_ranks(), key=lambda entry: entry[1]):
        token = bytes(token)
        parts = _merged(token, ranks)
        if len(token) == 1 or (len(parts) == 2 and spell(token) != eos):
            ranks[token] = len(ranks)
            merges += [list(map(spell, parts))] if len(token) > 1 else []
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": False,
    }
    split = {
        "type": "Split",
        "pattern": {"Regex": PATTERN},
        "behavior": "Isolated",
        "invert": False,
    }
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    vocab = {spell(token): rank for token, rank in ranks.items()}
    return orjson.dumps(
        {
            "version": "1.0",
            "added_tokens": [{"id": len(vocab), "content": eos, "special": True, **flags}],
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
            "decoder": byte_level,
            "model": {"type": "BPE", "vocab": vocab, "merges": merges},
        }
    )


def _merged(token: bytes, ranks: dict[bytes, int]) -> list[bytes]:
    """What the tokens learnt so far make of `token`: the two parts whose merge it is."""
    parts = [token[i : i + 1] for i in range(len(token))]
    while known := [
        (ranks[a + b], i) for i, (a, b) in enumerate(pairwise(parts)) if a + b in ranks
    ]:
        _, i = min(known)
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return parts
