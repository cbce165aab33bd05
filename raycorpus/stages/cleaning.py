"""The edits made to every text as it is read, and the columns that record them."""

import pyarrow as pa

from raycorpus.config.privacy import Clean
from raycorpus.text.clean import clean
from raycorpus.text.columns import Column, count
from raycorpus.text.pii.mask import KINDS, mask_pii
from raycorpus.text.pii.rules import EDITION


def cleaning_columns(settings: Clean) -> dict[str, Column]:
    columns = {"controls_removed": count("control characters that cleaning removed")}
    if settings.pii == "mask":
        columns |= {f"pii_{name}": count(f"{k.meaning} masked") for name, k in KINDS.items()}
    return columns


def clean_texts(
    raw: pa.Array, settings: Clean, edition: int = EDITION
) -> tuple[pa.Array, dict[str, pa.Array]]:
    """The text to release and the record of its edits, for large strings with no nulls."""
    cleaned, removed = clean(raw)
    edits = {"controls_removed": pa.array(removed)}
    if settings.pii == "mask":
        cleaned, masks = mask_pii(cleaned, edition)
        edits |= {f"pii_{name}": pa.array(counts) for name, counts in masks.items()}
    return cleaned, edits
