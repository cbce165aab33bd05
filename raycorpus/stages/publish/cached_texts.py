"""Opens the blocks of text that a release's `run.json` locates in the cache."""

from typing import Any, Literal

import pyarrow as pa

from raycorpus.engine.store import Blob, DamagedBlobError, Store
from raycorpus.release.blocks import BlockTexts


def block_texts(
    store: Store,
    run: dict[str, Any],
    view: Literal["texts", "texts_as_read"],
    *,
    may_be_gone: bool = False,
) -> BlockTexts:
    """`texts_as_read` are the texts before repeated passages were removed."""
    blocks = run["blocks"]

    def read(number: int) -> pa.ChunkedArray | None:
        try:
            return store.table(Blob(**blocks[number][view]))["text"]
        except DamagedBlobError:
            if may_be_gone:
                return None
            raise

    return BlockTexts([block["rows"] for block in blocks], read)
