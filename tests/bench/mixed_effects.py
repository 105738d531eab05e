"""Compares `group.weights: precision` with ReML in R's metafor, on simulated maps and on 21 real studies of pain.

Needs Rscript with the package metafor. The real maps are read from $DELTABOLD_DATA/bold/pain21_effects_variances.
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from costs import ROOT
from group_maps import get_result_path, read_map, run_group, write_map

TOLERANCE = 1e-4
REAL_DATA = Path(os.environ.get("DELTABOLD_DATA", ROOT.parent / "shared/data")) / "bold/pain21_effects_variances"

# The likelihood can have several maxima, and metafor climbs to the nearest. So it starts from its own estimate
# and from twice deltabold's, and the fit with the higher likelihood counts.
R_SCRIPT = """
arguments <- commandArgs(TRUE)
data <- read.delim(arguments[1])
for (voxel in split(data, data$voxel)) {
  fit_from <- function(start, threshold) try(silent = TRUE, suppressWarnings(metafor::rma(
    as.formula(arguments[2]), vi = v, data = voxel, test = "knha",
    control = list(threshold = threshold, maxiter = 2000, stepadj = 0.5, tau2.init = start))))
  refine <- function(start) {
    rough <- fit_from(start, 1e-6 * var(voxel$y))
    if (is.list(rough)) fit_from(rough$tau2, 1e-7 * (rough$tau2 + min(voxel$v))) else rough
  }
  get_likelihood <- function(fit) if (is.list(fit)) logLik(fit) else -Inf
  fit <- refine(NULL)
  is_local <- !is.list(fit) || abs(fit$tau2 - voxel$start[1]) > 1e-4 * (fit$tau2 + min(voxel$v))
  if (is_local) {
    other <- fit_from(2 * voxel$start[1], 1e-7 * (voxel$start[1] + min(voxel$v)))
    if (get_likelihood(other) > get_likelihood(fit)) fit <- other
  }
  cat(sprintf("%.12g", c(tail(fit$beta, 1), tail(fit$zval, 1), fit$tau2, is_local)), "\\n")
}
"""


def compare_with_metafor(description: str, effects: np.ndarray, variances: np.ndarray, has_slope: bool) -> float:
    """The arrays have a row per participant and a column per voxel. Returns the largest error."""
    count, voxel_count = effects.shape
    score = np.random.default_rng(1).exponential(size=count).round(3)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for subject in range(count):
            write_map(directory / f"sub-{subject}_cope.nii", effects[subject].reshape(-1, 1, 1))
            write_map(directory / f"sub-{subject}_varcope.nii", variances[subject].reshape(-1, 1, 1))
        pd.DataFrame({"score": score}).to_csv(directory / "participants.tsv", sep="\t", index_label="participant_id")
        run_group(
            directory,
            {},
            designs={"d": {"maps": {"c": "sub-{subject}_cope.nii"}, "variances": {"c": "sub-{subject}_varcope.nii"}}},
            dataset={"participants": "participants.tsv"},
            group={
                "weights": "precision",
                "permutations": 0,
                "tests": {"slope": {"effect": "c", "covariate": "score"}},
            },
        )
        effect, t, between = (
            read_map(get_result_path(directory, "c", f"stat-{stat}_statmap.nii.gz", "slope" if has_slope else "mean"))
            for stat in ("effect", "t", "variance_desc-between")
        )
        table = {"voxel": np.tile(np.arange(voxel_count), count), "score": np.repeat(score, voxel_count)}
        table["start"] = np.tile(between, count)
        table |= {"y": effects.ravel().astype(float), "v": variances.ravel().astype(float)}
        pd.DataFrame(table).to_csv(directory / "data.tsv", sep="\t", index=False)
        (directory / "fit.R").write_text(R_SCRIPT)
        command = [
            "Rscript",
            str(directory / "fit.R"),
            str(directory / "data.tsv"),
            "y ~ score" if has_slope else "y ~ 1",
        ]
        expected = np.loadtxt(
            io.StringIO(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
        ).T
    errors = [
        np.max(abs(effect - expected[0]) / abs(expected[0] / expected[1])),  # in standard errors
        np.max(abs(t - expected[1])),
        np.max(abs(between - expected[2]) / (expected[2] + variances.min(0))),
    ]
    print(
        f"| {description} | {voxel_count} | {expected[3].sum():.0f} | "
        + " | ".join(f"{error:.0e}" for error in errors)
        + " |",
        flush=True,
    )
    return float(np.max(errors))


def main() -> None:
    rng = np.random.default_rng(1)
    variances = rng.lognormal(0, 1, (20, 200)).astype(np.float32)
    effects = rng.normal(0.3, np.sqrt(variances + rng.choice([0, 0.5, 5], 200))).astype(np.float32)
    real_effects, real_variances = (
        read_map(REAL_DATA / f"{name}.nii.gz").reshape(-1, 21).T.astype(np.float32) for name in ("effects", "variances")
    )
    is_complete = ((real_variances > 0) & (real_effects != 0)).all(0)
    print(
        "| Data | Voxels | Restarted | Effect, in standard errors | t | Between-participant variance, relative |\n"
        + "|---" * 6
        + "|"
    )
    errors = [
        compare_with_metafor("Simulated, mean", effects, variances, False),
        compare_with_metafor("Simulated, slope", effects, variances, True),
        compare_with_metafor("Pain, mean", real_effects[:, is_complete], real_variances[:, is_complete], False),
    ]
    sys.exit(int(not np.max(errors) <= TOLERANCE))


if __name__ == "__main__":
    main()
