"""Encode: turns kept text into token shards. `stage.py` has the order of waves."""
