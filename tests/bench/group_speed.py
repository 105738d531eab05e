"""CPU time per permutation against nilearn and MRtrix3, and memory for 1,000 participants.

The maps are simulated: 232,000 voxels of a 97x115x97 grid, at a smoothness of 4 voxels. A peer's time is
the difference between a long and a short run, so leaves out its start. Ours is the whole run's.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from group_maps import make_coordinates, make_smooth_noise, run_group, write_map
from group_peers import run_mrtrix_tfce, run_nilearn_permutations

SHAPE = (97, 115, 97)
VOXELS = 232_000
SUBJECTS = 20


def write_study(directory: Path) -> list[Path]:
    """In the `ragged` maps each participant also lacks a patchy tenth of the outer fifth of the brain."""
    rng = np.random.default_rng(1)
    radius = np.linalg.norm(make_coordinates(SHAPE), axis=0)
    edge = np.quantile(radius, VOXELS / radius.size)
    write_map(directory / "mask.nii", radius <= edge)
    for subject in range(SUBJECTS):
        values, patches = make_smooth_noise(rng, 2, SHAPE, 4)
        values[radius > edge] = 0
        write_map(directory / f"sub-{subject}_full.nii.gz", values)
        values[(radius > 0.93 * edge) & (patches > 1.28)] = 0
        write_map(directory / f"sub-{subject}_ragged.nii.gz", values)
    groups = "".join(f"{subject}\t{subject % 2}\n" for subject in range(SUBJECTS))
    (directory / "participants.tsv").write_text("participant_id\tgroup\n" + groups)
    return sorted(directory.glob("sub-*_full.nii.gz"))


def measure_deltabold_ms(directory: Path, maps: str, count: int, **group: Any) -> float:
    dataset = {"participants": "participants.tsv"}
    pattern = f"sub-{{subject}}_{maps}.nii.gz"
    return (
        1000 * run_group(directory, {"a": pattern}, dataset=dataset, group={"permutations": count, **group}).cpu / count
    )


def measure_nilearn_seconds(files: list[Path], mask: Path, count: int) -> float:
    start = time.process_time()
    run_nilearn_permutations(files, mask, count)
    return time.process_time() - start


def report_speed(directory: Path, files: list[Path]) -> None:
    mask = directory / "mask.nii"
    short, long = (measure_nilearn_seconds(files, mask, count) for count in (20, 220))
    ours, peer = measure_deltabold_ms(directory, "full", 5000), (long - short) * 1000 / 200
    print(f"clusters: {ours:.2f} ms, nilearn {peer:.1f} ms: {peer / ours:.0f}x")
    print(f"clusters, partial coverage: {measure_deltabold_ms(directory, 'ragged', 5000):.2f} ms")
    both = measure_deltabold_ms(directory, "full", 2500, tests={"two": {"effect": "a", "between": "group"}})
    print(f"clusters, two groups of their own variance: {both - ours:.2f} ms")

    short, long = (run_mrtrix_tfce(files, mask, directory, count).cpu for count in (5, 45))
    peer = (long - short) * 1000 / 40
    ours = measure_deltabold_ms(directory, "full", 1000, tfce=True, connectivity=6, threshold={"sides": "positive"})
    print(f"TFCE, one sign and 6 neighbours: {ours:.2f} ms, MRtrix3 {peer:.0f} ms: {peer / ours:.0f}x")
    ours = measure_deltabold_ms(directory, "full", 1000, tfce=True)
    print(f"TFCE, both signs and 18 neighbours: {ours:.2f} ms: {peer / ours:.0f}x")


def report_memory(directory: Path) -> None:
    """The 20 maps stand for 50 participants each."""
    for subject in range(SUBJECTS, 1000):
        (directory / f"sub-{subject}_ragged.nii.gz").symlink_to(f"sub-{subject % SUBJECTS}_ragged.nii.gz")
    cost = run_group(directory, {"a": "sub-{subject}_ragged.nii.gz"}, threads=2, group={"permutations": 255})
    print(f"1,000 participants, 255 permutations, 2 threads: {cost.peak_mb:.0f} MB, {cost.cpu:.0f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "memory"])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        files = write_study(Path(name))
        if only != "memory":
            report_speed(Path(name), files)
        if only != "speed":
            report_memory(Path(name))


if __name__ == "__main__":
    main()
