"""Runs a whole ablation, and reports it."""

import io
import math
import statistics
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from raycorpus import files
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER
from raycorpus.release.paths import outside_releases
from raycorpus.training.ablation.heldout import hold_out
from raycorpus.training.ablation.recipe import Recipe

FORMAT_VERSION = 1
RESULTS, PLOT = "ablation.json", "ablation.png"


def ablate(
    releases: Sequence[ReleaseFolder],
    folder: str,
    recipe: Recipe,
    validation: ReleaseFolder | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Writes the results, a plot and checkpoints to `folder`. Called again, it resumes."""
    if len({release.path for release in releases}) < max(2, len(releases)):
        raise UserError("Give two or more different releases to compare.")
    if missing := [name for name in ("torch", "matplotlib") if not find_spec(name)]:
        raise UserError(f"ablate needs {' and '.join(missing)}: pip install 'raycorpus[torch]'")
    from raycorpus.training.ablation.train import train

    folder, origin = outside_releases(folder), validation or releases[0]
    held_out = hold_out(origin, releases, recipe)
    results = []
    for name, release in zip(_names(releases), releases, strict=True):
        curves: list[list[dict[str, Any]]] = []
        for seed in range(recipe.seeds):
            curves.append([])
            for point in train(release, seed, recipe, held_out, folder):
                curves[-1].append(point)
                progress(
                    f"{name}, seed {seed}: {point['bits_per_byte']:.4f} bits per byte "
                    f"after {point['tokens']:,} tokens"
                )
        scores = [curve[-1]["bits_per_byte"] for curve in curves]
        if not all(map(math.isfinite, scores)):
            raise UserError(f"Training on {name} diverged. Lower `learning_rate` with --set.")
        results.append(
            {
                "name": name,
                "release": release.path,
                "identity": release.info["identity"],
                "bits_per_byte": statistics.mean(scores),
                "deviation": statistics.stdev(scores),
                "seeds": scores,
                "curves": curves,
            }
        )
    report = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe.model_dump(),
        "validation": {
            "release": origin.path,
            "documents": len(held_out.texts),
            "bytes": held_out.size,
            "left_out_in_train": held_out.in_train,
            "left_out_seen": held_out.seen,
        },
        "results": results,
        "verdict": _verdict(results),
        "caveats": _caveats(releases, recipe),
        "plot": f"{folder}/{PLOT}",
    }
    files.write(f"{folder}/{PLOT}", _plot(results))
    files.write_json(f"{folder}/{RESULTS}", report)
    return report


def _names(releases: Sequence[ReleaseFolder]) -> list[str]:
    """Each path without the folders that all of them share."""
    shared = files.parent(releases[0].path)
    while "/" in shared.strip("/") and not all(r.path.startswith(f"{shared}/") for r in releases):
        shared = files.parent(shared)
    return [release.path.removeprefix(f"{shared}/") for release in releases]


def _verdict(results: list[dict[str, Any]]) -> str:
    best, second = sorted(results, key=lambda result: result["bits_per_byte"])[:2]
    gap = second["bits_per_byte"] - best["bits_per_byte"]
    lead = f"{best['name']} is {gap:.4f} bits per byte below {second['name']}"
    if max(best["seeds"]) < min(second["seeds"]):
        odds = math.comb(2 * len(best["seeds"]), len(best["seeds"])) // 2
        return (
            f"{lead}, and their seeds do not overlap. "
            f"Two equal releases would part like that about 1 time in {odds:,}."
        )
    return f"{lead}, but their seeds overlap, so this shows no difference."


def _caveats(releases: Sequence[ReleaseFolder], recipe: Recipe) -> list[str]:
    caveats = [
        f"A model of {recipe.layers} layers and width {recipe.width}, after {recipe.tokens:,} "
        "tokens, knows little more than which tokens are common and which follow which. That can "
        "expose junk or a skewed mixture. It says little about a model of real size, and nothing "
        "about knowledge, reasoning or the harm of duplicates.",
        "Bits per byte favours the release whose text is most like the validation text.",
    ]
    if len({release.info["files"][TOKENIZER]["sha256"] for release in releases}) > 1:
        caveats.append(
            "The tokenizers differ, so the same budget is not the same amount of text. "
            "Build with `tokenizer.release` to compare the data alone."
        )
    for name, release in zip(_names(releases), releases, strict=True):
        if (own := sum(s.tokens for s in release.shards if s.split == "train")) < recipe.tokens:
            caveats.append(f"{name} has only {own:,} train tokens, so its runs repeat them.")
    return caveats


def _plot(results: list[dict[str, Any]]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=130, layout="constrained")
    axes, lines = figure.subplots(), []
    for result in results:
        points = list(zip(*result["curves"], strict=True))
        tokens = [point[0]["tokens"] for point in points]
        scores = [[seed["bits_per_byte"] for seed in point] for point in points]
        lines += axes.plot(tokens, [statistics.mean(s) for s in scores], marker="o")
        low, high = [min(s) for s in scores], [max(s) for s in scores]
        axes.fill_between(tokens, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    for label in axes.legend(lines, [result["name"] for result in results]).get_texts():
        label.set_parse_math(False)
    axes.set(xlabel="training tokens", ylabel="validation bits per byte (lower is better)")
    axes.set_title("Mean and range over seeds")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
