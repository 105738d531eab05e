"""False-positive rates of the first level at p < .05 (two-sided), by noise model.

`simulated`: null data whose noise differs between three parts of the brain.
`real`: made-up regressors, added to the true design, on the haxby2001 and moae series.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from costs import PROGRAM, ROOT
from scipy import signal

KINDS = ("event", "block")
# The s.d. of the AR(1) part, beside white noise of s.d. 1, and its coefficient.
PARTS = {"weak": (0.2, 0.75), "equal": (1.0, 0.75), "strong": (1.5, 0.9)}
PART_SHAPE = (24, 24, 12)


@dataclass
class Series:
    """One subject's runs, with the events that really happened in each."""

    images: list[Path]
    tr: float
    mask: Path
    true_events: list[pd.DataFrame]
    smoothing: float = 0


def make_null_events(rng: np.random.Generator, kind: str, seconds: float) -> pd.DataFrame:
    if kind == "event":
        onsets, duration = rng.uniform(4, 14, int(seconds / 4)).cumsum(), 0.0
    else:
        duration = rng.uniform(15, 30)
        onsets = np.arange(rng.uniform(0, 2 * duration), seconds, 2 * duration)
    return pd.DataFrame({"onset": onsets[onsets < seconds - 10], "duration": duration})


def add_null_events(series: Series, designs: list[str], rng: np.random.Generator) -> list[pd.DataFrame]:
    tables = []
    for image, true in zip(series.images, series.true_events, strict=True):
        seconds = nib.Nifti1Image.from_filename(image).shape[3] * series.tr
        parts = [make_null_events(rng, name.rstrip("0123456789"), seconds).assign(trial_type=name) for name in designs]
        tables.append(pd.concat(parts if true.empty else [true, *parts]).sort_values("onset"))
    return tables


def list_true_event_names(series: Series) -> list[str]:
    return [] if series.true_events[0].empty else sorted(set(series.true_events[0].trial_type))


def compute_deltabold_z(
    series: Series, tables: list[pd.DataFrame], designs: list[str], noise: str
) -> Iterator[np.ndarray]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for run, (image, table) in enumerate(zip(series.images, tables, strict=True), 1):
            (directory / f"sub-01_run-{run}.nii").symlink_to(image)
            table.to_csv(directory / f"sub-01_run-{run}.tsv", sep="\t", index=False)
        stem = "sub-{subject}_run-{run}"
        config = {
            "dataset": {"events": stem + ".tsv", "bold": stem + ".nii", "tr": series.tr, "start_time": series.tr / 2},
            "output": "out",
            "designs": {
                design: {
                    "events": {
                        event: {"where": f'trial_type == "{event}"'}
                        for event in [design, *list_true_event_names(series)]
                    }
                }
                for design in designs
            },
            "first_level": {"noise": noise, "mask": str(series.mask), "smoothing": series.smoothing},
        }
        (directory / "study.yaml").write_text(json.dumps(config))
        subprocess.run([PROGRAM, "first-level", directory / "study.yaml"], check=True, capture_output=True)
        for design in designs:
            path = directory / f"out/designs/{design}/sub-01/sub-01_contrast-{design}_stat-z_statmap.nii.gz"
            yield nib.Nifti1Image.from_filename(path).get_fdata()


def compute_nilearn_z(series: Series, tables: list[pd.DataFrame], designs: list[str]) -> Iterator[np.ndarray]:
    from nilearn.glm.first_level import FirstLevelModel

    warnings.simplefilter("ignore")
    inside = nib.Nifti1Image.from_filename(series.mask).get_fdata() > 0
    for design in designs:
        model = FirstLevelModel(
            t_r=series.tr,
            slice_time_ref=0.5,
            hrf_model="spm",
            high_pass=1 / 128,
            noise_model="ar1",
            mask_img=series.mask,
            smoothing_fwhm=series.smoothing or None,
        )
        model.fit(
            series.images, [table[table.trial_type.isin([design, *list_true_event_names(series)])] for table in tables]
        )
        yield np.where(inside, model.compute_contrast([design] * len(tables)).get_fdata(), np.nan)


