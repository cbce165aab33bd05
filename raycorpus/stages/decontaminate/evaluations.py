"""The config's benchmarks with their pinned files, checked before any work starts."""

from raycorpus.config.corpus import Config
from raycorpus.engine.store import Store
from raycorpus.engine.task import content_key
from raycorpus.stages.decontaminate.items import Evaluation, read_items
from raycorpus.stages.pin import Pinned


def evaluations_of(config: Config, pinned: Pinned) -> list[Evaluation]:
    return [
        Evaluation(b.name, b.fields, b.share, b.min_units, files, [file.path for file in files])
        for b, files in zip(config.decontaminate, pinned.benchmarks, strict=True)
    ]


def check_evaluations(config: Config, pinned: Pinned) -> None:
    """Reads each benchmark once, so that a bad line or a mistyped field is refused at once."""
    store = Store(config.cache_url)
    for evaluation in evaluations_of(config, pinned):
        if store.committed(key := content_key(["checked benchmark", evaluation])) is None:
            read_items(evaluation)
            store.commit(key, b"")
