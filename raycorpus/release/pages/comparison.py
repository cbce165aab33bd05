"""The page that `diff --html` writes."""

from typing import Any

from raycorpus.release.documents import excerpts, find_documents
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.pages import composition
from raycorpus.release.pages.render import render


def comparison_page(old: ReleaseFolder, new: ReleaseFolder, found: dict[str, Any]) -> bytes:
    totals = [composition.accounts(release)[1] for release in (old, new)]
    reasons = [dict(total["reasons"]) for total in totals]
    examples = [example for row in found["summary"] for example in row["examples"]]
    return render(
        "comparison.html",
        found=found,
        names=[release.path.rpartition("/")[2] for release in (old, new)],
        info=new.info,
        earlier_warnings=old.info["warnings"],
        totals=totals,
        reasons=[(r, reasons[0].get(r, 0), reasons[1].get(r, 0)) for r in reasons[1] | reasons[0]],
        texts={
            "old": _texts(old, new, examples, "old"),
            "new": _texts(new, old, examples, "new"),
        },
    )


def _texts(
    release: ReleaseFolder, other: ReleaseFolder, examples: list[Any], side: str
) -> dict[str, str]:
    """Excerpts of the examples that `release` keeps, unless the other release may deny them."""
    # A text that the other release lacks has no row there to say whether it is denied.
    wary = other.info["deny"]["entries"] and other.info["deny"] != release.info["deny"]
    kept = [
        {
            "id": example["old_id" if side == "old" else "id"],
            "source": example["source"],
            "split": example[f"{side}_split"],
        }
        for example in examples
        if example[f"{side}_status"] == "kept"
        and not example["denied"]
        and not (wary and {"added", "removed", "edited"} & set(example["changes"]))
    ]
    return excerpts(release, find_documents(release, kept))
