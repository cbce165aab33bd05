"""The waves of encode: fit a tokenizer if none is given, tokenize, then write shards and ledger."""

from collections import Counter
from dataclasses import dataclass

from raycorpus.config.corpus import Config, TokenizerTraining
from raycorpus.config.sources import Source
from raycorpus.engine.bundles import stable_bundles
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob
from raycorpus.release import layout
from raycorpus.stages.blocks import Block
from raycorpus.stages.decide.conclude import Decided
from raycorpus.stages.encode.fit import FitTokenizer, SampleTrain
from raycorpus.stages.encode.ledger import LedgerInput, WriteLedger, ledger_columns
from raycorpus.stages.encode.loss import check_loss
from raycorpus.stages.encode.shards import ReleaseFile, Shard, ShardInput, WriteShards, release_file
from raycorpus.stages.encode.tokenize import Tokenize, Tokenized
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
    # For each block, the cached files that hold its ledger rows, and its kept text or tokens.
    ledgers: list[Blob]
    kept_in: list[list[Blob]]


def encode(
    runner: Runner,
    config: Config,
    measured: list[Measured],
    decided: list[Decided],
    given: Vocabulary | None,
) -> Encoded:
    blocks = [one.block for one in measured]
    vocabulary, samples = (given, []) if given else _fit(runner, config, blocks, decided)
    tokenizers = [
        Tokenize(block.texts, decision.kept_rows, vocabulary, about=block.about)
        for block, decision in zip(blocks, decided, strict=True)
    ]
    tokenized = runner.run(STAGE, tokenizers)
    runner.keys.update(task.latest_key() for task in tokenizers)
    runner.notes["tokenizer_loss"] = check_loss(config, blocks, tokenized)

    limit = config.shards.max_tokens
    bundles = [
        (source, bundle)
        for number, source in enumerate(config.sources)
        for bundle in _bundles(blocks, number, limit)
    ]
    parts = list(map(_shard_input, blocks, decided, tokenized))
    writers = [
        WriteShards(source.name, [parts[i] for i in bundle], vocabulary.dtype, limit)
        for source, bundle in bundles
    ]
    written = runner.run(STAGE, writers)
    shards, files = _name_shards([writer.source for writer in writers], written)
    rows = list(map(_ledger_input, measured, decided, tokenized))
    ledgers = _write_ledger(runner, config, blocks, bundles, rows)
    tokenizer = release_file(runner.store, runner.store.get(vocabulary.file))

    ledger_of, kept_in = [], []
    for (_, bundle), ledger, own in zip(bundles, ledgers.values(), written, strict=False):
        in_shards = [part.blob for shard in own for part in (shard.bin, shard.text)]
        for i in bundle:
            ledger_of.append(ledger.blob)
            kept_in.append([tokenized[i].tokens, *samples[i : i + 1], *in_shards])
    files |= ledgers | {layout.TOKENIZER: tokenizer}
    return Encoded(vocabulary, shards, files, ledger_of, kept_in)


def _write_ledger(
    runner: Runner,
    config: Config,
    blocks: list[Block],
    bundles: list[tuple[Source, list[int]]],
    rows: list[LedgerInput],
) -> dict[str, ReleaseFile]:
    """A file for each bundle, by path. A corpus with no records still has one, for its schema."""
    columns, numbers, writers = ledger_columns(config, blocks), Counter[str](), {}
    for source, bundle in bundles or [(config.sources[0], [])]:
        path, own = layout.ledger_path(source.name, numbers[source.name]), [rows[i] for i in bundle]
        writers[path] = WriteLedger(
            source.name, source.license, source.domain, config.clean, columns, own
        )
        numbers[source.name] += 1
    return dict(zip(writers, runner.run(STAGE, list(writers.values())), strict=True))


def _name_shards(
    sources: list[str], written: list[list[Shard]]
) -> tuple[list[layout.ShardInfo], dict[str, ReleaseFile]]:
    """Numbers the shards of each split and source in order."""
    shards: list[layout.ShardInfo] = []
    files: dict[str, ReleaseFile] = {}
    numbers: Counter[tuple[str, str]] = Counter()
    for source, own in zip(sources, written, strict=True):
        for shard in own:
            key = (shard.split, source)
            info = layout.ShardInfo(*key, numbers[key], shard.documents, shard.tokens)
            numbers[key] += 1
            shards.append(info)
            files |= {info.bin: shard.bin, info.idx: shard.idx}
            files |= {info.sources: shard.sources, info.text: shard.text}
    return sorted(shards, key=lambda shard: layout.SPLITS.index(shard.split)), files


def _fit(
    runner: Runner, config: Config, blocks: list[Block], decided: list[Decided]
) -> tuple[Vocabulary, list[Blob]]:
    """A new tokenizer, and each block's part of the sample that it was fitted to."""
    settings = config.tokenizer.train or TokenizerTraining()
    # Rounded, so that a small change elsewhere leaves most blocks' samples as they were.
    share = float(f"{settings.sample_bytes / max(1, sum(d.train_bytes for d in decided)):.2g}")
    pairs = zip(blocks, decided, strict=True)
    samples = runner.run(STAGE, [SampleTrain(b.texts, d.kept, min(share, 1)) for b, d in pairs])
    fitting = FitTokenizer(samples, settings.vocab_size, config.tokenizer.eos)
    return runner.run(STAGE, [fitting])[0], samples


def _bundles(blocks: list[Block], source: int, max_tokens: int) -> list[list[int]]:
    """Which blocks of a source are written together. No decision moves these boundaries."""
    own = [i for i, block in enumerate(blocks) if block.source == source]
    names = [blocks[i].texts.digest for i in own]
    sizes = [blocks[i].text_bytes + blocks[i].rows * _BYTES_PER_ROW for i in own]
    return stable_bundles(own, names, sizes, max_tokens * _BYTES_PER_TOKEN)


def _shard_input(block: Block, decided: Decided, tokenized: Tokenized) -> ShardInput:
    return ShardInput(block.texts, decided.kept, tokenized.tokens)


def _ledger_input(measured: Measured, decided: Decided, tokenized: Tokenized) -> LedgerInput:
    block = measured.block
    columns = [measured.fingerprints, *block.columns.values(), decided.decisions]
    return LedgerInput(block.paths, block.records, columns, tokenized.lengths)
