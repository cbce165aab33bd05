"""Turns text into token ids with a Hugging Face tokenizer."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from raycorpus.errors import UserError

_DROPOUT = re.compile(r'"dropout"\s*:\s*[01]\.[\deE+-]+')  # a token "dropout" has a whole number


@lru_cache(maxsize=2)
def load_tokenizer(document: bytes) -> tokenizers.CompiledTokenizer:
    """From the content of a `tokenizer.json`, less whatever would cut, pad or randomise."""
    steady = _DROPOUT.sub('"dropout":null', document.decode("utf-8-sig"))
    tokenizer = tokenizers.Tokenizer.from_str(steady)
    tokenizer.truncation = tokenizer.padding = None
    return tokenizer.compile()


def end_token(tokenizer: tokenizers.CompiledTokenizer, eos: str) -> int:
    if (found := tokenizer.token_to_id(eos)) is None:
        special = [token.content for token in tokenizer.added_tokens.values()]
        raise UserError(
            f"tokenizer.eos: the tokenizer has no token '{eos}'. "
            f"Set it to one of its special tokens: {', '.join(special[:20]) or 'it has none'}."
        )
    return found


def token_type(largest_id: int) -> str:
    return "uint16" if largest_id < 1 << 16 else "int32"  # Megatron's index has no uint32


def encode(
    tokenizer: tokenizers.CompiledTokenizer, texts: list[str], eos: int, dtype: str
) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
    """All texts' ids back to back, each ended by `eos`, and each text's count of them."""
    documents = ids_of(tokenizer, texts)
    ids, lengths = _joined(documents, eos, dtype)
    if np.count_nonzero(ids == eos) > len(texts):
        documents = [
            _without_eos(tokenizer, text, eos) if eos in own else own
            for text, own in zip(texts, documents, strict=True)
        ]
        ids, lengths = _joined(documents, eos, dtype)
    return ids, lengths


def ids_of(tokenizer: tokenizers.CompiledTokenizer, texts: list[str]) -> list[NDArray[Any]]:
    tokenizers.set_max_threads(1)  # the engine already runs one task for each core
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False, encode_special_tokens=True)
    return [np.from_dlpack(encoding.ids_dlpack) for encoding in encodings]


def _joined(
    documents: list[NDArray[np.integer]], eos: int, dtype: str
) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
    lengths = np.fromiter(map(len, documents), np.int64, len(documents))
    ids = np.concatenate([np.empty(0, dtype), *documents], dtype=dtype, casting="unsafe")
    return np.insert(ids, np.cumsum(lengths), eos), lengths + 1


def _without_eos(
    tokenizer: tokenizers.CompiledTokenizer, text: str, eos: int
) -> NDArray[np.integer]:
    """Encodes `text` in parts, cut inside each EOS that it spells.

    The library keeps only special tokens as text. An EOS may be an added token that is not marked
    special, or a piece of the model's own vocabulary, as in most Unigram tokenizers.
    """
    spelling = tokenizer.id_to_token(eos) or ""
    if len(text) < 2:
        raise UserError(
            f"tokenizer.eos: the ordinary text {text!r} is encoded as '{spelling}', so that token "
            "cannot mark where documents end. Set it to a special token."
        )
    inside = [match.start() + 1 for match in re.finditer(re.escape(spelling), text)]
    # A normaliser may make the spelling out of other characters: halving finds those.
    cuts = inside if inside and len(spelling) > 1 else [len(text) // 2]
    parts = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    return np.concatenate(
        [
            _without_eos(tokenizer, part, eos) if eos in own else own
            for part, own in zip(parts, ids_of(tokenizer, parts), strict=True)
        ]
    )