def measure_error_rates(
    args: argparse.Namespace, series: Series, count: int, parts: dict[str, slice], seed: int
) -> Iterator[dict]:
    designs = [f"{kind}{i}" for kind in KINDS for i in range(count)]
    tables = add_null_events(series, designs, np.random.default_rng(seed))
    for model in args.models:
        maps = (
            compute_nilearn_z(series, tables, designs)
            if model == "nilearn"
            else compute_deltabold_z(series, tables, designs, model)
        )
        for design, z in zip(designs, maps, strict=True):
            for part, planes in parts.items():
                values = z[:, :, planes]
                rate = np.mean(np.abs(values[np.isfinite(values)]) > 1.959964)
                yield {"design": design.rstrip("0123456789"), "part": part, "model": model, "rate": rate}


def simulate_null_series(directory: Path, tr: float, smoothing: float, rng: np.random.Generator) -> Series:
    """Two runs of 400 s on 3 mm voxels."""
    affine, scans, settling = np.diag([3.0, 3, 3, 1]), int(400 / tr), 50
    images = [directory / f"run-{run}.nii" for run in (1, 2)]
    for path in images:
        slabs = []
        for sd, coefficient in PARTS.values():
            shocks = rng.standard_normal((*PART_SHAPE, scans + settling), np.float32)
            slow = signal.lfilter([sd * np.sqrt(1 - coefficient**2)], [1, -coefficient], shocks)[..., settling:]
            slabs.append(100 + slow + rng.standard_normal(slow.shape, np.float32))
        data = np.concatenate(slabs, axis=2, dtype=np.float32)
        nib.Nifti1Image(data, affine).to_filename(path)
    nib.Nifti1Image(np.ones(data.shape[:3], np.uint8), affine).to_filename(directory / "mask.nii")
    return Series(images, tr, directory / "mask.nii", [pd.DataFrame()] * 2, smoothing)


def measure_simulated_data(args: argparse.Namespace) -> Iterator[dict]:
    depth = PART_SHAPE[2]
    parts = {name: slice(i * depth, (i + 1) * depth) for i, name in enumerate(PARTS)}
    for tr in (0.5, 1.0, 2.0):
        for seed in range(args.subjects):
            with tempfile.TemporaryDirectory() as directory:
                series = simulate_null_series(
                    Path(directory), tr, args.smoothing, np.random.default_rng([seed, int(tr * 10)])
                )
                yield from (
                    row | {"data": f"TR {tr:g} s"}
                    for row in measure_error_rates(args, series, args.designs, parts, seed)
                )


def measure_real_data(args: argparse.Namespace) -> Iterator[dict]:
    haxby, moae = args.data / "bold/haxby2001", args.data / "bold/moae"
    func = haxby / "sub-01/func"
    events = [pd.read_table(path) for path in sorted(func.glob("*_events.tsv"))]
    sets = {
        f"haxby2001 {acq}": Series(sorted(func.glob(f"*acq-{acq}*")), 2.5, haxby / f"masks/{acq}_brain.nii.gz", events)
        for acq in ("slice", "25mm")
    }
    sets["moae"] = Series(
        list(moae.glob("*_bold.nii.gz")),
        7,
        moae / "spm12/mask.nii.gz",
        [pd.read_table(moae / "sub-01_task-auditory_events.tsv")],
    )
    for name, series in sets.items():
        yield from (
            row | {"data": name} for row in measure_error_rates(args, series, args.designs, {"brain": slice(None)}, 0)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_kind", choices=("simulated", "real"))
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--models", nargs="+", default=["auto", "none", "spm_ar1", "nilearn"])
    parser.add_argument("--designs", type=int, default=2, help="made-up designs of each kind")
    parser.add_argument("--subjects", type=int, default=1, help="simulated subjects at each TR")
    parser.add_argument("--smoothing", type=float, default=0, help="of simulated data, in mm")
    args = parser.parse_args()
    rows = pd.DataFrame(measure_simulated_data(args) if args.data_kind == "simulated" else measure_real_data(args))
    table = rows.pivot_table("rate", ["data", "design", "part"], "model", aggfunc=["mean", "sem"], sort=False)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
