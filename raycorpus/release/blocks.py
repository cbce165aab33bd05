"""The texts of a ledger's rows, dropped ones too. They lie in the workspace, in blocks."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby

import pyarrow as pa


class BlockTexts:
    """A position is a row of the whole ledger. `read` gives a block's texts, or None if lost."""

    def __init__(self, rows: list[int], read: Callable[[int], pa.ChunkedArray | None]) -> None:
        self._starts, self._read = list(accumulate(rows, initial=0)), read

    def block_of(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def texts(self, positions: Iterable[int]) -> Iterator[tuple[int, str | None]]:
        """In order, without those of lost blocks. An unreadable record's text is None."""
        for block, own in groupby(sorted(positions), self.block_of):
            if (column := self._read(block)) is not None:
                yield from ((at, column[at - self._starts[block]].as_py()) for at in own)
