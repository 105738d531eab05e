"""Runs the exported group scripts in SPM and FSL, and FitLins on a first level, and compares the maps with deltabold's.

export_peers.py lists the environment variables that name the packages. All data are simulated.
"""

import json
import os
import tempfile
from pathlib import Path

import export_peers as peers
import nibabel as nib
import numpy as np
import pandas as pd
from awkward_studies import AFFINE, SHAPE, write_study
from costs import PROGRAM

PARTICIPANT_COUNT = 15
TESTS: dict[str, dict[str, object]] = {
    "groups": {"between": "sex", "variance": "equal", "adjust": ["age"]},
    "unequal": {"between": "sex", "variance": "spm"},
    "three": {"between": "site", "variance": "equal"},
    "slope": {"covariate": "age"},
    "change": {"within": "session"},
}


def read_map(path: Path) -> np.ndarray:
    return np.nan_to_num(nib.load(path).get_fdata())


def write_group_study(directory: Path) -> None:
    random = np.random.default_rng(1)
    ids = [f"sub-{index + 1:02}" for index in range(PARTICIPANT_COUNT)]
    columns = {"sex": np.resize(["f", "m"], len(ids)), "site": np.resize(["a", "b", "c"], len(ids))}
    table = pd.DataFrame({"participant_id": ids, "age": random.integers(20, 60, len(ids)), **columns})
    table.to_csv(directory / "participants.tsv", sep="\t", index=False)
    for index, participant in enumerate(ids):
        for session in (1, 2):
            values = random.normal(2, 1 + index % 2, SHAPE).astype(np.float32)
            values[0] = np.nan
            nib.Nifti1Image(values, AFFINE).to_filename(directory / f"{participant}_ses-{session}.nii.gz")
    config = {
        "dataset": {"participants": "participants.tsv", "sessions": "separate"},
        "output": "out",
        "designs": {"d": {"maps": {"a": "sub-{subject}_ses-{session}.nii.gz"}}},
        "group": {"permutations": 50, "tests": {name: {"effect": "a", **keys} for name, keys in TESTS.items()}},
        "export": ["spm", "fsl"],
    }
    (directory / "study.yaml").write_text(json.dumps(config, indent=1))


def compare_group_tests(directory: Path) -> None:
    write_group_study(directory)
    peers.run_command(PROGRAM, "group", directory / "study.yaml")
    design = directory / "out/designs/d"
    for test in ("mean", *TESTS):
        stem, statistic = f"contrast-a_test-{test}", "F" if test == "three" else "t"
        expected = read_map(design / f"group/{stem}_stat-{statistic}_statmap.nii.gz")
        paths = {}
        if "SPM_DIR" in os.environ:
            peers.run_spm_batch(design / f"export/spm/group/{stem.replace('-', '_')}_batch.m")
            paths["SPM"] = design / f"export/spm/group/{stem}_spm/spm{statistic.upper()}_0001.nii"
        # randomise has no counterpart of SPM's pooled variances.
        if "FSLDIR" in os.environ and test != "unequal":
            peers.run_command(design / f"export/fsl/group/{stem}_randomise.sh")
            paths["randomise"] = design / f"export/fsl/group/{stem}_randomise/{stem}_{statistic.lower()}stat1.nii.gz"
        for package, path in paths.items():
            print(f"{test}, {package}: largest difference in {statistic} {np.abs(read_map(path) - expected).max():.1e}")


def compare_first_level_maps(directory: Path, seed: int) -> None:
    """The packages' own noise models differ from deltabold's, so their t maps can only correlate with its own."""
    study = write_study(seed, directory)
    peers.run_command(PROGRAM, "first-level", directory / "study.yaml")
    design, stem = directory / "out/designs/d", "sub-01_task-t"
    expected = read_map(design / f"sub-01/{stem}_contrast-x_stat-t_statmap.nii.gz")
    export = design / "export/nilearn/sub-01"
    peers.run_nilearn(export, stem, study.hrf, study.tr)
    maps = {"nilearn": read_map(export / f"{stem}_contrast-x_stat-t_desc-nilearn_statmap.nii.gz")}
    if "FITLINS" in os.environ:
        results = peers.run_fitlins(export, stem, directory)
        maps["FitLins"] = read_map(next(results.glob("node-subject/**/*contrast-x_stat-t_statmap.nii.gz")))
    if "AFNI_DIR" in os.environ:
        export = design / "export/afni/sub-01"
        peers.run_command(export / f"{stem}_3dDeconvolve.sh")
        labels = peers.run_command("3dinfo", "-label", f"{stem}_stats.nii.gz", directory=export).strip().split("|")
        maps["AFNI"] = read_map(export / f"{stem}_stats.nii.gz")[:, :, :, 0, labels.index("x_GLT#0_Tstat")]
    for package, values in maps.items():
        correlation = np.corrcoef(values[expected != 0], expected[expected != 0])[0, 1]
        print(
            f"seed {seed}, {package}: r = {correlation:.3f}, same voxels: {np.array_equal(values != 0, expected != 0)}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        compare_group_tests(Path(name))
        compare_first_level_maps(Path(name) / "first-level", seed=2)


if __name__ == "__main__":
    main()
