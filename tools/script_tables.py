"""Writes the tables of `raycorpus/text/scripts` from OpenCC's dictionaries.

    python tools/script_tables.py OPENCC_SOURCE/data/dictionary

Deny lists and releases store hashes of folded text, so other tables need a new format version.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_TABLES = Path(__file__).parent.parent / "raycorpus/text/scripts"
_CREDIT = "# Derived from OpenCC 1.4.2 (https://github.com/BYVoid/OpenCC), Apache License 2.0.\n"


def entries(folder: Path, *names: str) -> Iterator[list[str]]:
    """Each key, then what it may be converted to."""
    for name in names:
        for line in (folder / f"{name}.txt").read_text("utf-8").splitlines():
            if line and not line.startswith("#"):
                yield line.split()


def classes(related: Iterable[list[str]]) -> list[list[str]]:
    """Conversion is ambiguous both ways, so all that any entry relates must fold alike."""
    class_of: dict[str, list[str]] = {}
    for members in related:
        joined = list(
            dict.fromkeys(m for member in members for m in class_of.get(member, [member]))
        )
        class_of |= dict.fromkeys(joined, joined)
    return sorted({own[0]: own for own in class_of.values() if len(own) > 1}.values())


def main(folder: Path) -> None:
    terms = list(entries(folder, "TWPhrases", "HKPhrases"))
    terms += [entry[::-1] for entry in entries(folder, "TWPhrasesRev", "HKPhrasesRev")]
    related = [*entries(folder, "STCharacters", "TSCharacters", "TWVariants", "HKVariants")]
    related += [entry for entry in terms if all(len(term) == 1 for term in entry)]
    simplified = {entry[0] for entry in entries(folder, "STCharacters")}
    characters = [
        sorted(own, key=lambda c: (not c.encode("gb2312", "ignore"), c not in simplified, c))
        for own in classes(related)
    ]
    lines = sorted("".join(own) + "\n" for own in characters)
    (_TABLES / "characters.txt").write_text(_CREDIT + "".join(lines), "utf-8")

    fold = {ord(character): own[0] for own in characters for character in own}
    folded = classes([term.translate(fold) for term in entry] for entry in terms)
    # Terms are looked up by their first two units, so one of a single character must come first.
    lines = sorted(" ".join(sorted(own, key=lambda t: len(t) > 1)) + "\n" for own in folded)
    (_TABLES / "terms.txt").write_text(_CREDIT + "".join(lines), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
