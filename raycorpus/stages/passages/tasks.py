"""Blocks send their passages' hashes, partitions choose who keeps each, and blocks cut the rest.

The keeper is the text with the smallest hash. Exact copies therefore stay exact copies, passages
that recur together stay together, and the order of the input does not matter.
"""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, run_heads, run_starts, single, values
from raycorpus.config.curation import RepeatedPassages
from raycorpus.engine.shuffle import Inbox, Scattered, gather, scatter, spread
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.kernels import Array
from raycorpus.stages.origins import origins_of
from raycorpus.text.columns import count, label
from raycorpus.text.passages import cut_passages, find_passages
from raycorpus.text.texts import Texts

COLUMNS = {
    "passages_removed": count("stretches of repeated lines and paragraphs that were cut"),
    "passage_chars_removed": count("code points in those stretches"),
    "passage_spans": label("the stretches, as JSON [[start, end], ...] in the text before the cut"),
}
_VERDICTS = pa.schema({"passage": pa.int64(), "keeper": pa.int64()})


@dataclass(frozen=True)
class Listed:
    passages: Blob
    holders: Scattered


@dataclass(frozen=True)
class ListPassages(Task[Listed]):
    block: int
    texts: Blob
    records: Blob
    settings: RepeatedPassages
    partitions: int

    def run(self, store: Store) -> Listed:
        records = store.table(self.records, ["segments"])
        found, wholes = find_passages(Texts(store.table(self.texts)[0]), self.settings.min_units)
        # A long document is released as its pieces, and they count as one text.
        row, start, end, passage = found[values(records["segments"].is_null())[found[:, 0]]].T
        document = origins_of(records)[row]
        text = wholes[document]
        order = np.argsort(text, kind="stable")
        order = order[np.argsort(passage[order], kind="stable")]
        distinct = order[run_starts(passage[order], text[order])]
        # More holders than this change nothing, and a site-wide footer would swamp its partition.
        rank = np.arange(len(distinct)) - run_heads(run_starts(passage[distinct]))
        sent = distinct[rank < self.settings.min_texts]
        block = np.full(len(sent), self.block, np.int32)
        holders = pa.table({"passage": passage[sent], "text": text[sent], "block": block})
        listed = {"row": row, "start": start, "end": end, "document": document}
        return Listed(
            store.put_table(pa.table(listed | {"passage": passage, "text": text})),
            scatter(store, holders, spread(passage[sent], self.partitions), self.partitions),
        )


@dataclass(frozen=True)
class ChooseKeepers(Task[Scattered]):
    holders: Inbox
    min_texts: int
    blocks: int

    def run(self, store: Store) -> Scattered:
        passage, text, block = map(values, gather(store, self.holders).columns)
        ordered = np.sort(passage)
        common = ordered[self.min_texts - 1 :]
        common = common[common == ordered[: len(common)]]
        rows = np.flatnonzero(np.isin(passage, common))
        rows = rows[np.lexsort((text[rows], passage[rows]))]
        passage, text, block = passage[rows], text[rows], block[rows]
        heads = run_heads(run_starts(passage))
        recurs = np.bincount(heads, run_starts(passage, text))[heads] >= self.min_texts
        verdicts = pa.table([passage, text[heads]], schema=_VERDICTS).filter(recurs)
        return scatter(store, verdicts, block[recurs], self.blocks)


@dataclass(frozen=True)
class Edited:
    texts: Blob
    text_bytes: int
    edits: Blob


@dataclass(frozen=True)
class CutPassages(Task[Edited]):
    texts: Blob
    passages: Blob
    verdicts: Inbox

    def run(self, store: Store) -> Edited:
        texts = single(store.table(self.texts)[0])
        surplus = _surplus(store.table(self.passages), gather(store, self.verdicts, _VERDICTS))
        edits = {
            row: cut_passages(texts[row].as_py(), [(start, end) for _, start, end in spans])
            for row, spans in groupby(surplus.tolist(), itemgetter(0))
        }
        rows, size = np.array(list(edits), np.int64), len(texts)
        cuts = [own for _, own in edits.values()]

        def counted(counts: list[int]) -> pa.Array:
            column = place(pa.array(counts, pa.int64()), rows, size).fill_null(0)
            return pc.if_else(texts.is_valid(), column, None)

        spans = pa.array([orjson.dumps(own) for own in cuts], pa.string())
        columns = [
            counted([len(own) for own in cuts]),
            counted([sum(end - start for start, end in own) for own in cuts]),
            place(spans, rows, size),
        ]
        shorter = pa.array([text.encode() for text, _ in edits.values()], texts.type)
        edited = pc.coalesce(place(shorter, rows, size), texts)
        return Edited(
            store.put_table(pa.table({"text": edited})) if edits else self.texts,
            pc.sum(pc.binary_length(edited), min_count=0).as_py(),
            store.put_table(pa.table(columns, names=list(COLUMNS))),
        )


def _surplus(passages: pa.Table, verdicts: pa.Table) -> Array:
    """The row, start and end, in order, of each recurring passage but its keeper's first."""
    verdict = pc.index_in(passages["passage"], verdicts["passage"])
    passages = passages.filter(verdict.is_valid())
    row, start, end, document, passage, text = map(values, passages.columns)
    order = np.lexsort((start, row, document, passage))
    first = np.zeros(len(order), bool)
    first[order] = run_starts(passage[order], document[order])
    kept = first & (text == values(verdicts["keeper"].take(verdict.drop_null())))
    order = np.lexsort((start, row))
    cut = order[~kept[order]]
    return np.column_stack((row[cut], start[cut], end[cut]))
