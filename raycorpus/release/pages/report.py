"""The two pages in every release: `report.html` and the data card."""

from typing import Any

from raycorpus import files
from raycorpus.release.blocks import BlockTexts
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import SPLITS, STATUSES
from raycorpus.release.pages import composition, histogram
from raycorpus.release.pages.examples import examples
from raycorpus.release.pages.render import render
from raycorpus.release.pages.signals import survey
from raycorpus.release.sql import add_view, database

REPORT, CARD = "report.html", "README.md"


def release_pages(
    release: ReleaseFolder, run: dict[str, Any], blocks: BlockTexts, megatron_arguments: str
) -> dict[str, bytes]:
    sources, total = composition.accounts(release)
    shared = {"info": release.info, "sources": sources, "total": total, "splits": SPLITS}
    shared["statuses"] = [s for s in STATUSES if s != "segmented" or total["records"][s]]
    with database() as db:
        add_view(db, "ledger", release, release.ledger_files)
        shared["edits"] = composition.edits(db, release)
        shared["composition"] = composition.before_and_after(db)
        largest, covered = composition.groups(db)
        licences = composition.licences(db)
    signals = survey(release)
    edit_columns = release.info["edit_columns"]
    report = render(
        REPORT,
        **shared,
        run=run,
        largest=largest,
        covered=covered,
        limited=sorted((s for s in signals if s.limits), key=lambda signal: -signal.failed),
        unlimited=[s for s in signals if not s.limits and s.name not in edit_columns],
        examples=examples(signals, blocks),
        chart=histogram,
    )
    card = render(
        CARD, **shared, inputs=_inputs(release), licences=licences, megatron=megatron_arguments
    )
    return {REPORT: report, CARD: card}


def _inputs(release: ReleaseFolder) -> list[dict[str, Any]]:
    """Each pinned source and benchmark, and whether someone else could fetch it."""
    found = []
    for part in ("sources", "benchmarks"):
        for name, pinned in release.manifest[part].items():
            root, sizes = pinned["root"], [file["size"] for file in pinned["files"]]
            kind = root.partition("://")[0] if files.is_remote(root) else "local"
            entry = {"name": name, "part": part, "root": root, "kind": kind}
            found.append(entry | {"files": len(sizes), "bytes": sum(sizes)})
    return found
