"""Batches for training. The batch at a step is a pure function of release, settings and step.

So the state is that step, and ranks and workers need no coordination. An epoch is one pass through
the mixture; with no mixture, or outside `train`, it holds each sequence once.
"""

import logging
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from platformdirs import user_cache_path

from raycorpus import files
from raycorpus.errors import UserError, nearest
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS
from raycorpus.training import settings
from raycorpus.training.batches import Batch, assemble, copy_tokens
from raycorpus.training.mixture import allot, epoch_caps, rounded_away, unread_in_budget
from raycorpus.training.order import Order
from raycorpus.training.sequences import Piece, Sequences

T = TypeVar("T")
ReleaseLike = str | os.PathLike[str] | ReleaseFolder
_PLANNED_ROWS = 4096  # ordered at a time, to spread NumPy's cost per call
_MAX_BATCH_TOKENS = 1 << 30


class Loader:
    """Yields this rank's rows of each global batch, as a dict of `(rows, length)` arrays.

    `batch_size` counts the sequences of all ranks together. `packing` and `mixture` change keys of
    the release's own. An epoch's last batch is filled with rows of padding, unless `drop_last`.
    `cache_dir` and `cache_bytes` bound what is kept on disk of a remote release.
    """

    sequences: int  # in one epoch
    steps_per_epoch: int
    _planned: tuple[int, list[tuple[int, int]]]

    def __init__(
        self,
        release: ReleaseLike,
        split: str = "train",
        *,
        batch_size: int,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        epochs: int = 1,
        drop_last: bool = False,
        packing: settings.Changes = None,
        mixture: settings.Changes = None,
        cache_dir: str | os.PathLike[str] | None = None,
        cache_bytes: int = 4 << 30,
        _version: int | None = None,  # of a state that is about to be loaded
    ) -> None:
        if split not in SPLITS:
            raise UserError(f"There is no split '{split}'; {nearest(str(split), SPLITS)}")
        self.split, self.seed, self.drop_last = split, _whole("seed", seed), bool(drop_last)
        self.batch_size, self.epochs = (
            _whole("batch_size", batch_size, 1),
            _whole("epochs", epochs, 1),
        )
        self.rank, self.world_size = _whole("rank", rank, 0), _whole("world_size", world_size, 1)
        if rank >= world_size:
            raise UserError(f"rank is {rank}, but must be below world_size, {world_size}.")
        if batch_size % world_size:
            raise UserError(
                f"batch_size is the global batch, so {batch_size} must divide by world_size, "
                f"{world_size}."
            )
        self._rows = self.batch_size // self.world_size
        self.release = release if isinstance(release, ReleaseFolder) else ReleaseFolder(release)
        self.packing = settings.packing_of(self.release.info, packing)
        mixed = settings.mixture_of(self.release.info, mixture)
        self.mixture = mixed if split == "train" else None
        folder = Path(cache_dir).expanduser() if cache_dir else user_cache_path("raycorpus")
        cache = (folder, _whole("cache_bytes", cache_bytes, 0))
        self._sequences = Sequences(self.release, split, self.packing, cache)
        self._arrange(_version or settings.version_of(self.release.info, mixed))
        self.step = 0  # the batches delivered so far
        self._finished = False

    @classmethod
    def from_state(cls, release: ReleaseLike, state: Mapping[str, Any], **options: Any) -> Self:
        """A loader with the state's settings, at its step. `options` are such as `rank`."""
        settings.check_state(state)
        saved = {key: state[key] for key in (*settings.SETTINGS, "epochs")}
        loader = cls(release, **saved | options, _version=state["format_version"])
        loader.load_state_dict(state)
        return loader

    def __len__(self) -> int:
        return self.steps_per_epoch * self.epochs

    def __iter__(self) -> Iterator[Batch]:
        """Goes on from `step`. After a loop has run to the end, the next one starts over."""
        return self.deliver(lambda: map(self.batch, range(self.step, len(self))))

    def deliver(self, make: Callable[[], Iterable[T]]) -> Iterator[T]:
        """`make` gives the batches from `step` on. Each counts only when it is handed over."""
        if self._finished and self.step >= len(self):
            self.step = 0
        self._finished = False
        while self.step < len(self):
            for expected, batch in enumerate(make(), self.step):
                self.step = expected + 1
                yield batch
                if self.step != expected + 1:  # a state was loaded meanwhile
                    break
        self._finished = True

    def __next__(self) -> Batch:
        if self.step >= len(self):
            raise StopIteration
        batch = self.batch(self.step)
        self.step += 1
        return batch

    def state_dict(self) -> dict[str, Any]:
        """A small JSON value, the same on every rank."""
        return {
            "format_version": self._version,
            "release": self.release.info["identity"],
            "split": self.split,
            "seed": self.seed,
            "batch_size": self.batch_size,
            "drop_last": self.drop_last,
            "packing": self.packing.model_dump(mode="json"),
            "mixture": self.mixture and self.mixture.model_dump(mode="json"),
            "epochs": self.epochs,
            "step": self.step,
        }

    def check_state(self, state: Mapping[str, Any]) -> None:
        """Refuses the state of another release or other settings, naming what differs."""
        settings.check_same_run(state, self.state_dict())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.check_state(state)
        if state["format_version"] != self._version:
            self._arrange(state["format_version"])
        if state["step"] > len(self):
            raise UserError(
                f"The state is at step {state['step']}, past this loader's {len(self)} steps: "
                f"epochs was {state['epochs']} and is now {self.epochs}. Raise it."
            )
        self.step, self._finished = state["step"], False

    def batch(self, step: int) -> Batch:
        """The batch at any step, counted from 0. The loader's own position stays."""
        dtype, eos = self._sequences.dtype, self.release.info["tokenizer"]["eos_id"]
        if self._rows * self.packing.length > _MAX_BATCH_TOKENS:
            raise UserError(
                f"batch_size counts sequences: {self._rows:,} of {self.packing.length:,} tokens "
                f"are over the {_MAX_BATCH_TOKENS:,} tokens that one rank's batch may hold."
            )
        rows = self.pieces(step)
        tokens = np.full((len(rows), self.packing.length + 1), eos, dtype)
        data, size = tokens.data.cast("B"), tokens.strides[0]
        files.overlapped(
            self.release.path,
            lambda i: copy_tokens(rows[i], data[i * size : (i + 1) * size], dtype.itemsize),
            range(len(rows)),
        )
        return assemble(tokens, rows, self.packing)

    def pieces(self, step: int) -> list[list[Piece]]:
        """The stretches of documents in each of this rank's rows."""
        find = self._sequences.pieces
        chosen = self._chosen(_whole("step", step, 0))
        return files.overlapped(self.release.path, lambda s: find(*s) if s[0] >= 0 else [], chosen)

    def _chosen(self, step: int) -> list[tuple[int, int]]:
        """The source and sequence of each row. A row of padding has source -1."""
        together = max(1, _PLANNED_ROWS // self._rows)
        block, within = divmod(step, together)
        planned = self._planned
        if planned[0] != block:
            steps = np.arange(block * together, (block + 1) * together).repeat(self._rows)
            epochs, steps = np.divmod(steps, self.steps_per_epoch)
            rows = np.tile(np.arange(self._rows), together) + self.rank * self._rows
            places = steps * self.batch_size + rows
            real = places < self.sequences
            sources, numbers = np.full((2, len(places)), -1)
            sources[real], numbers[real] = self._order.at(epochs[real], places[real])
            planned = block, list(zip(sources.tolist(), numbers.tolist(), strict=True))
            self._planned = planned
        return planned[1][within * self._rows : (within + 1) * self._rows]

    def _arrange(self, version: int) -> None:
        self._order, self._version = self._plan(version)
        self._planned = (-1, [])
        self.sequences = self._order.size
        spare = 0 if self.drop_last else self.batch_size - 1
        self.steps_per_epoch = (self.sequences + spare) // self.batch_size
        if not self.steps_per_epoch:
            raise UserError(
                f"An epoch has {self.sequences} sequences, so drop_last leaves no batch of "
                f"{self.batch_size}. Lower batch_size."
            )

    def _plan(self, version: int) -> tuple[Order, int]:
        """The order that this version gives, and the lowest version that gives it."""
        sizes = {source: tally.sequences for source, tally in self._sequences.tallies.items()}
        if not any(sizes.values()):
            dropped = sum(tally.dropped for tally in self._sequences.tallies.values())
            cause = f"packing drops all its {dropped:,} tokens" if dropped else "it is empty"
            fix = "Change `packing`" if dropped else f"Add data, or raise `split.{self.split}`"
            raise UserError(f"The {self.split} split has no sequence: {cause}. {fix}.")
        phases, lowest = [sizes], 1
        if self.mixture:
            domains = settings.domains_of(self.release.info)
            allotments = allot(self.mixture, domains, sizes, self.packing.length, version)
            for warning in rounded_away(self.mixture, allotments):
                logging.getLogger(__name__).warning(warning)
            phases = [allotted.counts for allotted in allotments]
            lowest = version if unread_in_budget(self.mixture, domains, sizes) else 1
            for source, cap in epoch_caps(self.mixture, domains).items():
                if self.epochs * sum(p[source] for p in phases) > cap * sizes[source] + 1e-6:
                    raise UserError(
                        f"epochs={self.epochs} would read '{source}' more than its "
                        f"mixture.max_epochs, {cap:g}. Lower the one, or raise the other."
                    )
        counts = [[phase[source] for source in sizes] for phase in phases]
        return Order(counts, list(sizes.values()), self.seed), lowest


def _whole(name: str, value: Any, least: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise UserError(f"{name} must be a whole number, not {value!r}.") from None
    if least is not None and number < least:
        raise UserError(f"{name} must be at least {least}, not {number}.")
    return number
