"""One run of an ablation: a release and a seed. It resumes from its checkpoint exactly."""

import hashlib
import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import torch

from raycorpus import files
from raycorpus.release.folder import ReleaseFolder
from raycorpus.training.ablation.heldout import HeldOut, tokenized
from raycorpus.training.ablation.model import build_model, losses
from raycorpus.training.ablation.recipe import Recipe
from raycorpus.training.pytorch import TorchLoader

CHECKPOINT_VERSION = 1
_CHECKPOINTS = 4
_WARM_UP, _COOL_DOWN = 0.05, 0.4  # shares of the steps
_SCORED_TOKENS = 2048  # at a time


def train(
    release: ReleaseFolder, seed: int, recipe: Recipe, held_out: HeldOut, folder: str
) -> Iterator[dict[str, Any]]:
    """Yields the tokens trained on and the bits per byte at each checkpoint, earlier ones too."""
    batches = TorchLoader(recipe.loader(release, seed))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = build_model(recipe, release.info["tokenizer"]["vocab_size"])
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), fused=True)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "loader": batches}
    run = [CHECKPOINT_VERSION, batches.state_dict(), recipe.model_dump(exclude={"seeds"})]
    key = hashlib.sha256(orjson.dumps([run, held_out.texts])).hexdigest()[:16]
    url, curve = f"{folder}/checkpoints/{key}.pt", []
    if files.exists(url):
        saved = torch.load(io.BytesIO(files.read(url)), weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        curve = saved["curve"]
        yield from curve
    windows = _windows(release, held_out, recipe.length)
    stops = {-(-recipe.steps * (i + 1) // _CHECKPOINTS) for i in range(_CHECKPOINTS)}
    for batch in batches:
        done = batches.loader.step
        pace = min(1, done / recipe.steps / _WARM_UP, (1 - (done - 1) / recipe.steps) / _COOL_DOWN)
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * pace
        optimizer.zero_grad()
        counted = losses(model, batch["input_ids"], batch["labels"]) * batch["loss_mask"]
        torch.autograd.backward(counted.sum() / batch["loss_mask"].sum().clamp(min=1))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if done in stops:
            bits = _nats(model, windows) / math.log(2) / held_out.size
            curve.append(
                {"tokens": done * recipe.batch_size * recipe.length, "bits_per_byte": bits}
            )
            states = {name: part.state_dict() for name, part in parts.items()}
            buffer = io.BytesIO()
            torch.save({"format_version": CHECKPOINT_VERSION, "curve": curve} | states, buffer)
            files.write(url, buffer.getbuffer())
            yield curve[-1]


def _windows(release: ReleaseFolder, held_out: HeldOut, length: int) -> list[torch.Tensor]:
    """Inputs, labels and which labels count: every token of the text once, and no EOS."""
    ids, lengths = tokenized(release, held_out.texts)
    counted = np.ones(len(ids), bool)
    counted[np.cumsum(lengths) - 1] = False
    arrays = (np.roll(ids, 1), ids, counted)  # the last EOS comes before the first text
    padded = (np.pad(array, (0, -len(ids) % length)) for array in arrays)
    return [torch.from_numpy(array.reshape(-1, length)) for array in padded]


def _nats(model: torch.nn.ModuleDict, windows: list[torch.Tensor]) -> float:
    together = max(1, _SCORED_TOKENS // windows[0].shape[1])
    groups = zip(*(torch.split(tensor, together) for tensor in windows), strict=True)
    with torch.no_grad():
        return sum(float(losses(model, x, y)[counted].sum()) for x, y, counted in groups)
