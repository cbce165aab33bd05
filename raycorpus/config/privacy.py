"""Edits made to text as it is read."""

from typing import Literal

from raycorpus.config.section import Section


class Clean(Section):
    pii: Literal["mask", "keep"] = "mask"
