"""The `nia` command, as it is typed."""

import subprocess
import sys
from pathlib import Path


def nia(*arguments):
    command = [Path(sys.executable).with_name("nia"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)
