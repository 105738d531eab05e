"""Kills a run at random moments, and fills its disk, and checks what is left and what resuming gives.

The full disk is a small tmpfs, which needs root.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from costs import PROGRAM

SIMULATION = """
output: bids
task: {name: bandit, runs: 2, trials: 20}
agents: {people: {count: 4, type: policy_gradient}}
bold: {voxel_mm: 14, responses: {r: {onset: outcome_onset, value: reward, radius: 25, size: 3}}}
"""

STUDY = """
dataset: {bids: bids, preprocessed: bids/derivatives/fmriprep}
models: {q: {type: q_learning}}
designs: {d: {events: {outcome: {onset: outcome_onset, modulators: {pe: q.pe_q}, standardise: true}}}}
export: [spm, fsl]
rois: {middle: {sphere: [0, 0, 0], radius: 25}}
"""


def read_results(directory: Path) -> dict[Path, bytes]:
    files = (file for file in directory.rglob("*") if file.is_file() and ".deltabold" not in file.parts)
    return {file: file.read_bytes() for file in files}


def check_resumption(command: list[str | Path], output: Path, whole: dict[Path, bytes]) -> tuple[int, int]:
    """The files that pass for complete but are not, and those that differ once the run is resumed."""
    wrong = sum(whole.get(file) != content for file, content in read_results(output).items())
    subprocess.run(command, check=True, capture_output=True)
    resumed = read_results(output)
    return wrong, sum(whole.get(file) != resumed.get(file) for file in whole | resumed)


def simulate_kills(
    command: list[str | Path], output: Path, whole: dict[Path, bytes], seconds: float, count: int
) -> None:
    moments = random.Random(1)
    outcomes: list[tuple[int, int]] = []
    while len(outcomes) < count:
        shutil.rmtree(output, ignore_errors=True)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(moments.uniform(0, seconds))
            process.kill()
        if process.returncode < 0:
            outcomes.append(check_resumption(command, output, whole))
    summarise_outcomes("kills", outcomes)


def simulate_full_disks(command: list[str | Path], output: Path, whole: dict[Path, bytes]) -> None:
    needed = sum(map(len, whole.values()))
    outcomes = []
    for twentieths in range(1, 20):
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={needed * twentieths // 20}", "tmpfs", output], check=True)
        try:
            failed = subprocess.run(command, capture_output=True, text=True, check=False)
            if failed.returncode != 1:
                raise SystemExit(f"status {failed.returncode} on a full disk:\n{failed.stderr}")
            subprocess.run(["mount", "-o", f"remount,size={needed * 10}", output], check=True)
            outcomes.append(check_resumption(command, output, whole))
        finally:
            subprocess.run(["umount", output], check=True)
    summarise_outcomes("full disks", outcomes)


def summarise_outcomes(description: str, outcomes: list[tuple[int, int]]) -> None:
    wrong, different = map(sum, zip(*outcomes, strict=True))
    print(f"{len(outcomes)} {description}: {wrong} incomplete files in place, {different} files differ after resuming")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "simulation.yaml").write_text(SIMULATION)
        (directory / "study.yaml").write_text(STUDY)
        subprocess.run([PROGRAM, "simulate", "--quiet", directory / "simulation.yaml"], check=True)
        output = directory / "out"
        command: list[str | Path] = [PROGRAM, "run", directory / "study.yaml", "--output", output]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds, whole = time.perf_counter() - start, read_results(output)
        simulate_kills(command, output, whole, seconds, arguments.kills)
        simulate_full_disks(command, output, whole)


if __name__ == "__main__":
    main()
