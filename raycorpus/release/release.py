"""A release, as the Python API offers it."""

import os
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from raycorpus.release.folder import ReleaseFolder

Place = str | os.PathLike[str]


class Release(ReleaseFolder):
    """A finished release, by its folder or URL. Each method loads only the code it needs."""

    def __repr__(self) -> str:
        return f"Release({self.path!r})"

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    def ledger(self, columns: Sequence[str] | None = None) -> pa.Table:
        """One row for each input record. For a ledger larger than memory, use `sql`."""
        return pa.concat_tables(self.table(name, columns) for name in self.ledger_files)

    def sql(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        """Rows of a DuckDB query over the views `ledger`, `texts` and `documents`."""
        from raycorpus.release.sql import open_views, rows

        with open_views(self) as db:
            return rows(db, query, *parameters)

    def verify(self) -> list[str]:
        """Every structural fault. An empty list means that the release is sound."""
        from raycorpus.release.verify import verify

        return verify(self)

    def trace(self, shard: str, token: int, *, source: bool = False) -> dict[str, Any]:
        """Where token number `token` of the `.bin` file `shard` came from.

        With `source`, also fetches the original record and checks it against the manifest.
        """
        from raycorpus.release.trace import trace

        return trace(self, shard, token, source=source)

    def explain(self, id_or_url: str) -> dict[str, Any]:
        """One record: its origin, measurements, edits, decision, relatives and token positions."""
        from raycorpus.release.explain import explain

        return explain(self, id_or_url)

    def diff(
        self, later: Place, *, records: Place | None = None, html: Place | None = None
    ) -> dict[str, Any]:
        """What changed from this release to `later`, and why.

        `records` is a Parquet file to write with every changed record, and `html` a page.
        """
        from raycorpus.release.diff.compare import compare

        return compare(self, Release(later), records, html)
