"""Where the program is, and what a command costs."""

import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("DELTABOLD", ROOT / "build/deltabold"))


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s, {self.cpu:7.2f} s of CPU, {self.peak_mb:5.0f} MB"


def measure_command(command: Sequence[str | Path], status: int = 0, expected_text: str = "") -> Cost:
    """Runs a command, which must end with that status and have those words in its log.

    A process inherits its parent's peak memory, so that figure holds only while the caller is small.
    """
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        log = process.stderr.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status or expected_text not in log:
        raise RuntimeError(f"{command}:\n{log}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
