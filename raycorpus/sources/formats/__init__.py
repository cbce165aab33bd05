"""One module for each file format. `sources/reader.py` says what it provides."""
