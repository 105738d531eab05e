"""Times each command and option on a small and a large simulated study, to show which is slow.

Rows after the first level reuse its results, so they time only what the option adds.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from costs import PROGRAM, measure_command

SIZES: dict[str, dict] = {
    "small": {"participant_count": 6, "runs": 2, "tr": 2, "voxel_mm": 5},
    "large": {"participant_count": 10, "runs": 2, "tr": 0.8, "voxel_mm": 3},
}
TRIALS = {"choice": "choice", "reward_chosen": "reward", "reward_unchosen": "foregone"}

MAKE_ATLAS = """
import sys, nibabel as nib, numpy as np
from scipy.spatial import KDTree
mask = nib.load(sys.argv[1]); voxels = np.argwhere(mask.get_fdata() > 0); labels = np.zeros(mask.shape, np.int16)
labels[tuple(voxels.T)] = 1 + KDTree(np.random.default_rng(0).permutation(voxels)[:400]).query(voxels)[1]
nib.Nifti1Image(labels, mask.affine).to_filename(sys.argv[2])
"""


def make_design(modulators: dict[str, str], **keys: Any) -> dict:
    outcome = {"onset": "outcome_onset", "modulators": modulators, "standardise": False}
    return {"events": {"cue": {"duration": 0}, "outcome": outcome}} | keys


DESIGNS = {
    "policy": make_design({"delta": "reward - pg.kappa * foregone"}),
    "both": make_design({"R": "reward", "F": "foregone"}),
}
STUDY = {
    "dataset": {"bids": "bids", "preprocessed": "bids/derivatives/fmriprep"},
    "output": "out",
    "trials": TRIALS,
    "models": {"pg": {"type": "policy_gradient"}},
    "designs": DESIGNS,
    "first_level": {"smoothing": 6},
}

FIRST_LEVEL_OPTIONS: dict[str, dict] = {
    "the defaults": {},
    "no noise model": {"noise": "none"},
    "two derivatives": {"hrf": "canonical+time+dispersion"},
    "FIR": {"hrf": "fir"},
    "censoring": {"censor": 0.05},
    "smoothing by 12 mm": {"smoothing": 12},
    "betas and residuals saved": {"save": ["betas", "residuals"]},
    "preset: spm": {"preset": "spm"},
    "SPM's FAST": {"preset": "spm", "noise": "spm_fast"},
}
ATLAS = {"rois": {"atlas": {"labels": "atlas.nii"}}}
LATER_OPTIONS: dict[str, dict] = {
    "cluster permutations": {},
    "TFCE": {"group": {"tfce": True}},
    "random fields": {"group": {"permutations": 0, "threshold": {"correction": "cluster_fwe"}}},
    "a covariate": {"group": {"tests": {"slope": {"effect": "both.F", "covariate": "pg.kappa"}}}},
    "400 regions": ATLAS,
    "their correlations": ATLAS | {"correlations": {"c": {"effect": "both.F", "with": "pg.kappa"}}},
    "their time courses": ATLAS | {"time_courses": {"t": {"event": "both.outcome", "by": "R"}}},
    "their parameter sweep": ATLAS | {"sweeps": {"s": {"parameter": "pg.kappa", "effect": "policy.delta"}}},
    "their model comparison": ATLAS | {"comparisons": {"m": {"designs": list(DESIGNS)}}},
}


def time_all(directory: Path, participant_count: int, runs: int, tr: float, voxel_mm: float) -> None:
    def print_cost(name: str, *arguments: str | Path) -> None:
        print(f"{name:42}{measure_command([PROGRAM, *arguments, '--quiet'])}", flush=True)

    def write_config(name: str, config: dict) -> Path:
        (directory / f"{name}.yaml").write_text(json.dumps(config))
        return directory / f"{name}.yaml"

    task = {"output": "bids", "task": {"name": "bandit", "runs": runs}}
    task["agents"] = {"people": {"count": participant_count, "type": "policy_gradient"}}
    response = {"striatum": {"onset": "outcome_onset", "value": "reward - true_kappa * foregone"}}
    bold = {"tr": tr, "voxel_mm": voxel_mm, "trials": TRIALS, "responses": response}
    print_cost("simulate", "simulate", write_config("simulation", task | {"bold": bold}))
    print_cost("recover", "recover", write_config("recovery", task | {"output": "recovery"}))
    images = sorted(directory.glob("bids/derivatives/fmriprep/sub-01/func/*_bold.nii.gz"))
    measure_command(
        [sys.executable, "-c", MAKE_ATLAS, next(images[0].parent.glob("*_mask.nii.gz")), directory / "atlas.nii"]
    )

    print(f"{'init':42}{measure_command([PROGRAM, 'init', directory / 'bids'])}")
    print_cost("check", "check", write_config("study", STUDY))
    for method in ("ml", "hierarchical", "map"):
        models = {"models": {"pg": {"type": "policy_gradient", "method": method}}}
        print_cost(f"fit, {method}", "fit", write_config("study", STUDY | models))
    print_cost(
        "regressors, four exports",
        "regressors",
        write_config("study", STUDY | {"export": ["spm", "fsl", "afni", "nilearn"]}),
    )

    print(f"{'one participant, unpacking alone':42}{measure_command(['igzip', '-t', *images])}")
    variants = {name: {"first_level": {"smoothing": 6} | keys} for name, keys in FIRST_LEVEL_OPTIONS.items()}
    variants["single trials"] = {"designs": DESIGNS | {"trials": make_design({}, single_trials=["outcome"])}}
    for name, keys in variants.items():
        print_cost(
            f"one participant, {name}", "first-level", write_config("study", STUDY | keys), "--participant-label", "01"
        )
    print_cost("first level of everyone", "first-level", write_config("study", STUDY))

    everything: dict = {}
    for name, keys in LATER_OPTIONS.items():
        print_cost(f"group, {name}", "group", write_config("study", STUDY | keys))
        everything |= keys
    measure_command([PROGRAM, "group", write_config("study", STUDY | everything)])
    print_cost("the report of all that", "report", directory / "study.yaml")
    print_cost("run, with nothing to do", "run", directory / "study.yaml")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--keep", type=Path, help="a folder for the studies, in place of a temporary one")
    args = parser.parse_args()
    for size in args.sizes:
        print(size, SIZES[size])
        with tempfile.TemporaryDirectory() as name:
            directory = (args.keep or Path(name)) / size
            directory.mkdir(parents=True)
            time_all(directory, **SIZES[size])


if __name__ == "__main__":
    main()
