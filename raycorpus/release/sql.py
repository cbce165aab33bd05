"""DuckDB over a release's Parquet files, within bounded memory."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.folder import REPAIR, ReleaseFolder
from raycorpus.release.layout import SOURCE_INDEX, TEXT

Database = duckdb.DuckDBPyConnection


@contextmanager
def database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="raycorpus-") as spill:
        settings: dict[str, Any] = {
            "memory_limit": "1GB",
            "threads": 2,
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,  # it would download them
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield connection
            except duckdb.Error as error:
                if (advice := _advice(error, spill)) is None:
                    raise
                raise UserError(
                    f"A query failed ({str(error).splitlines()[0]}). {advice}"
                ) from error


def _advice(error: duckdb.Error, spill: str) -> str | None:
    """What the user can do about an error of storage. Any other is a fault of the query."""
    if spill in str(error) or "max_temp_directory_size" in str(error):
        return f"Set TMPDIR to a folder with more room than {files.parent(spill)}."
    # A corrupt page raises the base class, and a corrupt footer names its file.
    names_a_file = isinstance(error, duckdb.InvalidInputException) and ".parquet" in str(error)
    return REPAIR if names_a_file or type(error) in (duckdb.Error, duckdb.IOException) else None


def add_view(
    db: Database, view: str, release: ReleaseFolder, names: list[str], *, numbered: bool = False
) -> None:
    """A view of some of a release's files. A `numbered` one has `file_row_number`.

    `filename` says which file holds each row, except in the ledger, where users name columns.
    """
    if files.is_remote(release.path) and not db.filesystem_is_registered("s3"):
        db.register_filesystem(files.filesystem(release.path))
    urls = [glob.escape(release.url(name)) for name in names]
    named = not names[0].startswith("ledger/")
    scan = db.read_parquet(urls, filename=named, file_row_number=numbered, hive_partitioning=False)
    scan.create_view(view)


def quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def literal(value: str | None) -> str:
    """`value` as SQL, for the places that take no parameter."""
    return "NULL" if value is None else str(duckdb.ConstantExpression(value))


@contextmanager
def open_views(release: ReleaseFolder) -> Iterator[Database]:
    """A database with the views `ledger`, `texts` and `documents` (the source indexes)."""
    with database() as db:
        add_view(db, "ledger", release, release.ledger_files)
        for view, part, schema in (("texts", "text", TEXT), ("documents", "sources", SOURCE_INDEX)):
            if release.shards:
                add_view(db, view, release, [getattr(shard, part) for shard in release.shards])
            else:
                db.register(
                    view, schema.empty_table().append_column("filename", schema.empty_table()[0])
                )
        yield db


def rows(db: Database, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
