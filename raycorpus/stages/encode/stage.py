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
from raycorpus.stages.encode.shards import ReleaseFile, Shard, ShardInput, WriteShards, release_file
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
    samples = [] if given else _sample(runner, config, blocks, decided)
    vocabulary = given or _fit(runner, config, samples)
    tokenizers = [
        Tokenize(block.texts, decision.kept_rows, vocabulary, about=block.about)
        for block, decision in zip(blocks, decided, strict=True)
    ]
    tokenized = runner.run(STAGE, tokenizers)
    runner.keys.update(task.latest_key() for task in tokenizers)
    kept_in = [[one.tokens, *samples[i : i + 1]] for i, one in enumerate(tokenized)]

    limit, columns = config.shards.max_tokens, ledger_columns(config, blocks)
    bundles = [b for source in range(len(config.sources)) for b in _bundles(blocks, source, limit)]
    writers, ledgers = [], []
    for bundle in bundles:
        source = config.sources[blocks[bundle[0]].source]
        parts = [ShardInput(blocks[i].texts, decided[i].kept, tokenized[i].tokens) for i in bundle]
        writers.append(WriteShards(source.name, parts, vocabulary.dtype, limit))
        rows = [_ledger_input(measured[i], decided[i], tokenized[i].lengths) for i in bundle]
        ledgers.append(WriteLedger(source.name, source.license, source.domain, columns, rows))
    ledgers = ledgers or [WriteLedger(config.sources[0].name, None, None, columns, [])]
    written, ledger_files = runner.run(STAGE, writers), runner.run(STAGE, ledgers)

    shards, files = _name_shards([writer.source for writer in writers], written)
    numbers: Counter[str] = Counter()
    for ledger, file in zip(ledgers, ledger_files, strict=True):
        files[layout.ledger_path(ledger.source, numbers[ledger.source])] = file
        numbers[ledger.source] += 1
    files[layout.TOKENIZER] = release_file(runner.store, runner.store.get(vocabulary.file))
    for bundle, own in zip(bundles, written, strict=True):
        for i in bundle:
            kept_in[i] += [part.blob for shard in own for part in (shard.bin, shard.text)]
    ledger_of = [
        file.blob for bundle, file in zip(bundles, ledger_files, strict=False) for _ in bundle
    ]
    return Encoded(vocabulary, shards, files, ledger_of, kept_in)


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


def _sample(
    runner: Runner, config: Config, blocks: list[Block], decided: list[Decided]
) -> list[Blob]:
    settings = config.tokenizer.train or TokenizerTraining()
    # Rounded, so that a small change elsewhere leaves most blocks' samples as they were.
    share = float(f"{settings.sample_bytes / max(1, sum(d.train_bytes for d in decided)):.2g}")
    pairs = zip(blocks, decided, strict=True)
    return runner.run(STAGE, [SampleTrain(b.texts, d.kept, min(share, 1)) for b, d in pairs])


def _fit(runner: Runner, config: Config, samples: list[Blob]) -> Vocabulary:
    settings = config.tokenizer.train or TokenizerTraining()
    return runner.run(STAGE, [FitTokenizer(samples, settings.vocab_size, config.tokenizer.eos)])[0]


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
