"""What all families of measurements share: one load of a block, and nulls for unreadable rows."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.text.texts import Texts

Plan = dict[str, Task[Blob]]  # the tasks for one block, by family


@lru_cache(maxsize=1)
def load_texts(store: Store, texts: Blob) -> Texts:
    return Texts(store.table(texts)["text"])


@dataclass(frozen=True)
class Measurement(Task[Blob]):
    """Each family has its own key. Those missing for a block run in turn and share its views."""

    texts: Blob

    @abstractmethod
    def measure(self, texts: Texts, store: Store) -> pa.Table: ...

    def shares(self) -> object:
        return self.texts

    def run(self, store: Store) -> Blob:
        texts = load_texts(store, self.texts)
        table = self.measure(texts, store)
        if texts.missing.any():
            nulled = [pc.if_else(texts.missing, None, column) for column in table.columns]
            table = pa.table(nulled, names=table.column_names)
        return store.put_table(table)
