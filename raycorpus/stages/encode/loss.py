"""Refuses a tokenizer that cannot write a source's text."""

from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.stages.blocks import Block
from raycorpus.stages.encode.tokenize import Tokenized

# Rare characters stay well below this. A missing script or language is far above it.
_MOST_LOST = 0.05


def check_loss(config: Config, blocks: list[Block], tokenized: list[Tokenized]) -> dict[str, float]:
    """The share of its kept text that each source loses, for those that lose any."""
    shares = {}
    for number, source in enumerate(config.sources):
        own = [one for block, one in zip(blocks, tokenized, strict=True) if block.source == number]
        lost = sum(one.lost_share * one.text_bytes for one in own)
        if share := lost and round(lost / sum(one.text_bytes for one in own), 4):
            shares[source.name] = share
    if refused := [name for name, share in shares.items() if share > _MOST_LOST]:
        where = ", ".join(f"{shares[name]:.1%} of the text of source '{name}'" for name in refused)
        raise UserError(
            f"tokenizer: it drops, or turns into its unknown token, {where}; at most "
            f"{_MOST_LOST:.0%} is accepted. Use a byte-level tokenizer or one with byte fallback, "
            "or leave `tokenizer` out to train one."
        )
    return shares
