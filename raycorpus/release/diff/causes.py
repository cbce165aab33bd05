"""What differs between the makings of two releases. Where things were kept is no difference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from raycorpus.release.diff.defaults import comparable_configs
from raycorpus.release.diff.leaves import changed_leaves
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER
from raycorpus.release.rules import limits_for

CAUSES = (
    *("inputs", "clean", "filters", "dedup", "decontaminate", "deny", "split", "tokenizer"),
    *("packing", "mixture", "code"),
)
# The config's sections that are compared as they are written. Any other section edits text.
_SECTIONS = {name: name for name in ("filters", "dedup", "decontaminate", "split")}
_SECTIONS |= {"packing": "packing", "shards": "packing", "mixture": "mixture"}
_NOT_COMPARED = {"name", "workspace", "manifest", "resources", "sources", "deny", "tokenizer"}
_RESOLVED = {"preset", "languages", "licenses", "limits", "limits_by_language"}  # see `_rules`
_LABELS = {"license", "revision", "domain", "max_unreadable", "max_expansion"}  # not what is read
# Any other setting of a source describes its inputs.
_SOURCE_KEYS = dict.fromkeys(("html", "segment", "repeated_passages"), "clean")
_SOURCE_KEYS |= {"synthetic": "filters"}
_DIGEST_CHARS = 12


@dataclass(frozen=True)
class Difference:
    cause: str
    what: str
    before: Any
    after: Any
    source: str | None = None


def differences(old: ReleaseFolder, new: ReleaseFolder) -> list[Difference]:
    configs = comparable_configs(old, new)
    found = [
        *_sources(old, new, configs),
        *_settings(*configs),
        *_pinned_files(old, new),
        *_compare("filters", "filters", _filter_files(old), _filter_files(new)),
        *_compare("deny", "deny list", _deny_list(old), _deny_list(new)),
        *_tokenizer(old, new),
        *_code(old.info, new.info),
    ]
    return sorted(found, key=lambda difference: CAUSES.index(difference.cause))


def unchanged_files(old: ReleaseFolder, new: ReleaseFolder) -> dict[str, list[str]]:
    """For each source, the files that gave both releases the same records on the same lines."""
    unchanged, (was, now) = {}, map(_by_source, comparable_configs(old, new))
    for name in old.sources.keys() & new.sources.keys():
        before, after = (_files(release.manifest["sources"][name]) for release in (old, new))
        changed = _changed_settings(was[name], now[name])
        if not any(key not in _SOURCE_KEYS and key not in _LABELS for key in changed):
            unchanged[name] = [path for path in before if before[path] == after.get(path)]
    return unchanged


def _compare(
    cause: str, what: str, before: Any, after: Any, source: str | None = None
) -> Iterator[Difference]:
    for keys, was, now in changed_leaves(before, after):
        if "path" not in keys:
            yield Difference(cause, ".".join((what, *keys)), was, now, source)


def _changed_settings(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    ignored = {"path", *_RESOLVED}
    return [k for k in before | after if k not in ignored and before.get(k) != after.get(k)]


def _by_source(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {source["name"]: source for source in config["sources"]}


def _sources(
    old: ReleaseFolder, new: ReleaseFolder, configs: list[dict[str, Any]]
) -> Iterator[Difference]:
    was, now = map(_by_source, configs)
    for name in was | now:
        before, after = was.get(name), now.get(name)
        if before is None or after is None:
            states = ("present" if side else None for side in (before, after))
            yield Difference("inputs", "source", next(states), next(states), name)
            continue
        for key in _changed_settings(before, after):
            cause = _SOURCE_KEYS.get(key, "inputs")
            yield from _compare(cause, key, before.get(key), after.get(key), name)
        yield from _rules(old, new, name)
    ranks = [[n for n in a.sources if n in b.sources] for a, b in ((old, new), (new, old))]
    yield from _compare("dedup", "order of sources", ranks[0], ranks[1])


def _rules(old: ReleaseFolder, new: ReleaseFolder, source: str) -> Iterator[Difference]:
    """The rules as they were applied, so a limit that only restates the preset is no change."""
    before, after = old.info["rules"][source], new.info["rules"][source]
    for key in ("languages", "licenses"):
        sides = [rules.get(key) and sorted(set(rules[key])) for rules in (before, after)]
        yield from _compare("filters", key, sides[0], sides[1], source)
    general = list(_compare("filters", "limits", before["limits"], after["limits"], source))
    yield from general
    for language in before["by_language"] | after["by_language"]:
        sides = [limits_for(release, source, language) for release in (old, new)]
        for own in _compare("filters", "limits", sides[0], sides[1], source):
            if own not in general:
                yield replace(own, what=own.what.replace("limits", f"by_language.{language}", 1))


def _settings(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    for section in before | after:
        if section not in _NOT_COMPARED:
            sides = [_as_compared(section, config.get(section)) for config in (before, after)]
            yield from _compare(_SECTIONS.get(section, "clean"), section, sides[0], sides[1])


def _as_compared(section: str, settings: Any) -> Any:
    if section == "filters":
        # Word lists and URL lists go by their content, which `filter_files` has.
        skipped = {"word_lists", "block_url_files", *_RESOLVED}
        return {key: value for key, value in settings.items() if key not in skipped}
    if section == "split" and settings.get("inherit"):
        return settings | {"inherit": settings["inherit"].rstrip("/").rpartition("/")[2]}
    return settings


def _files(pinned: dict[str, Any]) -> dict[str, str]:
    return {file["path"]: file["sha256"] for file in pinned["files"]}


def _pinned_files(old: ReleaseFolder, new: ReleaseFolder) -> Iterator[Difference]:
    for part, cause in (("sources", "inputs"), ("benchmarks", "decontaminate")):
        before, after = old.manifest.get(part, {}), new.manifest.get(part, {})
        for name in (name for name in before if name in after):
            was, now = _files(before[name]), _files(after[name])
            for path in sorted(was | now):
                if was.get(path) != now.get(path):
                    digests = _short(was.get(path)), _short(now.get(path))
                    if part == "sources":
                        yield Difference(cause, f"file {path}", *digests, name)
                    else:
                        yield Difference(cause, f"file {path} of {name}", *digests)


def _short(digest: str | None) -> str | None:
    return digest and digest[:_DIGEST_CHARS]


def _filter_files(release: ReleaseFolder) -> dict[str, str | None]:
    return {name: _short(digest) for name, digest in release.info.get("filter_files", {}).items()}


def _deny_list(release: ReleaseFolder) -> str | None:
    deny = release.info["deny"]
    return f"{deny['entries']} entries ({_short(deny['sha256'])})" if deny["entries"] else None


def _tokenizer(old: ReleaseFolder, new: ReleaseFolder) -> Iterator[Difference]:
    """By content, so a tokenizer that is now borrowed from the earlier release is the same one."""
    files = [_short(release.info["files"][TOKENIZER]["sha256"]) for release in (old, new)]
    yield from _compare("tokenizer", TOKENIZER, files[0], files[1])
    for key in ("eos", "vocab_size"):
        sides = old.info["tokenizer"][key], new.info["tokenizer"][key]
        yield from _compare("tokenizer", f"tokenizer.{key}", *sides)


def _code(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    """Code that only one build had work for tells nothing, so it is left out."""
    for part in ("versions", "code"):
        for name in sorted(before[part].keys() & after[part].keys()):
            yield from _compare("code", name, before[part][name], after[part][name])
