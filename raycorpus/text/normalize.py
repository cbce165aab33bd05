"""Unicode normalisation whose time does not grow with the square of a run of combining marks.

`unicodedata` puts marks in canonical order by insertion sort. Long runs are sorted here first,
which gives an equivalent text and therefore the same result.
"""

import re
import unicodedata
from itertools import groupby
from typing import Literal

# Whatever decomposes into marks alone is no word character, but for the two half-width sound marks.
_LONG_RUN = re.compile(r"[\W\uff9e\uff9f]{64,}")


def normalize(form: Literal["NFC", "NFKC"], text: str) -> str:
    """The same as `unicodedata.normalize`."""
    if unicodedata.is_normalized(form, text):  # it gives up at the first marks out of order
        return text
    decomposed: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"
    return unicodedata.normalize(form, _LONG_RUN.sub(lambda m: _in_order(decomposed, m[0]), text))


def _in_order(form: Literal["NFD", "NFKD"], run: str) -> str:
    parts = run.translate({ord(one): unicodedata.normalize(form, one) for one in set(run)})
    if not any(map(unicodedata.combining, set(parts))):
        return run
    groups = groupby(parts, lambda one: unicodedata.combining(one) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
