"""The first import of each worker of a private Ray."""

import gc

# Loading libraries makes many objects that last, and Python would search them for cycles often.
gc.set_threshold(100_000)
