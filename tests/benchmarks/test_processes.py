import json
import subprocess
import sys

import pytest

BURN = "import time; held = b'x' * (80 << 20)\nwhile time.process_time() < 0.4: pass\n"
ORPHAN = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {BURN!r}])"
NEVER_WAITED_FOR = f"""
import signal, subprocess, sys
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
subprocess.run([sys.executable, '-c', {BURN + "time.sleep(0.5)"!r}])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("program", [ORPHAN, NEVER_WAITED_FOR], ids=["orphan", "never waited for"])
def test_counts_a_child_that_time_would_miss(program, pytestconfig):
    command = [sys.executable, "-m", "benchmarks.processes", sys.executable, "-c", program]
    usage = json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))
    assert 0.38 <= usage["cpu_seconds"] < 0.78  # once, not twice
    assert usage["driver_peak_rss"] < 80 << 20 < usage["peak_rss"]
