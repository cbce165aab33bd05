# A Chinese-first slice of public data that a laptop can build. The first build pins each hub
# repository to a commit, and downloads what it reads.
# The paths and fields are those that public code uses for this data set; no test downloads it.
name: zh-small
workspace: ../work/zh-small
manifest: ../manifests/zh-small.json

sources:
  - name: wiki-zh
    path: hf://datasets/wikimedia/wikipedia/20231101.zh/*.parquet
    slice: {files: 2}
    fields: {text: [title, text]}
    license: CC-BY-SA-3.0
    domain: encyclopedia
  - name: wiki-en
    path: hf://datasets/wikimedia/wikipedia/20231101.en/*.parquet
    slice: {files: 1, share: 0.5}
    fields: {text: [title, text]}
    license: CC-BY-SA-3.0
    domain: encyclopedia

mixture:
  weights: {wiki-zh: 0.7, wiki-en: 0.3}
  languages: {zh: 0.7}
