"""Fits a tokenizer to a bounded sample of `train`. No other split is ever read here."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.encode.tokenizer import Vocabulary, vocabulary_of
from raycorpus.text.bpe import train_bpe

_PASSAGE_CHARS = 2048


@dataclass(frozen=True)
class SampleTrain(Task[Blob]):
    """Takes passages by hash, so that every byte has the same chance, in a book or a post."""

    texts: Blob
    kept: Blob
    share: float

    def run(self, store: Store) -> Blob:
        kept = store.table(self.kept)
        rows = kept["row"].filter(pc.equal(kept["split"], "train"))
        chosen = []
        for text in store.table(self.texts)["text"].take(rows).to_pylist():
            # By its place in its text: by content, a repeated passage would come in every time.
            seed = xxhash.xxh3_64_intdigest(text.encode())
            chosen += [
                text[start : start + _PASSAGE_CHARS].encode()
                for start in range(0, len(text), _PASSAGE_CHARS)
                if xxhash.xxh3_64_intdigest(start.to_bytes(8), seed) < self.share * 2**64
            ]
        return store.put_table(pa.table({"text": pa.array(chosen, pa.large_string())}))


@dataclass(frozen=True)
class FitTokenizer(Task[Vocabulary]):
    samples: list[Blob]
    vocab_size: int
    eos: str

    def run(self, store: Store) -> Vocabulary:
        texts = (text for blob in self.samples for text in store.table(blob)["text"].to_pylist())
        return vocabulary_of(store, train_bpe(texts, self.vocab_size, self.eos), self.eos)
