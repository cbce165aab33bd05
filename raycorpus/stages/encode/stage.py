"""The waves of encode: fit a tokenizer if none is given, tokenize, then write shards and ledger."""

from collections import Counter
from dataclasses import dataclass

from raycorpus.config.corpus import Config, TokenizerTraining
from raycorpus.engine.bundles import stable_bundles
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob
from raycorpus.release import layout
from raycorpus.stages.blocks import Block
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.encode.fit import FitTokenizer, SampleTrain
from raycorpus.stages.encode.ledger import LedgerInput, WriteLedger, ledger_columns
from raycorpus.stages.encode.shards import ReleaseFile, ShardInput, WriteShards, release_file
from raycorpus.stages.encode.tokenize import Tokenize
from raycorpus.stages.encode.tokenizer import Vocabulary
from raycorpus.stages.measure.stage import Measured

STAGE = "encode"
_BYTES_PER_TOKEN = 3
_BYTES_PER_ROW = 200  # so that very short records also fill a bundle


@dataclass(frozen=True)
class Encoded:
    vocabulary: Vocabulary
    shards: list[layout.ShardInfo]
    files: dict[str, ReleaseFile]  # by path in the release


def encode(
    runner: Runner,
    config: Config,
    measured: list[Measured],
    decided: list[Decided],
    given: Vocabulary | None,
) -> Encoded:
    blocks = [one.block for one in measured]
    vocabulary = given or _fit(runner, config, blocks, decided)
    tokenizers = [
        Tokenize(block.texts, decision.kept_rows, vocabulary, about=block.about)
        for block, decision in zip(blocks, decided, strict=True)
    ]
    tokenized = runner.run(STAGE, tokenizers)

    columns = ledger_columns(config, blocks)
    writers, ledgers = [], []
    for index, source in enumerate(config.sources):
        for bundle in _bundles(blocks, index, config.shards.max_tokens):
            parts = [
                ShardInput(blocks[i].texts, decided[i].kept, tokenized[i].tokens) for i in bundle
            ]
            writers.append(
                WriteShards(source.name, parts, vocabulary.dtype, config.shards.max_tokens)
            )
            rows = [_ledger_input(measured[i], decided[i], tokenized[i].lengths) for i in bundle]
            ledgers.append(WriteLedger(source.name, source.license, source.domain, columns, rows))
    ledgers = ledgers or [WriteLedger(config.sources[0].name, None, None, columns, [])]

    document = runner.store.get(vocabulary.file)
    files, shards = {layout.TOKENIZER: release_file(runner.store, document)}, []
    numbers: Counter[tuple[str, ...]] = Counter()
    for writer, written in zip(writers, runner.run(STAGE, writers), strict=True):
        for shard in written:
            key = (shard.split, writer.source)
            info = layout.ShardInfo(*key, numbers[key], shard.documents, shard.tokens)
            numbers[key] += 1
            shards.append(info)
            files |= {info.bin: shard.bin, info.idx: shard.idx}
            files |= {info.sources: shard.sources, info.text: shard.text}
    for ledger, file in zip(ledgers, runner.run(STAGE, ledgers), strict=True):
        files[layout.ledger_path(ledger.source, numbers[ledger.source,])] = file
        numbers[ledger.source,] += 1
    return Encoded(vocabulary, sorted(shards, key=lambda s: layout.SPLITS.index(s.split)), files)


def _fit(runner: Runner, config: Config, blocks: list[Block], decided: list[Decided]) -> Vocabulary:
    settings = config.tokenizer.train or TokenizerTraining()
    # Rounded, so that a small change elsewhere leaves most blocks' samples as they were.
    share = float(f"{settings.sample_bytes / max(1, sum(d.train_bytes for d in decided)):.2g}")
    samplers = [
        SampleTrain(b.texts, d.kept, min(share, 1)) for b, d in zip(blocks, decided, strict=True)
    ]
    fitter = FitTokenizer(runner.run(STAGE, samplers), settings.vocab_size, config.tokenizer.eos)
    return runner.run(STAGE, [fitter])[0]


def _bundles(blocks: list[Block], source: int, max_tokens: int) -> list[list[int]]:
    """Which blocks of a source are written together. No decision moves these boundaries."""
    own = [i for i, block in enumerate(blocks) if block.source == source]
    names = [blocks[i].texts.digest for i in own]
    sizes = [blocks[i].text_bytes + blocks[i].rows * _BYTES_PER_ROW for i in own]
    return stable_bundles(own, names, sizes, max_tokens * _BYTES_PER_TOKEN)


def _ledger_input(measured: Measured, decided: Decided, lengths: Blob) -> LedgerInput:
    block = measured.block
    columns = [measured.fingerprints, *block.columns.values(), decided.decisions]
    return LedgerInput(block.paths, block.records, columns, lengths)
