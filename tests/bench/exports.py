"""Gives the exports of simulated, awkward studies to the real packages, and compares their models with deltabold's.

export_peers.py lists the environment variables that name the packages. A package that is not named is skipped.
"""

import argparse
import json
import logging
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import export_peers as peers
import nibabel as nib
import numpy as np
import pandas as pd
from awkward_studies import Study, write_study
from costs import PROGRAM

SUFFIXES = {"fir": [f"_bin{index}" for index in range(1, 5)]}
LIMITS = {"correlation": 0.995, "size error": 0.02, "contrast error": 0.05, "map error": 1e-3}


def to_label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", name)


def read_regressors(study: Study, run: str) -> tuple[pd.DataFrame, list[int]]:
    """deltabold's columns of interest, and the volumes of the file that its rows are."""
    directory = study.directory / "out/designs/d" / run.split("_")[0]
    table = peers.read_table(directory / f"{run}_design.tsv")
    dummy_count = json.loads((directory / f"{run}_design.json").read_text())["DummyVolumes"]
    regressors = table.drop(columns=table.filter(regex="^(trans_|rot_|censored_|constant)").columns)
    return regressors, list(range(dummy_count, dummy_count + len(table)))


def compare_model(study: Study, model: peers.PeerModel) -> tuple[list[float], list[float], list[float]]:
    """Each regressor's correlation and size relative to deltabold's, and each contrast row's error.

    The error is that of the package's weights on noiseless data, with each regressor in deltabold's shape and
    the package's size.
    """
    correlations, sizes = [], []
    random = np.random.default_rng(0)
    betas: dict[str, float] = {}
    data = np.zeros(len(model.matrix))
    matrix = model.matrix.astype(float)
    start = 0
    for run, length in model.runs.items():
        regressors, volumes = read_regressors(study, run)
        rows = start + np.array(volumes)
        start += length
        for name, column in regressors.items():
            beta = betas.setdefault(name, random.uniform(1, 2))
            # A constant modulator that is not centred only repeats its event, and counts as absent.
            if not (name.startswith("x") and np.allclose(column, 0.5 * regressors["a" + name[1:]])):
                data[rows] += beta * column
            for peer_name in {name, f"{name}_confounded", f"{run} {name}"} & set(matrix):
                peer_column = model.matrix[peer_name].to_numpy()[rows]
                if np.ptp(peer_column) > 0:
                    correlations.append(np.corrcoef(column, peer_column)[0, 1])
                    sizes.append(peer_column.std() / column.to_numpy().std())
                    matrix.loc[matrix.index[rows], peer_name] = sizes[-1] * column.to_numpy()
    estimates = np.linalg.lstsq(np.column_stack([matrix, np.ones(len(data))]), data, rcond=1e-9)[0][:-1] * np.median(
        sizes
    )
    expected = {name: [beta] for name, beta in betas.items()}
    expected |= {name[:-5]: [betas[name[:-5] + bin_] for bin_ in SUFFIXES["fir"]] for name in betas if "_bin1" in name}
    for name, weights in study.contrasts.items():
        expected[name] = [sum(weight * betas[column] for column, weight in row.items()) for row in weights]
    expected |= {f"{name}_{row + 1}": [value] for name, values in expected.items() for row, value in enumerate(values)}
    errors = []
    for name, contrast in model.contrasts.items():
        if not name.endswith("(not estimable)"):
            errors += list(np.abs(contrast @ estimates - expected[name][: len(contrast)]) / 1.5)
    return correlations, sizes, errors


def compare_spm_maps(study: Study, stem: str) -> float:
    """The largest difference in t or F. Each contrast must have its number, and each map the same voxels."""
    subject = stem.split("_")[0]
    export = study.directory / "out/designs/d/export/spm" / subject
    table = peers.read_table(export / f"{stem}_contrasts.tsv").drop_duplicates("number")
    errors = []
    for number, name, test in zip(table.number, table.contrast, table.test, strict=True):
        path = study.directory / "out/designs/d" / subject
        path /= f"{stem}_contrast-{to_label(name)}_stat-{test}_statmap.nii.gz"
        spm_path = export / f"{stem}_spm/spm{test.upper()}_{number:04}.nii"
        if path.exists() != spm_path.exists():
            return np.inf
        if path.exists():
            errors.append(np.abs(np.nan_to_num(nib.load(path).get_fdata()) - nib.load(spm_path).get_fdata()).max())
    return float(max(errors))


