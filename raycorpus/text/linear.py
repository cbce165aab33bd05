"""A linear classifier over units and pairs of units, and its file: JSON, never a pickle."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from raycorpus.kernels import Array, kernel, mix32
from raycorpus.text.texts import Ragged, Texts

FORMAT, FORMAT_VERSION = "raycorpus-classifier", 1
BUCKETS = 1 << 20
MOST_UNITS = 2000  # of a longer text, the middle is read


def features(texts: Texts) -> Ragged:
    """The distinct buckets of each text. Each has the value that `scale` gives."""
    return Ragged(*_buckets(*texts.units))


def scale(found: Ragged) -> Array:
    """What gives each text's features a length of 1, so that long texts score no differently."""
    scales: Array = 1 / np.sqrt(np.maximum(found.lengths(), 1))
    return scales


@dataclass(frozen=True)
class LinearModel:
    weights: Array  # float16, one for each bucket
    bias: float

    def score(self, texts: Texts) -> Array:
        """The probability of being positive; NaN for a text with no units."""
        found = features(texts)
        owners = np.repeat(np.arange(len(texts)), found.lengths())
        sums = np.bincount(owners, self.weights[found.items], len(texts))
        probability = 0.5 + 0.5 * np.tanh((sums * scale(found) + self.bias) / 2)
        return np.where(found.lengths() > 0, probability, np.nan)

    def to_bytes(self, report: dict[str, Any]) -> bytes:
        content = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "report": report,
            "probe": _probe(),
            "bias": self.bias,
            "weights": base64.b64encode(self.weights.astype("<f2").tobytes()).decode(),
        }
        return orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def from_bytes(cls, data: bytes) -> "LinearModel":
        """Raises ValueError, worded to follow the file's name."""
        try:
            content = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
            identity = content["format"], content["format_version"], content["probe"]
            weights = np.frombuffer(base64.b64decode(content["weights"]), "<f2").reshape(BUCKETS)
            bias = float(content["bias"])
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                "is not a whole model from `raycorpus classifier` or fastText"
            ) from None
        if identity != (FORMAT, FORMAT_VERSION, _probe()):
            raise ValueError("was made by a version of raycorpus with other features")
        return cls(weights, bias)


def _probe() -> list[int]:
    """Changes if the way that units are hashed does, which would make old weights meaningless."""
    buckets: list[int] = features(Texts(["Probe 探针 42"])).items.tolist()
    return buckets


@kernel
def _buckets(units: Array, bounds: Array) -> tuple[Array, Array]:
    found = np.empty(2 * np.minimum(bounds[1:] - bounds[:-1], MOST_UNITS).sum() + 1, np.int32)
    offsets, last_text = np.zeros(len(bounds), np.int64), np.full(BUCKETS, -1, np.int32)
    count = 0
    for text in range(len(bounds) - 1):
        own = units[bounds[text] : bounds[text + 1]]
        previous = np.uint32(0)
        for unit in own[max(len(own) - MOST_UNITS, 0) // 2 :][:MOST_UNITS]:
            for gram in (unit, mix32(previous * np.uint32(0x9E3779B1) + unit)):
                found[count] = gram & (BUCKETS - 1)
                is_new = last_text[found[count]] != text
                last_text[found[count]] = text
                count += is_new
            previous = unit
        offsets[text + 1] = count
    return found[:count], offsets
