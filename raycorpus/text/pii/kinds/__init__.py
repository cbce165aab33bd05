"""Each module here is a kind of PII and declares `KIND`. Its name gives the mask and column."""
