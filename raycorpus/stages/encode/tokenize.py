"""Tokenizes the kept records of one block."""

from dataclasses import dataclass

import pyarrow as pa

from raycorpus.arrays import offsets_of
from raycorpus.engine.store import Blob, Store, table_bytes
from raycorpus.engine.task import Task
from raycorpus.stages.encode.tokenizer import Vocabulary
from raycorpus.text.tokens import encode, load_tokenizer


@dataclass(frozen=True)
class Tokenized:
    tokens: Blob  # one list of ids for each kept record
    lengths: Blob  # its row and its count of ids


@dataclass(frozen=True)
class Tokenize(Task[Tokenized]):
    texts: Blob
    kept_rows: Blob
    vocabulary: Vocabulary

    def run(self, store: Store) -> Tokenized:
        rows = store.table(self.kept_rows)["row"]
        texts = store.table(self.texts)["text"].take(rows).to_pylist()
        tokenizer = load_tokenizer(store.get(self.vocabulary.file))
        ids, lengths = encode(tokenizer, texts, self.vocabulary.eos_id, self.vocabulary.dtype)
        tokens = pa.table({"tokens": pa.LargeListArray.from_arrays(offsets_of(lengths), ids)})
        counts = pa.table({"row": rows, "length": lengths})
        return Tokenized(store.put(table_bytes(tokens, None)), store.put_table(counts))
