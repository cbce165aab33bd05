"""Makes the entries by which denied records' texts are known again."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, values
from raycorpus.kernels import Array
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.entries import ENTRIES, FORMAT_VERSION, with_columns
from raycorpus.stages.deny.matches import Matches
from raycorpus.stages.deny.runs import runs_of
from raycorpus.stages.deny.views import Records, View
from raycorpus.text.fingerprint import BLANK

# With more numbers, a text is likely a form, such as a daily bulletin, that others fill in too.
_MOST_NUMBERS = 6
_NUMBER = r"\p{Nd}[\p{Nd}.,:/-]*"


def names_of(records: Records, found: Matches, rows: Array) -> pa.Table:
    """Entries that say why these rows are denied, and nothing yet of their texts."""
    via = pa.array(found.via[rows], pa.string())
    return with_columns(
        records.table.select(["id"]).take(rows),
        format_version=pa.repeat(FORMAT_VERSION, len(rows)),
        request=pa.array(found.request[rows], pa.string()),
        copy_of=pc.if_else(found.has_relation(rows, COPY_OF), via, None),
        descendant_of=pc.if_else(found.has_relation(rows, DESCENDANT_OF), via, None),
    )


def with_texts(names: pa.Table, view: View) -> pa.Table:
    """The entries with the hashes of their texts. One whose text is missing has no fingerprint."""
    sketches = view.sketches
    has_sketch = values(sketches["sketch_hash"]) != 0
    sketch = pc.if_else(has_sketch, sketches["sketch"].cast(pa.binary()), None)
    known = {"fingerprint": view.fingerprints, "sketch": sketch}
    formulaic = values(sketches["formulaic"])
    # Only where they are compared: the hash of a lone number would give it away.
    known["numbers"] = pc.if_else(formulaic & has_sketch, sketches["numbers"], None)
    if view.edition == 1:
        return with_columns(names, **known, masking=pa.repeat(1, len(names)))
    has_many = values(pc.count_substring_regex(view.texts.strings, _NUMBER)) > _MOST_NUMBERS
    known["words"] = pc.if_else(formulaic | has_many, None, view.words)
    known["operators"] = view.operators
    units = pa.array(view.texts.units.lengths(), mask=view.texts.missing)
    return with_columns(names, **known, units=units, runs=runs_of(view.texts))


def learn(records: Records, found: Matches, rows: Array) -> pa.Table:
    """Entries for the texts of `rows`, as read and as released, where those are at hand."""
    names, learned = names_of(records, found, rows), []
    documents = records.documents[rows]
    is_alone = (documents != rows) & found.has_relation(rows, "id") & (found.reach[documents] == 0)
    is_alone &= values(pc.match_substring_regex(names["request"], r"^id .*@\d+-\d+"))
    if is_alone.any():
        names = with_columns(names, **_documents(records, rows, documents, is_alone))
    as_read = records.views[0].take(rows)
    learned.append(with_texts(names, as_read))
    for view in (view.take(rows) for view in records.views[1:]):
        edited = pc.not_equal(view.fingerprints, as_read.fingerprints.fill_null(BLANK))
        at = np.flatnonzero(values(edited.fill_null(False)))
        entries = with_texts(names.take(at), view.take(at))
        entries = with_columns(entries, start=pa.nulls(len(at)))
        learned.append(entries.filter(pc.not_equal(entries["fingerprint"], BLANK)))
    excerpts = records.table["excerpt"].take(rows)
    if len(at := np.flatnonzero(values(excerpts.is_valid()) & found.has_relation(rows, "id"))):
        entries = with_texts(names.take(at), View(lambda: excerpts).take(at))
        learned.append(with_columns(entries, unreadable=pa.repeat(True, len(at))))
    entries = pa.concat_tables([ENTRIES.empty_table(), *learned])
    return entries.filter(entries["fingerprint"].is_valid())


def _documents(
    records: Records, rows: Array, documents: Array, is_alone: Array
) -> dict[str, pa.Array]:
    """Where in which document each segment lies, for those that are denied without it."""
    distinct, at = np.unique(documents[is_alone], return_inverse=True)
    view = records.views[0].take(distinct)
    starts = values(records.table["segment_start"].take(rows[is_alone])).tolist()
    before = [(view.strings[i].as_py() or "")[:end] for i, end in zip(at, starts, strict=True)]
    units = View(lambda: pa.array(before, pa.large_string())).texts.units.lengths()
    is_lost = view.texts.missing[at]
    known = {
        "document": view.fingerprints.fill_null(BLANK).take(at),
        "document_sketch": pc.if_else(is_lost, None, view.sketches["sketch"].take(at)),
        "start": pa.array(units, mask=is_lost),
    }
    return {
        name: place(column, np.flatnonzero(is_alone), len(rows)) for name, column in known.items()
    }
