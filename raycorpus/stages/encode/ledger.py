"""Writes the ledger of consecutive blocks of one source. Paths and licences are attached here.

URLs and other upstream strings are masked only now, because earlier stages match them as they are.
"""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import place, values
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.engine.store import Blob, Store
from raycorpus.engine.task import Task
from raycorpus.release.layout import DENIED, LEDGER, parquet_writer
from raycorpus.stages.blocks import Block, measurements
from raycorpus.stages.carry import for_ledger, ledger_type
from raycorpus.stages.decide.reasons import has_reason
from raycorpus.stages.encode.shards import ReleaseFile, release_file
from raycorpus.stages.measure.stage import measured_columns
from raycorpus.text.pii.urls import mask_credentials, mask_urls


@dataclass(frozen=True)
class LedgerInput:
    paths: list[str]
    records: Blob
    columns: list[Blob]  # fingerprints, measurements and decisions
    lengths: Blob


@dataclass(frozen=True)
class WriteLedger(Task[ReleaseFile]):
    source: str
    license: str | None
    domain: str | None
    clean: Clean
    measured: list[tuple[str, str]]  # the name and type of each measured column
    blocks: list[LedgerInput]

    def run(self, store: Store) -> ReleaseFile:
        extra = [(name, kind) for name, kind in self.measured if name not in LEDGER.names]
        schema = pa.schema([*LEDGER, *((name, pa.type_for_alias(kind)) for name, kind in extra)])
        mask = mask_urls if self.clean.pii == "mask" else mask_credentials
        given = ["url", "provenance", "license", *(n for n, kind in extra if kind == "string")]
        sink = pa.BufferOutputStream()
        with parquet_writer(sink, schema) as writer:
            for block in self.blocks:
                found = self._columns(store, block, schema)
                found |= {name: mask(found[name]) for name in given if name in found}
                size = len(found["id"])
                # A measurement that only other sources have is unknown here.
                columns = [found.get(name, pa.nulls(size)) for name in schema.names]
                writer.write_table(pa.table(columns, names=schema.names).cast(schema))
        return release_file(store, memoryview(sink.getvalue()))

    def _columns(
        self, store: Store, block: LedgerInput, schema: pa.Schema
    ) -> dict[str, pa.ChunkedArray]:
        table, lengths = (
            measurements(store, [block.records, *block.columns]),
            store.table(block.lengths),
        )
        size, paths = len(table), pa.array(block.paths).take(table["file"])
        upstream = for_ledger(table, schema) | {"provenance": table["provenance"]}
        # Upstream text, such as a title, may quote a record that was to be forgotten.
        denied = has_reason(table, DENIED)
        texts = {name: column for name, column in upstream.items() if column.type == pa.string()}
        upstream |= {name: pc.if_else(denied, None, column) for name, column in texts.items()}
        return dict(zip(table.column_names, table.columns, strict=True)) | {
            **upstream,
            "source": pa.repeat(self.source, size),
            "domain": pa.repeat(pa.scalar(self.domain, pa.string()), size),
            "license": pc.coalesce(table["license"], pa.scalar(self.license, pa.string())),
            "locator": pc.binary_join_element_wise(paths, table["line"].cast(pa.string()), ":"),
            "tokens": place(lengths["length"], values(lengths["row"]), size),
        }


def ledger_columns(config: Config, blocks: list[Block]) -> list[tuple[str, str]]:
    """The name and type of each measured column. Every ledger file has them all."""
    types = {name: column.type for name, column in measured_columns(config).items()}
    for name in {name for block in blocks for name in block.kinds}:
        types[name] = ledger_type(kind for block in blocks for kind in block.kinds[name])
    return [(name, str(kind)) for name, kind in types.items()]
