"""Copies the pieces of some sequences into the arrays that a model takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycorpus.config.training import Packing
from raycorpus.training.sequences import Piece

Batch = dict[str, NDArray[Any]]


def copy_tokens(pieces: list[Piece], row: Any, width: int) -> None:
    """`row` is a writable buffer of bytes, and `width` the bytes of one token."""
    at = 0
    for shard, start, size in pieces:
        row[at : at + size * width] = shard.data[start * width : (start + size) * width]
        at += size * width


def assemble(tokens: NDArray[Any], rows: list[list[Piece]], packing: Packing) -> Batch:
    """`tokens` holds the `length + 1` slots of each row."""
    length = packing.length
    sizes, segments, unlabelled = [], [], []  # runs of inputs, and inputs that carry no loss
    for number, pieces in enumerate(rows):
        column = 0
        for segment, (_, _, size) in enumerate(pieces, 1):
            sizes.append(size if column + size <= length else length - column)
            segments.append(segment)
            column += size
            if column <= length and (packing.mask_boundary_loss or segment == len(pieces)):
                unlabelled.append(number * length + column - 1)
        if column < length:
            sizes.append(length - column)
            segments.append(0)
    shape, runs, ids = (len(rows), length), np.array(sizes), np.array(segments, np.int64)
    loss_mask = (ids > 0).repeat(runs)
    loss_mask[unlabelled] = False
    if packing.reset_positions:
        ramp = np.arange(length, dtype=np.int64)
        positions = np.concatenate([ramp[:size] for size in sizes])
    else:
        positions = np.tile(np.arange(length, dtype=np.int64), len(rows))
    if not packing.reset_attention:
        ids = np.minimum(ids, 1)
    return {
        "input_ids": tokens[:, :-1].astype(np.int64),
        "labels": tokens[:, 1:].astype(np.int64),
        "position_ids": positions.reshape(shape),
        "segment_ids": ids.repeat(runs).reshape(shape),
        "loss_mask": loss_mask.reshape(shape),
    }
