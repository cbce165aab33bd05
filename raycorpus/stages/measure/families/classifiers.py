"""A score from each model in `filters.classifiers`, with the model's checksum beside it."""

import hashlib
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store
from raycorpus.errors import UserError, nearest
from raycorpus.kernels import Array
from raycorpus.stages.blocks import Block
from raycorpus.stages.measure.given_files import note_digest, read_given, share
from raycorpus.stages.measure.measurement import Measurement, Plan
from raycorpus.stages.pin import Pinned
from raycorpus.text.columns import Column, label, number
from raycorpus.text.linear import LinearModel
from raycorpus.text.signals import language
from raycorpus.text.texts import Texts

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FASTTEXT_CHARS = 20_000


@lru_cache(maxsize=4)
def _load(store: Store, model: Blob) -> Any:
    data = store.get(model)
    if not data.startswith(_FASTTEXT_MAGIC):
        return LinearModel.from_bytes(data)
    import fasttext

    with tempfile.NamedTemporaryFile(prefix="raycorpus-model-") as file:
        file.write(data)
        file.flush()
        return fasttext.load_model(file.name)


@dataclass(frozen=True)
class Scores(Measurement):
    name: str
    model: Blob
    sha256: str
    label: str | None
    languages: list[str] | None
    split_han: bool

    def measure(self, texts: Texts, store: Store) -> pa.Table:
        wanted = texts.units.lengths() > 0
        if self.languages:
            found = language.measure(texts)["language"]
            wanted &= values(pc.is_in(found, pa.array(self.languages)))
        try:
            model = _load(store, self.model)
            is_ours = isinstance(model, LinearModel)
            scores = model.score(texts) if is_ours else self._fasttext(model, texts, wanted)
        except ValueError as error:
            raise UserError(f"filters.classifiers.{self.name}: the model {error}.") from None
        unscored = ~wanted | np.isnan(scores)
        return pa.table(
            {
                self.name: pa.array(scores.round(4), mask=unscored),
                f"{self.name}_model": pc.if_else(unscored, None, self.sha256),
            }
        )

    def _fasttext(self, model: Any, texts: Texts, wanted: Array) -> Array:
        labels = {name.removeprefix("__label__"): name for name in model.labels}
        given = (self.label or "").removeprefix("__label__")
        if given not in labels:
            raise ValueError(f"has no label '{given}'; {nearest(given, labels).rstrip('.')}")
        rows, scores = np.flatnonzero(wanted), np.full(len(texts), np.nan)
        lines = pc.utf8_slice_codeunits(texts.strings.take(rows), 0, _FASTTEXT_CHARS)
        if self.split_han:
            lines = pc.replace_substring_regex(lines, r"\p{Han}", r" \0 ")
        for row, line in zip(rows, pc.replace_substring(lines, "\n", " ").to_pylist(), strict=True):
            names, probabilities = model.predict(line, k=-1)
            if names:  # hierarchical softmax leaves out the labels that are next to impossible
                found = dict(zip(names, probabilities, strict=True))
                scores[row] = min(found.get(labels[given], 0.0), 1.0)
        return scores


def columns(config: Config) -> dict[str, Column]:
    declared = {}
    for name, classifier in config.filters.classifiers.items():
        key = f"filters.classifiers.{name}"
        start = read_given(config, key, classifier.path, end=64)
        if start.startswith(_FASTTEXT_MAGIC):
            if classifier.label is None:
                raise UserError(f"{key}: a fastText model needs `label`, the one to score by.")
            if find_spec("fasttext") is None:
                raise UserError(f"{key} needs fastText: pip install 'raycorpus[fasttext]'.")
        elif b"raycorpus-classifier" not in start:
            raise UserError(
                f"{key}: {classifier.path} is neither a model from `raycorpus classifier` nor a "
                "fastText model. Pickles are never loaded."
            )
        declared[name] = number(f"score from {classifier.path}; null when unscored")
        declared[f"{name}_model"] = label("SHA-256 of the model that gave the score")
    return declared


def plan(runner: Runner, config: Config, pinned: Pinned, blocks: list[Block]) -> list[Plan]:
    plans: list[Plan] = [{} for _ in blocks]
    for name, given in config.filters.classifiers.items():
        data = read_given(config, f"filters.classifiers.{name}", given.path)
        model, sha256 = share(runner.store, data), hashlib.sha256(data).hexdigest()
        note_digest(runner, f"classifiers.{name}", sha256)
        settings = (given.label, given.languages, given.split_han)
        for own, block in zip(plans, blocks, strict=True):
            own[f"score {name}"] = Scores(
                block.texts, name, model, sha256, *settings, about=block.about
            )
    return plans
