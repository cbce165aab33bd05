"""Turns text into token ids with a Hugging Face tokenizer."""

from functools import lru_cache

import numpy as np
import tokenizers
from numpy.typing import NDArray

from raycorpus.errors import UserError


@lru_cache(maxsize=2)
def load_tokenizer(document: bytes) -> tokenizers.CompiledTokenizer:
    """From the content of a `tokenizer.json`, less whatever would cut, pad or randomise."""
    tokenizer = tokenizers.Tokenizer.from_str(document.decode("utf-8-sig"))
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
    tokenizers.set_max_threads(1)  # the engine already runs one task for each core
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False, encode_special_tokens=True)
    lengths = np.array([len(encoding) + 1 for encoding in encodings], np.int64)
    ids = np.full(lengths.sum(), eos, dtype)
    for encoding, end in zip(encodings, np.cumsum(lengths).tolist(), strict=True):
        ids[end - 1 - len(encoding) : end - 1] = np.from_dlpack(encoding.ids_dlpack)
    return ids, lengths
