"""Relate: gives every record its id and finds its group. `stage.py` has the order of waves."""
