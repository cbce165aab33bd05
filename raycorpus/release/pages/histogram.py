"""A histogram of one measured column, counted batch by batch and laid out for an SVG."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 320, 84
_BINS = 40
_LONG_TAIL = 200  # a column that reaches this is drawn on a log scale


class Histogram:
    """`low` and `high` enclose every value and limit."""

    def __init__(self, low: float, high: float, whole_numbers: bool) -> None:
        self._logarithmic, self._whole = low >= 0 and high >= _LONG_TAIL, whole_numbers
        self._low, bins = min(low, 0), _BINS
        self._high = high if high > self._low else self._low + 1
        if whole_numbers and not self._logarithmic:  # each bin gets equally many of them
            step = math.ceil((high + 1 - self._low) / _BINS)
            bins = math.ceil((high + 1 - self._low) / step)
            self._high = self._low + bins * step
        self.everything, self.kept = np.zeros((2, bins), np.int64)

    def _place(self, values: Any) -> Any:
        """From 0 at the left edge to 1 at the right."""
        if self._logarithmic:
            return np.log1p(values) / math.log1p(self._high)
        return (values - self._low) / (self._high - self._low)

    def add(self, values: NDArray[np.float64], kept: NDArray[np.bool_]) -> None:
        known, size = np.isfinite(values), len(self.kept)
        bins = (self._place(values[known]) * size + 1e-9).astype(np.int64).clip(0, size - 1)
        self.everything += np.bincount(bins, minlength=size)
        self.kept += np.bincount(bins[kept[known]], minlength=size)

    def x(self, value: float) -> float:
        return round(float(self._place(value)) * WIDTH, 1)

    def outline(self, counts: NDArray[np.int64]) -> str:
        """An SVG path. Heights are logarithmic, since limits cut the thin tails."""
        heights = np.log1p(counts) / math.log1p(max(1, self.everything.max())) * HEIGHT
        width = WIDTH / len(counts)
        return "".join(
            f"M{place * width:.1f} {HEIGHT}v-{height:.1f}h{width - 1:.1f}V{HEIGHT}z"
            for place, height in enumerate(heights)
            if height
        )

    def ticks(self) -> list[tuple[float, str]]:
        if self._logarithmic:
            powers = range(1, int(math.log10(self._high)) + 1)
            marks = [0, *(10**power for power in powers[:: math.ceil(len(powers) / 7)])]
        else:
            rough = max((self._high - self._low) / 5, self._whole)
            unit = 10.0 ** math.floor(math.log10(rough))
            step = next(unit * k for k in (1, 2, 5, 10) if unit * k >= rough)
            steps = range(math.ceil(self._low / step), math.floor(self._high / step + 1e-9) + 1)
            marks = [k * step for k in steps]
        return [(self.x(mark), _short(mark)) for mark in marks]


def _short(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"
