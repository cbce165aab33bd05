"""Times the loader over one epoch of a release's train split, and its peers on the same tokens.

    python -m benchmarks.loader RELEASE [--peers PYTHON]

PYTHON is that of the environment described in trainers.py. Each figure is the median of five, in
one process with the files in memory, by the wall clock and in CPU time.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from types import SimpleNamespace
from typing import Any

import numpy as np

LENGTH, BATCH, REPEATS = 2048, 32, 5
NATURAL = {"alpha": 1, "tokens": None, "max_epochs": None}  # each sequence once
FIRST_BATCH = f"""
import raycorpus, sys
loader = raycorpus.Loader(sys.argv[1], "train", batch_size={BATCH}, seed=0, epochs=1000)
loader.load_state_dict(loader.state_dict() | {{"step": len(loader) - 1}})
next(loader)
"""


def medians(work: Callable[[], object]) -> tuple[float, float]:
    def clocks() -> Any:
        return np.array(
            [time.perf_counter(), time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])]
        )

    work()
    taken = []
    for _ in range(REPEATS):
        start = clocks()
        work()
        taken.append(clocks() - start)
    return statistics.median(t[0] for t in taken), statistics.median(t[1] for t in taken)


def report(name: str, rows: int, work: Callable[[], object]) -> None:
    wall, cpu = (rows * LENGTH / seconds / 1e6 for seconds in medians(work))
    print(f"{name}: {wall:.0f} M tokens/s, {cpu:.0f} M per CPU-second", flush=True)


def ours(release: str) -> None:
    import raycorpus

    def epoch(loader: raycorpus.Loader) -> None:
        for _ in loader:
            pass

    wall, cpu = medians(
        lambda: subprocess.run([sys.executable, "-c", FIRST_BATCH, release], check=True)
    )
    print(f"from starting Python to the last batch of epoch 1,000: {wall:.2f} s, {cpu:.2f} CPU-s")
    for method in ("concat", "best_fit"):
        packing = {"length": LENGTH, "method": method}
        loaders = [
            raycorpus.Loader(release, split, batch_size=BATCH, packing=packing, mixture=NATURAL)
            for split in ("train", "validation", "test")
        ]
        report(f"raycorpus, {method}", loaders[0].sequences, partial(epoch, loaders[0]))
        used = [sum(np.count_nonzero(batch["segment_ids"]) for batch in own) for own in loaders]
        slots = [own.sequences * LENGTH for own in loaders]
        print(
            f"  padding: {1 - used[0] / slots[0]:.2%} of train ({used[0]:,} tokens), "
            f"{1 - sum(used) / sum(slots):.2%} of all splits",
            flush=True,
        )


def peers(release: Path, export: str) -> None:
    """Shuffled samples with their positions, collated into batches as a DataLoader would."""
    warnings.simplefilter("ignore")
    import torch
    from datatrove.utils.dataset import DatatroveFolderDataset
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
    from megatron.core.datasets.indexed_dataset import IndexedDataset
    from megatron.core.datasets.utils import Split

    def epoch(dataset: Any) -> None:
        order = np.random.default_rng(0).permutation(len(dataset)).tolist()
        for start in range(0, len(order), BATCH):
            torch.utils.data.default_collate([dataset[i] for i in order[start : start + BATCH]])

    torch.set_num_threads(1)
    tokenizer = json.loads((release / "release.json").read_bytes())["tokenizer"]
    for resets in (True, False):
        config = GPTDatasetConfig(
            random_seed=0,
            sequence_length=LENGTH,
            path_to_cache=f"{export}/megatron",
            tokenizer=SimpleNamespace(
                eod=tokenizer["eos_id"], vocab_size=tokenizer["vocab_size"], unique_identifiers={}
            ),
            reset_position_ids=resets,
            reset_attention_mask=False,
            eod_mask_loss=resets,
            create_attention_mask=False,
        )
        parts = []
        for path in sorted(release.glob("tokens/train/*/*.bin")):
            shard = IndexedDataset(prefix := str(path.with_suffix("")))
            documents = np.arange(len(shard), dtype=np.int32)
            parts.append(GPTDataset(shard, prefix, documents, None, Split.train, config))
        width = np.dtype(tokenizer["dtype"]).itemsize
        datasets: dict[str, Any] = {
            "Megatron GPTDataset": torch.utils.data.ConcatDataset(parts),
            "datatrove": DatatroveFolderDataset(
                f"{export}/train",
                LENGTH,
                "*/*.ds",
                token_size=width,
                return_positions=resets,
                positions_from_eos_token_id=tokenizer["eos_id"],
            ),
        }
        for name, dataset in datasets.items():
            label = f"{name}, {'with' if resets else 'without'} document boundaries"
            report(label, len(dataset), partial(epoch, dataset))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--as-peer", metavar="EXPORT", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        peers(Path(arguments.release), arguments.as_peer)
        return
    ours(arguments.release)
    if arguments.peers:
        from raycorpus import Release
        from raycorpus.training.export import export

        with tempfile.TemporaryDirectory() as folder:
            export(Release(arguments.release), folder, "nanotron")
            command = [arguments.peers, "-P", __file__, arguments.release, "--as-peer", folder]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
