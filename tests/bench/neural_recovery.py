"""Whether comparisons, sweeps and a crossover find what was planted, and what an ROI-only fit saves.

Usage: neural_recovery.py [SEEDS], with that many crossover studies (default 20).
"""

import re
import sys
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from learning_tools import ROOT, read_table, run_deltabold

STRIATA = np.array([[-12, 10, -6], [12, 10, -6]])
PLANTED_DIFFERENCE = 0.3


def write_config(directory: Path, text: str) -> Path:
    (directory / "config.yaml").write_text(text)
    return directory / "config.yaml"


def read_shipped_config(name: str) -> str:
    return (ROOT / "configs" / name).read_text()


def report_maps(group: Path) -> None:
    image = nib.Nifti1Image.from_filename(group / "best_dseg.nii.gz")
    best = image.get_fdata()
    centres = nib.affines.apply_affine(image.affine, np.argwhere(best > 0))
    far = np.linalg.norm(centres[:, None] - STRIATA, axis=2).min(axis=1) > 15
    counts = {row.name: int((best == row.index).sum()) for row in read_table(group / "best_dseg.tsv").itertuples()}
    print(f"voxels won: {counts}, {far.sum()} of them over 15 mm from a planted centre")


def report_sweep(directory: Path, parameter: str) -> None:
    truth = read_table(directory / "bids/participants.tsv")[["participant_id", f"true_{parameter}"]]
    peaks = read_table(directory / "results/sweeps/peaks.tsv").merge(truth)
    group = read_table(directory / "results/sweeps/group.tsv").dropna(subset="value")
    for roi, participants in peaks.groupby("roi"):
        curve = group[group.roi == roi].set_index("value").log_evidence
        planted = participants[f"true_{parameter}"]
        print(
            f"{roi}: {parameter} peaks at {curve.idxmax()} (planted mean {planted.mean():.2f}); own peaks: "
            f"r = {participants.peak.corr(planted):.2f}, median error {(participants.peak - planted).abs().median():.2f}"
        )


def compare_designs(directory: Path, simulation: str, model: str, parameter: str, effect: str) -> None:
    print(f"\n{simulation}")
    run_deltabold("simulate", ROOT / "configs/simulations" / simulation, "--output", directory / "bids")
    study = read_shipped_config("li_daw.yaml").replace("../sample_bids", "bids").replace("../results", "results")
    study = study.replace("pg.kappa, effect: policy.delta", f"{model}.{parameter}, effect: {effect}")
    run_deltabold("group", write_config(directory, study))
    selection = read_table(directory / "results/comparisons/selection.tsv")
    print(selection[["roi", "design", "n", "log_evidence", "wins", "protected_exceedance"]].to_string(index=False))
    report_maps(directory / "results/comparisons/teachingsignal/group")
    report_sweep(directory, parameter)


def time_roi_only(directory: Path) -> None:
    whole = (directory / "config.yaml").read_text().split("\ngroup:")[0].replace("output: results", "output: timed")
    only = whole.replace("first_level: {", "first_level: {rois: s, ") + "\nrois: {s: {sphere: [12, 10, -6], radius: 8}}"
    before = run_deltabold("regressors", write_config(directory, whole))
    seconds = [run_deltabold("first-level", write_config(directory, text)) - before for text in (whole, only)]
    print(f"first level, CPU seconds: whole brain {seconds[0]:.1f}, one sphere {seconds[1]:.1f}")


def measure_crossover(directory: Path, seed: int) -> pd.Series:
    simulation = re.sub(r"(?m)^seed: .*", f"seed: {seed}", read_shipped_config("simulations/crossover.yaml"))
    run_deltabold("simulate", write_config(directory, simulation), "--output", directory / "study")
    run_deltabold(
        "group", write_config(directory, read_shipped_config("crossover.yaml").replace("../results/crossover/", ""))
    )
    return read_table(directory / "analysis/rois/tests.tsv").query("test == 'drug'").iloc[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        compare_designs(Path(directory), "li_daw.yaml", "pg", "kappa", "policy.delta")
        time_roi_only(Path(directory))
    with tempfile.TemporaryDirectory() as directory:
        compare_designs(Path(directory), "li_daw_errors.yaml", "q", "alpha", "errors.delta_c")
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as directory:
        tests = pd.DataFrame([measure_crossover(Path(directory), seed) for seed in range(1, seeds + 1)])
    covered = (tests.ci_low < PLANTED_DIFFERENCE) & (PLANTED_DIFFERENCE < tests.ci_high)
    print(f"\ncrossover, seed 1:\n{tests.iloc[0][['estimate', 'ci_low', 'ci_high', 'p']].to_string()}")
    print(
        f"{seeds} seeds: mean {tests.estimate.mean():.3f} (s.e. {tests.estimate.sem():.3f}), "
        f"{covered.sum()} intervals hold {PLANTED_DIFFERENCE}, largest p {tests.p.max():.1g}"
    )


if __name__ == "__main__":
    main()
