"""Finds records' texts again, to learn what the deny list must know of them.

`gc` erases whole blocks, so the cache often lacks them. They are then in the release or the inputs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.release.documents import find_documents, texts_of
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.origin import originals, pinned_file
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.deny.matching import denial_view
from raycorpus.stages.publish.cached_texts import block_texts
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts

_BATCH_CHARS = 4 << 20
_CHARS_PER_RECORD = 100  # so that a batch of very short texts is bounded too

Found = Iterator[tuple[int, str | None]]  # a row of the records, and its text


def views_of(
    release: ReleaseFolder, store: Store, records: pa.Table, read_inputs: bool
) -> pa.Table:
    """Each record's `fingerprint` and sketch, and whether its text `is_lost`.

    One whose text is lost has the ledger's fingerprint and no sketch.
    """
    rows: list[int] = []
    parts = []
    for batch in _batches(_texts(release, store, records, read_inputs)):
        texts = pa.array(list(batch.values()), pa.large_string())
        masked = Texts(denial_view(Texts(texts)))
        known = records["fingerprint"].take(pa.array(list(batch), pa.int64()))
        view = sketch(masked).append_column("is_lost", [pc.and_(texts.is_null(), known.is_valid())])
        parts.append(
            view.append_column(
                "fingerprint", pc.if_else(texts.is_valid(), fingerprints(masked), known)
            )
        )
        rows += batch
    return pa.concat_tables(parts).combine_chunks().take(np.argsort(rows))


def _batches(found: Found) -> Iterator[dict[int, str | None]]:
    batch: dict[int, str | None] = {}
    size = 0
    for row, text in found:
        if size > _BATCH_CHARS:
            yield batch
            batch, size = {}, 0
        batch[row] = text
        size += len(text or "") + _CHARS_PER_RECORD
    yield batch


def _texts(release: ReleaseFolder, store: Store, records: pa.Table, read_inputs: bool) -> Found:
    """Every row once, from the first place that has its text."""
    pending = np.ones(len(records), bool)

    def left() -> list[dict[str, Any]]:
        rows = np.flatnonzero(pending)
        own = records.take(rows).append_column("row", [rows])
        return list(own.filter(own["fingerprint"].is_valid()).to_pylist())

    def places() -> Iterator[Found]:
        yield _cached(release, store, records["position"].to_pylist())
        # A released text lacks its repeated passages, which a copy that comes back would have.
        edited = {name for name, source in release.sources.items() if source["repeated_passages"]}
        yield _released(release, (r for r in left() if r["source"] not in edited))
        if read_inputs:
            yield _from_inputs(release, left())
        yield _released(release, (r for r in left() if r["source"] in edited))
        yield ((row, None) for row in np.flatnonzero(pending).tolist())

    for found in places():
        for row, text in found:
            pending[row] = False
            yield row, text


def _cached(release: ReleaseFolder, store: Store, positions: list[int]) -> Found:
    rows = {position: row for row, position in enumerate(positions)}
    cached = block_texts(store, release.run, "texts_as_read", may_be_gone=True)
    return ((rows[position], text) for position, text in cached.texts(rows))


def _released(release: ReleaseFolder, records: Iterable[dict[str, Any]]) -> Found:
    """Kept records' texts, which are also those of their exact duplicates."""
    rows, kept = defaultdict(list), []
    for record in records:
        if record["status"] == "kept" or record["is_exact_duplicate"]:
            id = record["duplicate_of"] or record["id"]
            rows[id].append(record["row"])
            kept.append({"id": id, "source": id.partition(":")[0], "split": record["split"]})
    for id, text in texts_of(release, find_documents(release, kept)):
        yield from ((row, text) for row in rows[id])


def _from_inputs(release: ReleaseFolder, records: list[dict[str, Any]]) -> Found:
    by_file: defaultdict[tuple[str, str], defaultdict[int, list[dict[str, Any]]]]
    by_file = defaultdict(lambda: defaultdict(list))
    for record in records:
        path, _, line = record["locator"].rpartition(":")
        by_file[record["source"], path][int(line)].append(record)
    cleaning = Clean(**release.info["config"]["clean"])
    for (source, path), by_line in by_file.items():
        with suppress(UserError, OSError):  # what stays lost is reported
            url = pinned_file(release, source, path)
            for line, _, raw in originals(release, source, url, sorted(by_line)):
                [text] = clean_texts(pa.array([raw], pa.large_string()), cleaning)[0].to_pylist()
                yield from (
                    (r["row"], text[r["segment_start"] : r["segment_end"]]) for r in by_line[line]
                )
