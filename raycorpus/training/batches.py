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
    runs, ids = np.array(sizes), np.array(segments, np.int32)
    loss_mask = (ids > 0).repeat(runs)
    loss_mask[unlabelled] = False
    # One allocation: glibc returns several smaller ones to the system after every batch, and
    # faulting them in again costs more than filling them.
    inputs, labels, positions, segment_ids = np.empty((4, len(rows), length), np.int64)
    inputs[:], labels[:] = tokens[:, :-1], tokens[:, 1:]
    ramp = np.arange(length)
    if packing.reset_positions:
        np.concatenate([ramp[:size] for size in sizes], out=positions.reshape(-1))
    else:
        positions[:] = ramp
    segment_ids.reshape(-1)[:] = (ids if packing.reset_attention else ids > 0).repeat(runs)
    return {
        "input_ids": inputs,
        "labels": labels,
        "position_ids": positions,
        "segment_ids": segment_ids,
        "loss_mask": loss_mask.reshape(inputs.shape),
    }
