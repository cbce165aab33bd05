"""Finds what the cache has lost of a block, in the release's shards or in the input files.

`gc` erases whole blocks, so that is common.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, single
from raycorpus.errors import UserError
from raycorpus.kernels import Array
from raycorpus.release.documents import find_documents
from raycorpus.release.origin import originals, pinned_file
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.reasons import has_reason
from raycorpus.takedown.stored import StoredRelease

Ledger = Callable[[list[str]], pa.Table]  # gives columns of one block


def texts_in_shards(release: StoredRelease, ledger: Ledger) -> pa.Array:
    """The texts of kept records, which are also those of their exact duplicates."""
    table = ledger(["id", "status", "split", "duplicate_of", "reasons"])
    is_exact = has_reason(table, "exact_duplicate")
    ids = pc.if_else(pc.equal(table["status"], "kept"), table["id"], None)
    ids = pc.if_else(is_exact, table["duplicate_of"], ids)
    wanted = (
        {"id": id, "source": id.partition(":")[0], "split": split}
        for id, split in zip(ids.to_pylist(), table["split"].to_pylist(), strict=True)
        if id is not None
    )
    found = [pa.table({"id": pa.nulls(0, pa.string()), "text": pa.nulls(0, pa.string())})]
    documents = []
    with release.tolerating("tokens"):
        documents = find_documents(release, wanted)
    for shard, own in groupby(documents, lambda document: document.shard):
        numbers, first = np.array([document.number for document in own]), 0
        with release.tolerating(shard.text), release.parquet(shard.text) as file:
            for group in range(file.num_row_groups):
                end = first + file.metadata.row_group(group).num_rows
                if len(rows := numbers[(numbers >= first) & (numbers < end)] - first):
                    found.append(file.read_row_group(group, ["id", "text"]).take(rows))
                first = end
    held = pa.concat_tables(found)
    return single(held["text"].cast(pa.large_string()).take(pc.index_in(ids, held["id"])))


def texts_in_inputs(release: StoredRelease, ledger: Ledger, rows: Array) -> pa.Array:
    """For a whole block: the texts of `rows`, cleaned as the release cleaned them."""
    table = ledger(["source", "locator", "segment_start", "segment_end"])
    found = {}
    for own, _, raw in in_inputs(release, table, rows):
        cleaned, _ = clean_texts(
            pa.array([raw], pa.large_string()), release.cleaning, release.edition
        )
        text = cleaned[0].as_py()
        for row in own:
            found[row] = text[
                table["segment_start"][row].as_py() : table["segment_end"][row].as_py()
            ]
    texts = pa.array(list(found.values()), pa.large_string())
    return place(texts, np.array(list(found), np.int64), len(table))


def in_inputs(
    release: StoredRelease, table: pa.Table, rows: Array
) -> Iterator[tuple[list[int], Any, str]]:
    """The rows at each locator, its record and its raw text, from files that are as pinned."""
    by_file: dict[tuple[str, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    wanted = table.select(["source", "locator"]).take(rows).to_pydict().values()
    for row, source, locator in zip(rows.tolist(), *wanted, strict=True):
        path, _, line = locator.rpartition(":")
        by_file[source, path][int(line)].append(row)
    for (source, path), by_line in by_file.items() if release.knows_inputs else ():
        with suppress(UserError, OSError):  # what stays lost is reported
            url = pinned_file(release, source, path)
            for number, record, raw in originals(release, source, url, sorted(by_line)):
                yield by_line[number], record, raw
