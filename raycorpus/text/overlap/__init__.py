"""Finds evaluation items in texts: `index.py` prepares the items and `search.py` looks for them."""
