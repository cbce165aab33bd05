"""Labels and verifies each generated record of a block."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.curation import carried
from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.origins import origins_of
from raycorpus.stages.synthetic.checks import UNVERIFIABLE, Checks

_DETAIL_CHARS = 120


@dataclass(frozen=True)
class Verified:
    verdicts: Blob  # `verified` for each input record: 1, 0 or null
    reasons: Blob
    present: list[str]  # the upstream fields that some record has


@dataclass(frozen=True)
class VerifyRecords(Task[Verified]):
    texts: Blob
    records: Blob
    upstream: Blob
    paths: list[str]
    checks: Checks | None
    clean: Clean

    def run(self, store: Store) -> Verified:
        origins = origins_of(store.table(self.records, ["segments"]))
        size = int(origins.max()) + 1  # a long record is verified whole
        upstream = store.table(self.upstream)[:size]
        fields = {path: upstream[carried(path)] for path in self.paths}
        verified: list[int | None] = [None] * size
        failed: list[tuple[int, str, str | None]] = []
        if self.checks:
            texts = store.table(self.texts)[0][:size]
            columns = {path: column.to_pylist() for path, column in fields.items()}
            with self.checks.opened() as failures_of:
                for row in np.flatnonzero(values(texts.is_valid())).tolist():
                    own = {path: column[row] for path, column in columns.items()}
                    failures = failures_of(texts[row].as_py(), own)
                    failed += [(row, *failure) for failure in failures]
                    if {rule for rule, _ in failures} != {UNVERIFIABLE}:
                        verified[row] = int(not failures)
        rows = np.array([row for row, _, _ in failed], np.int64)
        rules = pa.array([rule for _, rule, _ in failed], pa.string())
        # A detail may quote an upstream field, which has not been masked.
        details = [(detail or "").encode(errors="replace") for _, _, detail in failed]
        masked = clean_texts(pa.array(details, pa.large_string()), self.clean)[0]
        shown = pc.utf8_slice_codeunits(masked, 0, _DETAIL_CHARS).cast(pa.string())
        return Verified(
            store.put_table(pa.table({"verified": pa.array(verified, pa.int64())})),
            store.put_table(reasons(rows, rules, detail=shown)),
            [path for path, column in fields.items() if column.null_count < size],
        )
