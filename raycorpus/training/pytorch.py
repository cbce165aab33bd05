"""A `Loader` for PyTorch. Workers prepare whole batches, so their number changes nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from raycorpus.errors import UserError
from raycorpus.training.loader import Loader

try:
    import torch
    from torch.utils.data import DataLoader
except ImportError as error:
    raise UserError("This needs PyTorch: pip install 'raycorpus[torch]'") from error

Tensors = dict[str, torch.Tensor]
_THE_LOADERS_OWN = {"batch_size", "shuffle", "sampler", "batch_sampler", "drop_last", "in_order"}


class TorchDataset:
    """A map-style dataset of the batches from the loader's present step to its end.

    Give it to a `DataLoader` or `StatefulDataLoader` with `batch_size=None`, and no shuffling or
    sampler: the loader has done that.
    """

    def __init__(self, loader: Loader) -> None:
        self._loader, self._steps = loader, range(loader.step, len(loader))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: int) -> Tensors:
        batch = self._loader.batch(self._steps[index])
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def state_dict(self) -> dict[str, Any]:
        """What the indexes mean. `StatefulDataLoader` saves it beside its own position."""
        return self._loader.state_dict() | {"step": self._steps.start}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._loader.check_state(state)
        if state["step"] != self._steps.start:
            raise UserError(
                f"The saved dataset began at step {state['step']}, and this one begins at "
                f"{self._steps.start}. Set `loader.step = {state['step']}` before making it."
            )
        # The data loader has counted its indexes already, so the order cannot be changed now.
        if (version := state["format_version"]) != self._loader.state_dict()["format_version"]:
            raise UserError(
                "The saved dataset has another version's order of batches. Before making this one, "
                "call `loader.load_state_dict(loader.state_dict() | "
                f"{{'format_version': {version}}})`."
            )


class TorchLoader:
    """Yields the loader's batches as tensors, through a `DataLoader` made with `options`.

    Its state is the loader's, so a run may resume with other numbers of workers and ranks.
    """

    def __init__(self, loader: Loader, **options: Any) -> None:
        if taken := options.keys() & _THE_LOADERS_OWN:
            raise UserError(f"Leave out {min(taken)}: the Loader decides the batches and order.")
        self.loader, self._options = loader, options

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> Iterator[Tensors]:
        return self.loader.deliver(self._prefetched)

    def _prefetched(self) -> Iterator[Tensors]:
        dataset: Any = TorchDataset(self.loader)
        # Its own generator, or each start would draw from the one that the model's dropout uses.
        options: dict[str, Any] = {"generator": torch.Generator()} | self._options
        yield from DataLoader(dataset, batch_size=None, **options)

    def state_dict(self) -> dict[str, Any]:
        return self.loader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.loader.load_state_dict(state)
