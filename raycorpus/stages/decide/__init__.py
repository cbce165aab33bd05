"""Decide: gives every record its status and reasons. `stage.py` has the order of waves."""