def run_package(package: str, study: Study, stem: str) -> list[peers.PeerModel]:
    def get_directory(export: str) -> Path:
        return study.directory / "out/designs/d/export" / export / stem.split("_")[0]

    names = list(read_regressors(study, peers.list_run_stems(get_directory("afni"), stem)[0])[0])
    names += list(peers.read_table(get_directory("afni") / f"{stem}_contrasts.tsv").contrast.str.lstrip("'"))
    suffixes = SUFFIXES.get(study.hrf, ["", "_time", "_dispersion"])
    runners: dict[str, Callable[[], list[peers.PeerModel]]] = {
        "SPM": lambda: peers.run_spm(get_directory("spm"), stem, suffixes),
        "feat_model": lambda: peers.run_feat_model(get_directory("fsl"), stem),
        "AFNI": lambda: peers.run_afni(get_directory("afni"), stem, {to_label(name): name for name in names}),
        "nilearn": lambda: peers.run_nilearn(get_directory("nilearn"), stem, study.hrf, study.tr),
        "pybids": lambda: peers.run_pybids(get_directory("nilearn"), stem, study.directory),
    }
    return runners[package]()


def compare_package(package: str, study: Study, stem: str) -> dict[str, float]:
    comparisons = [compare_model(study, model) for model in run_package(package, study, stem)]
    correlations, sizes, errors = (np.concatenate(parts) for parts in zip(*comparisons, strict=True))
    return {
        "regressors": len(correlations),
        "correlation": correlations.min(),
        "size error": sizes.max() / sizes.min() - 1,
        "contrast error": errors.max() if len(errors) else np.nan,
        "map error": compare_spm_maps(study, stem) if package == "SPM" and study.has_spm_preset else np.nan,
    }


def is_within_limits(row: dict[str, float]) -> bool:
    exceeded = [row[key] < limit if key == "correlation" else row[key] > limit for key, limit in LIMITS.items()]
    return not any(exceeded) and np.isfinite(row["correlation"])


def main() -> None:
    variables = {"SPM": "SPM_DIR", "feat_model": "FSLDIR", "AFNI": "AFNI_DIR", "nilearn": "PATH", "pybids": "PATH"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100))
    parser.add_argument("--packages", nargs="+", default=[name for name, key in variables.items() if key in os.environ])
    parser.add_argument("--directory", type=Path, help="keeps the studies here")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows, failure_count = [], 0
    with tempfile.TemporaryDirectory(prefix="with a space ") as temporary_directory:
        for seed in arguments.seeds:
            study = write_study(seed, (arguments.directory or Path(temporary_directory)) / f"study-{seed}")
            peers.run_command(PROGRAM, "first-level", study.directory / "study.yaml", "--threads", "1")
            # The last participant or session is the one with the awkward features.
            table = max(study.directory.glob("out/designs/d/export/spm/sub-*/*_contrasts.tsv"))
            stem = table.name.removesuffix("_contrasts.tsv")
            for package in arguments.packages:
                try:
                    row = compare_package(package, study, stem)
                    rows.append({"package": package, "seed": seed, **row})
                    if not is_within_limits(row):
                        raise RuntimeError(row)
                except (RuntimeError, ValueError, KeyError, TypeError) as error:
                    failure_count += 1
                    print(f"seed {seed}, {stem}, {package} ({study.describe()}): {error!r}", flush=True)
    groups = pd.DataFrame(rows).groupby("package")
    summary = groups.agg(
        {"seed": "nunique", "regressors": "sum"} | {key: "max" for key in LIMITS} | {"correlation": "min"}
    )
    print(summary.rename(columns={"seed": "studies"}).to_string())
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
