# Relative paths start at this file's folder. Only `name` and `sources` are required.
name: mini

sources: # among copies, the one from the source listed first is kept
  - name: notes
    path: data/notes.jsonl # a file, a folder or a glob
    license: CC0-1.0
    domain: encyclopedia
  - name: crawl
    path: data/crawl.jsonl
    license: CC0-1.0
    domain: web
  - name: rewrites
    path: data/rewrites.jsonl
    license: CC0-1.0
    domain: synthetic

# A few dozen records need larger held-out shares than the default 900, 50 and 50.
split: {train: 700, validation: 150, test: 150}
tokenizer: {train: {vocab_size: 300}}
packing: {length: 64, method: best_fit}
