"""Ids as the deny list compares and writes them: one that is a URL loses its credentials.

A person may give an id unmasked, and raycorpus 0.1.0 wrote it so in its lists and ledgers.
"""

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single
from raycorpus.stages.deny.lookup import Column
from raycorpus.text.pii.urls import mask_ids

# A segment's range and a fingerprint follow the upstream id, and are no part of a token in it.
_PARTS = (
    r"(?s)^(?P<before>(?:[^:]*:)??)(?P<upstream>[^:]*://.*?)"
    r"(?P<after>(?:@\d+-\d+)?(?:#(?:[0-9a-f]{6,64}|unreadable)(?:\.\d+)?)?)$"
)


def shown_ids(ids: Column) -> Column:
    """Each is an id, with or without its source, or some words that end with one."""
    is_url = single(pc.match_substring(ids, "://").fill_null(False))
    if not is_url.true_count:
        return ids
    ids = single(ids)
    before, upstream, after = pc.extract_regex(ids.filter(is_url), _PARTS).flatten()
    shown = pc.binary_join_element_wise(before, mask_ids(upstream), after, pa.scalar("", ids.type))
    return pc.replace_with_mask(ids, is_url, pc.coalesce(shown, mask_ids(ids.filter(is_url))))


def shown_id(id: str) -> str:
    return str(shown_ids(pa.array([id]))[0].as_py()) if "://" in id else id


def with_shown_ids(table: pa.Table, *columns: str) -> pa.Table:
    for name in columns:
        table = table.set_column(table.column_names.index(name), name, shown_ids(table[name]))
    return table


def without_credentials(entries: pa.Table) -> pa.Table:
    """The same entries. A request for a URL stays as it is, since a pattern is listed as given."""
    request = entries["request"]
    by_id = pc.if_else(pc.starts_with(request, "id "), request, None)
    at = entries.column_names.index("request")
    entries = entries.set_column(at, "request", pc.coalesce(shown_ids(by_id), request))
    return with_shown_ids(entries, "id", "copy_of", "descendant_of")
