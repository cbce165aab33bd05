#!/usr/bin/env bash
# usage: cluster/rehearse.sh [TRIAL... | all]
# Brings up a head, two worker nodes and MinIO on this machine, submits a build, compares it with a
# local one, and tears it all down. `all` also tries every fault. Run `make install` first.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in minio ip unshare; do
  command -v "$program" >/dev/null || {
    echo "$program is not on PATH. docs/cluster.md lists what the rehearsal needs." >&2
    exit 2
  }
done
unset RAY_ADDRESS
exec cluster/isolate.sh .venv/bin/python -m cluster.rehearsal "$@"
