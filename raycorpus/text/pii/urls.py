"""Masks the e-mail addresses, passwords and tokens in URLs and other upstream fields.

Numbers and hosts stay, since they are how a record is traced. Each function keeps nulls and the
array's type, and changes nothing that it has already masked.
"""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import single
from raycorpus.text.pii.mask import KINDS, Masker

_MOST_PASSES = 4  # one mask can lay bare the start of another match


def mask_urls(urls: pa.Array) -> pa.Array:
    return _mask(urls, _masker(with_email=True))


def mask_credentials(urls: pa.Array) -> pa.Array:
    """Leaves e-mail addresses."""
    return _mask(urls, _masker(with_email=False))


def mask_ids(ids: pa.Array) -> pa.Array:
    """An id stays as it is, unless it is a URL with credentials."""
    urls = pc.if_else(pc.match_substring(ids, "://"), ids, None)
    return pc.coalesce(mask_credentials(urls), ids)


@cache
def _masker(with_email: bool) -> Masker:
    names = (name for name in KINDS if with_email or name != "email")
    return Masker({name: KINDS[name]._replace(rules=KINDS[name].field_rules) for name in names})


def _mask(urls: pa.Array, masker: Masker) -> pa.Array:
    if urls.null_count == len(urls):
        return urls
    urls = single(urls)
    strings = pc.fill_null(urls.cast(pa.large_string()), "")
    for _ in range(_MOST_PASSES):
        strings, counts = masker.mask(strings)
        if not any(own.any() for own in counts.values()):
            break
    return pc.if_else(urls.is_valid(), strings.cast(urls.type), None)
