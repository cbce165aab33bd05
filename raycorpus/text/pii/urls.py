"""Masks the e-mail addresses, passwords and tokens in URLs, and leaves the rest as it is."""

import pyarrow as pa
import pyarrow.compute as pc

_MASKS = {
    r"(://[^/?#:@]*:)[^/?#]+@": r"\1[PASSWORD]@",
    r"(?i)([?&;#]\w*(?:password|passwd|pwd)=)[^&#]+": r"\1[PASSWORD]",
    r"(?i)([?&;#][\w-]*(?:token|api_?key|secret|signature|sessionid)=)[^&#]+": r"\1[API_TOKEN]",
    r"([^/]/|=)[\w.+-]+(?:@|%40)(?:[\w-]+\.)+[A-Za-z]{2,}": r"\1[EMAIL]",
}


def mask_urls(urls: pa.Array) -> pa.Array:
    """Nulls stay null, and masking twice changes nothing more."""
    for pattern, mask in _MASKS.items():
        urls = pc.replace_substring_regex(urls, pattern, mask)
    return urls
