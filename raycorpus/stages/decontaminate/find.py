"""Searches each block for evaluation items, and counts what was found."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import codes, nest, place, run_starts, single, values
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import CONTAMINATED
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.measure.measurement import Measurement
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.text.columns import count, label, number
from raycorpus.text.overlap.index import Index
from raycorpus.text.overlap.search import Searcher
from raycorpus.text.texts import Texts

COLUMNS = {
    "contamination_items": count("evaluation items found in the text"),
    "contamination_benchmark": label("the benchmark of the item found most completely"),
    "contamination_item": label("that item, as FILE:NUMBER, like a locator"),
    "contamination_share": number("units found, of the item's, its question's or its answer's"),
    "contamination_start": count("the code point of the cleaned text at which the item starts"),
    "contamination_end": count("the code point before which it ends"),
}
_ITEMS = "contamination.items"


@lru_cache(maxsize=1)
def _load(store: Store, index: Blob, names: Blob) -> tuple[Searcher, pa.Table]:
    return Searcher(Index.from_table(store.table(index))), store.table(names)


@dataclass(frozen=True)
class FindItems(Measurement):
    index: Blob
    names: Blob

    def measure(self, texts: Texts, store: Store) -> pa.Table:
        searcher, names = _load(store, self.index, self.names)
        found, size = searcher.search(texts), len(texts)
        rows, named = values(found["row"]), names.take(found["item"])
        best = run_starts(rows)
        shown = {"benchmark": named["benchmark"], "item": named["locator"]}
        shown |= {name: found[name].cast(pa.int64()) for name in ("start", "end")}
        shown["share"] = found["share"]
        columns = {
            f"contamination_{name}": place(column.filter(best), rows[best], size)
            for name, column in shown.items()
        }
        # One reason for each benchmark: a dump of a whole benchmark would give thousands.
        told = np.sort(np.unique(rows << 32 | codes(named["benchmark"]), return_index=True)[1])
        details = [
            "{benchmark} {item} at {start}-{end}".format(**one)
            for one in pa.table(shown).take(told).to_pylist()
        ]
        why = (found["share"].take(told), named["limit"].take(told), pa.array(details, pa.string()))
        return pa.table(
            columns
            | {
                "contamination_items": np.bincount(rows, minlength=size),
                "contamination.reasons": rejection_column(
                    reasons(rows[told], CONTAMINATED, *why), size
                ),
                _ITEMS: nest(found["item"], rows, size),
            }
        )


@dataclass(frozen=True)
class Tallied:
    hits: dict[str, int]  # input records, by benchmark
    items: list[int]


@dataclass(frozen=True)
class Tally(Task[Tallied]):
    blocks: list[tuple[Blob, Blob]]  # what was found, and the records
    names: Blob

    def run(self, store: Store) -> Tallied:
        benchmarks = store.table(self.names, ["benchmark"])["benchmark"]
        hits = []
        for block, (found, records) in enumerate(self.blocks):
            is_input = store.table(records, ["segment_start"])[0].is_null()
            lists = single(store.table(found, [_ITEMS])[0].filter(is_input))
            rows, items = values(pc.list_parent_indices(lists)), pc.list_flatten(lists)
            hits.append(pa.table({"record": rows + (block << 32), "item": items}))
        table = pa.concat_tables(hits)
        table = table.append_column("benchmark", benchmarks.take(table["item"]))
        counts = table.group_by("benchmark").aggregate([("record", "count_distinct")])
        return Tallied(
            dict(sorted(zip(*counts.to_pydict().values(), strict=True))),
            np.unique(values(table["item"])).tolist(),
        )
