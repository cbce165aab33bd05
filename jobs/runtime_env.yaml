# What `ray job submit --runtime-env jobs/runtime_env.yaml` sends, run from the repository's root.
# The libraries come from the nodes' image. Ray shows this file to anyone who can list jobs, so
# credentials belong to the nodes, not here.
working_dir: .
excludes: # an allow-list, so that a data folder or a workspace beside the code is never uploaded
  - "/[!.]*" # everything, but for "." itself, which "/*" would match
  - "/.?*"
  - "!/raycorpus"
  - "!/raycorpus/**"
  - "!/jobs"
  - "!/jobs/**"
  - "!/configs" # with the tokenizer, models, word lists and deny list that a config names
  - "!/configs/**"
  - "!/manifests"
  - "!/manifests/**"
  - "__pycache__"
  - ".env*"
  - "/configs/**/work"
  - "/configs/**/data"
  - "/configs/**/*.jsonl*"
  - "!/configs/**/*.deny.jsonl"
  - "*.parquet"
  - "*.warc*"
  - "*.wet*"
  - "*.zst"
  - "*.gz"
  - "*.bz2"
  - "*.xz"
env_vars:
  PYTHONUNBUFFERED: "1"
