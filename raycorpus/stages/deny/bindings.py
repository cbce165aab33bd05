"""The texts that builds have found for ids which the list names without a text.

The first build that reads such a record binds the id, so that renumbering cannot move the denial
to another record. A build never writes to the list, which may be read-only or uploaded with a job.
It keeps the entries in the workspace, and `forget` or `gc` adds them to the list.
"""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus import files
from raycorpus.stages.deny.denylist import DenyList, read_deny_list
from raycorpus.stages.deny.entries import lines_of


def _place(listed: DenyList, workspace: str) -> str:
    return f"{workspace}/bound/{listed.url.rpartition('/')[2]}"


def with_bindings(listed: DenyList, workspace: str) -> DenyList:
    if not listed.unbound_ids:
        return listed
    stored = read_deny_list(_place(listed, workspace)).entries
    asked = pa.array([f"id {id}" for id in listed.unbound_ids])
    return replace(listed, bound_by_builds=stored.filter(pc.is_in(stored["request"], asked)))


def save_bindings(listed: DenyList, workspace: str) -> None:
    """Also drops those whose id has left the list, so that it can be written again afresh."""
    url = _place(listed, workspace)
    data = b"".join(line + b"\n" for line in lines_of(listed.bound_by_builds))
    if data != (files.read(url) if files.exists(url) else b""):
        files.write(url, data) if data else files.remove(url)
