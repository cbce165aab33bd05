"""Measure: adds families of narrow columns beside each block. `stage.py` lists them."""
