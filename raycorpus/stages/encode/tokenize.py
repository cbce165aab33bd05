"""Tokenizes the kept records of one block."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, single, values
from raycorpus.engine.store import Blob, DamagedBlobError, Store, table_bytes
from raycorpus.engine.task import Task, content_key, result_codec
from raycorpus.stages.encode.tokenizer import Vocabulary
from raycorpus.text.token_loss import is_lossless, lost_share
from raycorpus.text.tokens import encode, load_tokenizer
from raycorpus.versions import code_version


@dataclass(frozen=True)
class Tokenized:
    tokens: Blob  # the row and the ids of each kept record
    lengths: Blob  # its row and its count of ids
    text_bytes: int  # of the kept records; 0 for a tokenizer that cannot lose text
    lost_share: float  # of their text, which the tokens do not spell


@dataclass(frozen=True)
class Tokenize(Task[Tokenized]):
    texts: Blob
    kept_rows: Blob
    vocabulary: Vocabulary

    def latest_key(self) -> str:
        """Holds the key of this block's newest tokens, whichever records were kept then.

        It names no file, so it never makes `gc` spare tokens that no release needs.
        """
        return content_key(["latest tokens", code_version(__name__), self.texts, self.vocabulary])

    def run(self, store: Store) -> Tokenized:
        rows = store.table(self.kept_rows)["row"]
        # A moved limit changes a few records in most blocks, so only those few are encoded.
        parts = self._earlier_tokens(store)
        missing = np.setdiff1d(values(rows), values(parts[0]["row"]) if parts else [])
        if len(missing) or not parts:
            parts.append(self._encode(store, missing))
        tokens = pa.concat_tables(parts)
        if not tokens["row"].equals(rows):
            tokens = tokens.take(pc.index_in(rows, tokens["row"]))
        lengths = pa.table({"row": rows, "length": pc.list_value_length(tokens["tokens"])})
        store.commit(self.latest_key(), self.key().encode())
        stored = store.put(table_bytes(tokens, None)), store.put_table(lengths)
        return Tokenized(*stored, *self._loss(store, rows))

    def _loss(self, store: Store, rows: pa.ChunkedArray) -> tuple[int, float]:
        if is_lossless(document := store.get(self.vocabulary.file)):
            return 0, 0.0
        kept = single(store.table(self.texts)["text"].take(rows))
        return pc.sum(pc.binary_length(kept), min_count=0).as_py(), lost_share(document, kept)

    def _earlier_tokens(self, store: Store) -> list[pa.Table]:
        key = store.committed(self.latest_key())
        if latest := key and store.committed(key.decode()):
            with suppress(DamagedBlobError):
                return [store.table(result_codec(Tokenize).validate_json(latest).tokens)]
        return []

    def _encode(self, store: Store, rows: np.ndarray) -> pa.Table:
        texts = store.table(self.texts)["text"].take(rows).to_pylist()
        tokenizer = load_tokenizer(store.get(self.vocabulary.file))
        ids, lengths = encode(tokenizer, texts, self.vocabulary.eos_id, self.vocabulary.dtype)
        return pa.table(
            {"row": rows, "tokens": pa.LargeListArray.from_arrays(offsets_of(lengths), ids)}
        )
