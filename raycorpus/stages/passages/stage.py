"""The waves that remove repeated passages."""

from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.stages.blocks import Block
from raycorpus.text.columns import Column


def passage_columns(config: Config) -> dict[str, Column]:
    return {}


def remove_passages(runner: Runner, config: Config, blocks: list[Block]) -> list[Block]:
    return blocks
