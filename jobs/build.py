"""Builds a release on the cluster that runs this job. It takes `raycorpus build`'s arguments.

ray job submit --runtime-env jobs/runtime_env.yaml -- python jobs/build.py configs/cluster.yaml
"""

import sys

from raycorpus.cli.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "build")
    main()
