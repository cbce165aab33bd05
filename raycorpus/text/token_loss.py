"""Estimates how much text a tokenizer turns into its unknown token, or drops without a trace.

Passages are encoded, and the letters, digits, punctuation and symbols that their tokens spell are
counted against those that they had. Spaces, case and accents, which tokenizers change on purpose,
do not count.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, values
from raycorpus.text.byte_alphabet import spell, unspell
from raycorpus.text.tokens import ids_of, load_tokenizer

_PASSAGES, _PASSAGE_BYTES = 256, 256
_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
_CUT_WORD = re.compile(r"\A(?:\S{0,32}\s|[!-~]*)")


@lru_cache(maxsize=2)
def is_lossless(document: bytes) -> bool:
    """Whether it has a token for every byte and removes nothing, as a trained one does."""
    settings = orjson.loads(document.decode("utf-8-sig"))
    model, steps = settings["model"], orjson.dumps(settings.get("pre_tokenizer"))
    return (
        model.get("type") == "BPE"
        and not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        and settings.get("normalizer") in (None, {"type": "NFC"})
        and b'"ByteLevel"' in steps
        and not re.search(rb'"Removed"|"CharDelimiterSplit"', steps)
        and all(letter in model["vocab"] for letter in spell(bytes(range(256))))
    )


def lost_share(document: bytes, texts: pa.Array) -> float:
    """`document` is a `tokenizer.json`."""
    tokenizer = load_tokenizer(document)
    piece, unknown = _vocabulary(document)
    # A text may spell the unknown token, and loses nothing by being encoded as it.
    passages = [text.replace(unknown, " ") if unknown else text for text in _sample(texts)]
    if not (given := _size("".join(passages))):
        return 0.0
    ids = np.concatenate(ids_of(tokenizer, passages)).tolist()
    spelled = b"".join(map(piece, ids)).decode(errors="ignore")
    return max(0.0, 1 - _size(spelled) / given)


def _sample(texts: pa.Array) -> list[str]:
    """Passages at even distances, so that each text counts by its length."""
    offsets = offsets_of(values(pc.binary_length(texts)))
    if offsets[-1] <= _PASSAGES * _PASSAGE_BYTES:
        return list(texts.to_pylist())
    places = np.linspace(0, offsets[-1], _PASSAGES, endpoint=False).astype(np.int64)
    passages = []
    for place, row in zip(places, np.searchsorted(offsets, places, "right") - 1, strict=True):
        first, last = offsets[row : row + 2]
        start = max(first, min(place, last - _PASSAGE_BYTES))
        end = min(start + _PASSAGE_BYTES, last)
        passage = (
            texts[row].as_buffer()[start - first : end - first].to_pybytes().decode(errors="ignore")
        )
        # Half a word may be unknown where the whole one is not.
        passage = _CUT_WORD.sub("", passage) if start > first else passage
        passages.append(_CUT_WORD.sub("", passage[::-1])[::-1] if end < last else passage)
    return passages


def _size(text: str) -> int:
    return sum(_size_of(character) * count for character, count in Counter(text).items())


@cache
def _size_of(character: str) -> int:
    """The same before and after any normaliser. SentencePiece writes a space as U+2581."""
    parts = unicodedata.normalize("NFKD", character.casefold()).replace("\u2581", "")
    return sum(unicodedata.category(part)[0] in "LNPS" for part in parts)


@lru_cache(maxsize=2)
def _vocabulary(document: bytes) -> tuple[Callable[[int], bytes], str | None]:
    """From an id to the text that it keeps; and how the unknown token is spelled."""
    tokenizer, settings = load_tokenizer(document), orjson.loads(document.decode("utf-8-sig"))
    model, added = settings["model"], tokenizer.added_tokens
    steps = orjson.dumps([settings.get("normalizer"), settings.get("pre_tokenizer")])
    is_byte_level = b'"ByteLevel"' in steps
    unknown = model.get("unk_token")
    if model.get("unk_id") is not None:
        unknown = tokenizer.id_to_token(model["unk_id"])
    prefix, suffix = (
        model.get(k) or "" for k in ("continuing_subword_prefix", "end_of_word_suffix")
    )

    @cache
    def piece(id: int) -> bytes:
        token = tokenizer.id_to_token(id) or ""
        if token == unknown:
            return b""
        if byte := _BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(byte[1])
        if id in added:
            return token.encode()
        token = token.removeprefix(prefix).removesuffix(suffix) or token
        return unspell(token) if is_byte_level else token.encode()

    return piece, unknown
