#!/usr/bin/env bash
# usage: cluster/isolate.sh COMMAND [ARGUMENT...]
# Gives COMMAND a network of loopback alone, and ends every process that it started when it ends.
# Linux only. Needs iproute2, and root or unprivileged user namespaces.
set -euo pipefail

namespaces=(--net --pid --fork --mount-proc --kill-child)
((EUID == 0)) || namespaces+=(--map-root-user)
# These would only wait for a network that is not there.
export RAY_USAGE_STATS_ENABLED=0 AWS_EC2_METADATA_DISABLED=true HF_HUB_OFFLINE=1
# The shell stays as process 1, to collect orphans.
exec unshare "${namespaces[@]}" bash -c 'ip link set lo up && "$@"; exit $?' isolate "$@"
