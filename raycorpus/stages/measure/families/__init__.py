"""Each module here adds measurements to a build, through two functions.

`columns(config)` declares the ledger columns that it adds under this config, and raises UserError
for a setting that cannot work. `plan(runner, config, pinned, blocks)` returns, for each block, its
tasks by family name; each task stores a table with a row for each record. A column of type
`list<REASON>` rejects the records for which it is not empty.
"""
