"""Trains a linear quality classifier, and reports how well and how evenly it scores."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.kernels import Array
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.paths import file_to_write
from raycorpus.release.sql import open_views
from raycorpus.review.examples import Example, Examples
from raycorpus.review.sample import Among
from raycorpus.review.texts import TextFinder
from raycorpus.text.linear import BUCKETS, LinearModel, features, scale
from raycorpus.text.texts import Texts

HOLD_OUT_EVERY = 5  # one group in so many
_SCORED_PER_SOURCE = 200
_INVERSE_REGULARISATION = 10.0


def train_classifier(
    release: ReleaseFolder,
    positive: Sequence[str],
    negative: Sequence[str],
    out: str,
    *,
    seed: int = 0,
    max_examples: int = 10_000,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Writes the model to `out`, and returns its report. `Examples.named` says what a name is."""
    out = file_to_write(out)
    if find_spec("sklearn") is None:
        raise UserError("Training needs scikit-learn: pip install 'raycorpus[classifier]'.")
    from sklearn.metrics import roc_auc_score

    with open_views(release) as db:
        pool = Examples(release, db, seed, TextFinder(release, workspace))
        sides = [
            {
                example.fingerprint: example
                for name in names
                for example in pool.named(name, max(max_examples // len(names), 1), positive=side)
            }
            for names, side in ((positive, True), (negative, False))
        ]
        both = sides[0].keys() & sides[1].keys()
        left_out = dict(+pool.left_out) | ({"on_both_sides": len(both)} if both else {})
        good, bad = ([e for e in side.values() if e.fingerprint not in both] for side in sides)
        examples, labels = good + bad, np.arange(len(good) + len(bad)) < len(good)
        held_out = _held_out(good, bad, seed)
        model = _fit([examples[i].text for i in np.flatnonzero(~held_out)], labels[~held_out], seed)

        unseen = [examples[i] for i in np.flatnonzero(held_out)]
        scores = _score(model, unseen)
        used = sorted({examples[i].group for i in np.flatnonzero(~held_out)})
        by_source = {
            source: _score(model, pool.drawn(Among([source], ["kept"]), _SCORED_PER_SOURCE, used))
            for source in release.info["rules"]
        }
    for path in dict.fromkeys(e.source for e in unseen if e.source not in by_source):
        by_source[path] = scores[[e.source == path for e in unseen]]
    report = {
        "release_identity": release.info["identity"],
        "seed": seed,
        "positive": {"from": list(positive)} | _counts(held_out[labels]),
        "negative": {"from": list(negative)} | _counts(held_out[~labels]),
        "left_out": left_out,
        "auc": round(float(roc_auc_score(labels[held_out], np.nan_to_num(scores, nan=0.5))), 4),
        "sources": {source: _spread(found) for source, found in by_source.items()},
    }
    data = model.to_bytes(report)
    files.write(out, data)
    return {"model": out, "sha256": hashlib.sha256(data).hexdigest()} | report


def _held_out(good: list[Example], bad: list[Example], seed: int) -> Array:
    """Whole groups: every fifth, in a seeded order, of each side."""
    chosen: dict[str, bool] = {}
    for side in (good, bad):
        groups = {example.group for example in side} - chosen.keys()
        order = sorted(groups, key=lambda g: hashlib.sha256(f"{seed}:{g}".encode()).digest())
        chosen |= {group: i % HOLD_OUT_EVERY == 0 for i, group in enumerate(order)}
    for name, side in (("positive", good), ("negative", bad)):
        groups = {example.group for example in side}
        if len(groups) < HOLD_OUT_EVERY or len({chosen[group] for group in groups}) < 2:
            raise UserError(
                f"The {name} examples come from {len(groups)} groups, too few to both train and "
                "hold out. Give more, and none that the other side has too."
            )
    return np.array([chosen[example.group] for example in good + bad])


def _fit(texts: list[str], labels: Array, seed: int) -> LinearModel:
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    found = features(Texts(texts))
    data = np.repeat(scale(found), found.lengths())
    matrix = csr_matrix((data, found.items, found.offsets), shape=(len(texts), BUCKETS))
    fitted = LogisticRegression(
        C=_INVERSE_REGULARISATION,
        class_weight="balanced",
        solver="liblinear",
        dual=True,  # the faster form when features outnumber examples
        max_iter=1000,
        random_state=seed % (1 << 32),
    ).fit(matrix, labels)
    return LinearModel(fitted.coef_[0].astype(np.float16), float(fitted.intercept_[0]))


def _score(model: LinearModel, examples: list[Example]) -> Array:
    return model.score(Texts([example.text for example in examples]))


def _counts(held_out: Array) -> dict[str, Any]:
    return {"trained_on": int((~held_out).sum()), "held_out": int(held_out.sum())}


def _spread(scores: Array) -> dict[str, Any]:
    scores = scores[~np.isnan(scores)]
    names = ("mean", "p10", "median", "p90")
    if not len(scores):
        return {"records": 0} | dict.fromkeys(names)
    figures = np.round([scores.mean(), *np.percentile(scores, [10, 50, 90])], 4).tolist()
    return {"records": len(scores)} | dict(zip(names, figures, strict=True))
