"""Releases whose every token says where it came from, written without a build."""

import hashlib
import json
import random

import numpy as np

from raycorpus.config.training import Mixture, Packing
from raycorpus.release import megatron
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import FORMAT_VERSION, ShardInfo

EOS = 0


def lengths(seed, count, longest):
    generator = random.Random(seed)
    return [generator.randint(2, longest) for _ in range(count)]


def numbered_release(folder, shards, dtype="int32", domains=None, **config):
    """`shards` has (split, source, document lengths). Tokens count up from 1, but each EOS is 0.

    Returns the release, and the documents of each split and source.
    """
    documents, listed, files, last = {}, [], {}, 0
    for split, source, sizes in shards:
        own = []
        for size in sizes:
            own.append([*range(last + 1, last + size), EOS])
            last += size - 1
        number = sum((s.split, s.source) == (split, source) for s in listed)
        shard = ShardInfo(split, source, number, len(sizes), sum(sizes))
        listed.append(shard)
        documents.setdefault((split, source), []).extend(own)
        tokens = np.array([token for document in own for token in document], dtype).tobytes()
        index = megatron.index_bytes(np.array(sizes), dtype)
        for name, data in ((shard.bin, tokens), (shard.idx, index)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            files[name] = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    names = dict.fromkeys(shard.source for shard in listed)
    info = {
        "format_version": FORMAT_VERSION,
        "identity": hashlib.sha256(json.dumps([files, config]).encode()).hexdigest()[:32],
        "config": {
            "sources": [{"name": n, "domain": (domains or {}).get(n)} for n in names],
            "packing": Packing(**config.get("packing", {})).model_dump(),
            "mixture": Mixture(**config.get("mixture", {})).model_dump(),
        },
        "tokenizer": {"dtype": dtype, "eos_id": EOS},
        "shards": [vars(shard) for shard in listed],
        "files": files,
    }
    (folder / "release.json").write_text(json.dumps(info))
    return ReleaseFolder(folder), documents


def rows_of(batches):
    """Each row that is not all padding, as a dict of lists."""
    return [
        {name: array[row].tolist() for name, array in batch.items()}
        for batch in batches
        for row in np.flatnonzero(batch["segment_ids"][:, 0])
    ]


def plain(batches):
    return [{name: array.tolist() for name, array in batch.items()} for batch in batches]
