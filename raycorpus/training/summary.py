"""What `release.json` says about the packing and the mixture."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from raycorpus.config.training import Mixture, Packing, Phase
from raycorpus.release.layout import ShardInfo
from raycorpus.training.mixture import FORMAT_VERSION as MIXTURE_VERSION
from raycorpus.training.mixture import Allotment, Domains, allot, rounded_away
from raycorpus.training.packing import FORMAT_VERSION, Cutting, Extent, Tally, index_path, tally

_LANGUAGE_TOLERANCE = 0.05
_MANY_EPOCHS = 4  # more is seldom meant, so it takes a `max_epochs` to pass without a warning


def summarize(
    extents: Mapping[ShardInfo, Extent], packing: Packing, mixture: Mixture, domains: Domains
) -> dict[str, Any]:
    shards: defaultdict[tuple[str, str], list[ShardInfo]] = defaultdict(list)
    for shard in extents:
        shards[shard.split, shard.source].append(shard)
    tallies = {
        key: tally(sum(shard.tokens for shard in own), [extents[shard] for shard in own], packing)
        for key, own in shards.items()
    }
    rows = [{"split": key[0], "source": key[1]} | asdict(t) for key, t in tallies.items()]
    totals = {f.name: sum(getattr(t, f.name) for t in tallies.values()) for f in fields(Tally)}
    indexed = extents if Cutting.of(packing).needs_index else {}
    train = {source: tallies.get(("train", source), Tally(0, 0, 0, 0)) for source in domains}
    return {
        "packing": {
            "format_version": FORMAT_VERSION,
            **packing.model_dump(mode="json"),
            **totals,
            "by_source": rows,
            "indexes": {index_path(shard): asdict(extent) for shard, extent in indexed.items()},
        },
        "mixture": _mixture(mixture, domains, train, packing.length),
    }


def _mixture(
    mixture: Mixture, domains: Domains, train: Mapping[str, Tally], length: int
) -> dict[str, Any]:
    sizes = {source: own.sequences for source, own in train.items()}
    allotments = allot(mixture, domains, sizes, length)
    phases: list[dict[str, Any]] = []
    total = 0
    for phase, allotted in zip(mixture.phases or [Phase()], allotments, strict=False):
        size = sum(allotted.counts.values())
        shares = [
            {"source": s, "target": allotted.targets[s], "actual": n / (size or 1), "sequences": n}
            for s, n in allotted.counts.items()
        ]
        name = phase.name or f"phase {len(phases) + 1}"
        phases.append({"name": name, "start": total, "sequences": size, "sources": shares})
        total += size
    weighted = [(sum(a.counts.values()) / total, a) for a in allotments]
    sources: list[dict[str, Any]] = []
    for source, own in train.items():
        count = sum(allotted.counts[source] for allotted in allotments)
        epochs = count / (own.sequences or 1)
        sources.append(
            {
                "source": source,
                "domain": domains[source],
                "target": float(sum(share * a.targets[source] for share, a in weighted)),
                "actual": count / (total or 1),
                "sequences": count,
                "tokens": round(epochs * (own.tokens - own.dropped)),
                "epochs": epochs,
            }
        )
    tokens = sum(row["tokens"] for row in sources)
    return {
        "format_version": MIXTURE_VERSION,
        "sequences": total,
        "tokens": tokens,
        "sources": sources,
        "phases": phases,
    }


def language_shares(info: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each source's languages, weighed by the tokens that the mixture draws from it."""
    mixed = info["mixture"]
    drawn = {row["source"]: row["tokens"] / (mixed["tokens"] or 1) for row in mixed["sources"]}
    rows = info["packing"]["by_source"]
    stored = {row["source"]: row["tokens"] for row in rows if row["split"] == "train"}
    targets = info["config"]["mixture"]["languages"]
    shares = defaultdict(float, dict.fromkeys(targets, 0.0))
    for row in info["counts"]["by_language"]:
        if row["split"] == "train" and drawn[row["source"]]:
            shares[row["language"]] += drawn[row["source"]] * row["tokens"] / stored[row["source"]]
    return [
        {"language": language, "target": targets.get(language), "actual": share}
        for language, share in sorted(shares.items(), key=lambda item: -item[1])
    ]


def warnings(info: Mapping[str, Any], languages: Sequence[Mapping[str, Any]]) -> list[str]:
    found, mixture = [], Mixture.model_validate(info["config"]["mixture"])
    train = {r["source"]: r for r in info["packing"]["by_source"] if r["split"] == "train"}
    weights = [mixture.weights, *(phase.weights for phase in mixture.phases)]
    named = {name for given in weights for name in given or ()}
    for row in info["mixture"]["sources"]:
        name = row["source"]
        if name in train and not train[name]["sequences"]:
            found.append(f"Packing drops every train token of '{name}'. Change `packing`.")
        elif name in train and not row["target"] and not named & {name, row["domain"]}:
            found.append(
                f"Source '{name}' is not in `mixture.weights`, so training never reads it. "
                "Give it a weight, or 0 if that is meant."
            )
        elif row["epochs"] > _MANY_EPOCHS and mixture.max_epochs is None:
            found.append(
                f"The mixture repeats '{name}' {row['epochs']:,.1f} times. "
                "Lower its share, or set `mixture.max_epochs`."
            )
    allotments = [
        Allotment(*({r["source"]: r[k] for r in phase["sources"]} for k in ("target", "sequences")))
        for phase in info["mixture"]["phases"]
    ]
    found += rounded_away(mixture, allotments)
    found += [
        f"Language '{row['language']}' is {row['actual']:.0%} of the mixture, and its target is "
        f"{row['target']:.0%}. Change `mixture.weights`."
        for row in languages
        if row["target"] is not None and abs(row["actual"] - row["target"]) > _LANGUAGE_TOLERANCE
    ]
    return found
