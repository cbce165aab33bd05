"""A Ray cluster and an S3 server on one machine, and the faults to try on them."""
