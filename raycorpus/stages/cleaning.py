"""The edits made to every text as it is read, and the columns that record them."""

import pyarrow as pa

from raycorpus.config.privacy import Clean
from raycorpus.text.clean import clean
from raycorpus.text.columns import Column, count


def cleaning_columns(settings: Clean) -> dict[str, Column]:
    return {"controls_removed": count("control characters that cleaning removed")}


def clean_texts(raw: pa.Array, settings: Clean) -> tuple[pa.Array, dict[str, pa.Array]]:
    """The text to release and the record of its edits, for large strings with no nulls."""
    cleaned, removed = clean(raw)
    return cleaned, {"controls_removed": pa.array(removed)}
