"""The records of a partition of families, and which of them copy which."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, run_starts, to_matrix, values
from raycorpus.config.dedup import Dedup
from raycorpus.kernels import Array, frozen
from raycorpus.text.fingerprint import BLANK
from raycorpus.text.similarity import find_originals, variants_of

_PRIORITY = [
    ("family", "ascending"),
    ("source", "ascending"),
    ("seniority", "descending"),
    ("intact", "descending"),
    ("chars", "descending"),
    ("id", "ascending"),
]


class Members:
    """The records of some families, each family in order of priority."""

    def __init__(self, table: pa.Table, sketches: pa.Table, dedup: Dedup) -> None:
        self.table = table.sort_by(_PRIORITY)
        self.nodes, self.ids = values(self.table["node"]), self.table["id"]
        self.threshold = dedup.threshold
        self._strictly = variants_of(self.table, across_scripts=dedup.across_scripts)
        self._loosely = variants_of(self.table, across_scripts=True, loosely=True)
        blank = values(pc.equal(self.table["fingerprint"], BLANK))
        self.text = np.where(blank, -1 - np.arange(len(blank)), codes(self.table["fingerprint"]))
        self._sketches = to_matrix(sketches["sketch"], np.uint16)
        self._sketch = values(pc.index_in(self.table["sketch_hash"], sketches["sketch_hash"]))

    def positions(self, nodes: pa.ChunkedArray) -> Array:
        return values(pc.index_in(nodes, self.table["node"]))

    def originals(
        self, rows: Array, given: Array | None = None, *, loosely: bool = False
    ) -> tuple[Array, Array]:
        """For each of `rows`, the one among them that it copies (or -1), and how similar it is.

        Originals are those that `given` marks, or else every row that is not itself a copy.
        `loosely` is for what must reach every copy: script and incidental numbers do not count.
        """
        family = values(self.table["family"])
        if given is not None:
            rows = rows[np.lexsort((~given[rows], family[rows]))]
        _, first, text = np.unique(self.text[rows], return_index=True, return_inverse=True)
        head = rows[first][text]  # exact copies collapse first, however many they are
        heads = rows[np.sort(first)]
        heads = heads[values(self.table["sketch_hash"])[heads] != 0]
        found, scores = find_originals(
            frozen(self._sketches[self._sketch[heads]]),
            (self._loosely if loosely else self._strictly).take(heads),
            np.append(np.flatnonzero(run_starts(family[heads])), len(heads)),
            self.threshold,
            None if given is None else given[heads],
        )
        original, similarity = np.full(len(family), -1), np.ones(len(family))
        near = found >= 0
        original[heads[near]], similarity[heads[near]] = heads[found[near]], scores[near]
        is_original = original[head] < 0 if given is None else given[head]
        original[rows] = np.where(is_original & (head != rows), head, original[head])
        similarity[rows] = similarity[head]
        return original, similarity
