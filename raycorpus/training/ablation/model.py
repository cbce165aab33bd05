"""A small causal transformer."""

import torch
from torch import nn

from raycorpus.training.ablation.recipe import HEAD_WIDTH, Recipe

# On a CPU, a full softmax over the vocabulary would be nearly all of the work.
_CUTOFFS = (1024, 4096, 16384)


def build_model(recipe: Recipe, vocab_size: int) -> nn.ModuleDict:
    width = recipe.width
    cutoffs = [cutoff for cutoff in _CUTOFFS if cutoff < vocab_size] or [vocab_size // 2]
    layers = [
        nn.TransformerEncoderLayer(
            width, width // HEAD_WIDTH, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
        )
        for _ in range(recipe.layers)
    ]
    model = nn.ModuleDict(
        {
            "tokens": nn.Embedding(vocab_size, width),
            "positions": nn.Embedding(recipe.length, width),
            "layers": nn.ModuleList(layers),
            "norm": nn.LayerNorm(width),
            "head": nn.AdaptiveLogSoftmaxWithLoss(width, vocab_size, cutoffs, div_value=1.5),
        }
    )
    for table in ("tokens", "positions"):
        nn.init.normal_(model.get_parameter(f"{table}.weight"), std=0.1)
    return model


def losses(model: nn.ModuleDict, inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Minus the natural logarithm of each label's probability, given the inputs up to it."""
    length = inputs.shape[1]
    causal = nn.Transformer.generate_square_subsequent_mask(length)
    hidden = model["tokens"](inputs) + model["positions"](torch.arange(length))
    for layer in model["layers"].children():
        hidden = layer(hidden, causal, is_causal=True)
    scored = model["head"](model["norm"](hidden).flatten(0, 1), labels.flatten())
    found: torch.Tensor = -scored.output.view_as(labels)
    return found
