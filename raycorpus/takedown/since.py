"""What has been denied since a release was built, for commands that are given only the release."""

from itertools import chain

import pyarrow as pa

from raycorpus import files
from raycorpus.engine.store import Store
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import RUN
from raycorpus.stages.deny.bindings import with_bindings
from raycorpus.stages.deny.denylist import read_deny_list
from raycorpus.stages.deny.witness import witnessed_list
from raycorpus.takedown.follow import Followed, tables_of
from raycorpus.takedown.stored import StoredRelease


def denied_since(release: ReleaseFolder, workspace: str | None = None) -> pa.Array:
    """The ids of its records that today's deny list reaches, wherever that list now is."""
    workspace = workspace or workspace_of(release)
    stored = StoredRelease(release.path, Store(f"{workspace}/cache"), release.info)
    urls = set(witnessed := witnessed_list(workspace))
    with stored.tolerating(RUN):
        urls.update(stored.places_of(stored.run["deny_list"]))
    if witnessed and not any(map(files.exists, urls)):
        raise UserError(
            f"Records of this workspace were forgotten in {witnessed[0]}, but that file is gone. "
            "Restore it. To deny nothing, make an empty file there."
        )
    lists = [with_bindings(read_deny_list(url), workspace) for url in sorted(urls)]
    newer = [
        one for one in lists if len(one.entries) and one.sha256 != release.info["deny"]["sha256"]
    ]
    ids = [pa.nulls(0, pa.string())]
    if newer:
        followed = Followed([stored], chain(*(tables_of(one, one.in_force) for one in newer)))
        for block, found in followed.denied_in(stored):
            ids += block.ledger(["id"])["id"].take(found.rows).chunks
        if lost := sorted(url for url in stored.missing if url.startswith(stored.url("ledger/"))):
            raise UserError(
                f"The deny list has changed since this release was built, and {lost[0]} is "
                "missing, so its records cannot be checked. Restore it, or build again."
            )
    return pa.concat_arrays(ids)


def workspace_of(release: ReleaseFolder) -> str:
    """A workspace that was moved as a whole still has its cache beside its releases."""
    roots = [files.parent(files.parent(release.path))]
    if files.exists(release.url(RUN)):
        roots.append(release.run["workspace"])
    holds = (root for root in roots if files.exists(f"{root}/cache") or witnessed_list(root))
    return next(holds, roots[0])
