"""Writes seeded, simulated studies whose designs are hard to export."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd

SHAPE = (6, 6, 5)
AFFINE = np.array([[3, 0, 0, -9], [0, 3, 0, -9], [0, 0, 3, -6], [0, 0, 0, 1]], dtype=float)
CONTRASTS = {
    "a_minus_b": [{"a": 1, "b": -1}],
    "sum": [{"x": 1, "y": 1}],
    "any": [{"a": 1}, {"rare": 1}],
    "pairs": [{"a": 1, "b": -1}, {"b": 1, "rare": -1}, {"a": 1, "rare": -1}],
}
# The probability of each.
FEATURES = {
    "absent event": 0.6,
    "event that no run has": 0.15,
    "constant modulator": 0.3,
    "vanishing modulator": 0.25,
    "dependent modulator": 0.3,
    "mixed durations": 0.3,
    "varying durations": 0.3,
    "overlaps": 0.3,
    "events outside the scans": 0.3,
    "censoring": 0.4,
    "run without degrees of freedom": 0.1,
    "dummy volumes": 0.4,
    "orthogonalised": 0.3,
    "continuous regressor": 0.2,
    "sessions": 0.25,
    "smoothing": 0.1,
}


@dataclass
class Study:
    directory: Path
    tr: float
    hrf: str
    has_spm_preset: bool
    features: set[str]
    # Each contrast's rows, as weights by column.
    contrasts: dict[str, list[dict[str, int]]]

    def describe(self) -> str:
        preset = ", preset spm" if self.has_spm_preset else ""
        return f"TR {self.tr}, {self.hrf}{preset}: {', '.join(sorted(self.features))}"


def compute_response(seconds: np.ndarray) -> np.ndarray:
    t = np.clip(seconds, 0, 32)
    return (t**5 / 120 - t**15 / math.factorial(15) / 6) * np.exp(-t) / 0.175


def make_events(random: np.random.Generator, study: Study, seconds: float, run_features: set[str]) -> pd.DataFrame:
    count = int(seconds / 4.5)
    is_outside = "events outside the scans" in study.features
    onsets = np.sort(random.uniform(-8 if is_outside else 2, seconds + (4 if is_outside else -12), count)).round(2)
    kinds = np.resize(["a", "b", "a", "b", "a", "rare"], count)
    if "absent event" in run_features:
        kinds[kinds == "rare"] = "b"
    durations = np.where(kinds == "b", 9.0 if "overlaps" in study.features else 1.0, 0.0)
    if "mixed durations" in study.features:
        durations = np.where(kinds == "a", np.arange(count) % 3 * 0.5, durations)
    elif "varying durations" in study.features:
        durations = np.where(kinds == "a", random.uniform(0.3, 1.8, count).round(3), durations)
    x, y, z = random.normal(1, 1, (3, count)).round(3)
    if "dependent modulator" in run_features:
        y = 2 * x
    elif "constant modulator" in run_features:
        x = np.full(count, 0.5)
    if "vanishing modulator" in run_features:
        z *= 1e-6
    return pd.DataFrame({"onset": onsets, "duration": durations, "trial_type": kinds, "x": x, "y": y, "z": z})


def write_run(random: np.random.Generator, study: Study, stem: str, start_time: float, run_features: set[str]) -> None:
    scan_count = int(random.integers(105, 125) / min(study.tr, 2))
    events = make_events(random, study, scan_count * study.tr, run_features)
    raw, preprocessed = study.directory / "bids" / stem, study.directory / "preprocessed" / stem
    for path in (raw, preprocessed):
        path.parent.mkdir(parents=True, exist_ok=True)
    events.to_csv(f"{raw}_events.tsv", sep="\t", index=False)

    confounds = pd.DataFrame({f"trans_{axis}": random.normal(0, 0.05, scan_count) for axis in "xyz"})
    confounds = confounds.assign(**{f"rot_{axis}": random.normal(0, 0.001, scan_count) for axis in "xyz"})
    displacement = np.where(random.random(scan_count) < 0.05, 0.9, 0.1)
    if "run without degrees of freedom" in run_features:
        displacement = np.where(np.arange(scan_count) % (scan_count // 13) == 0, 0.1, 0.9)
    confounds = confounds.assign(framewise_displacement=displacement, pupil=random.normal(0, 1, scan_count))
    confounds.to_csv(f"{preprocessed}_desc-confounds_timeseries.tsv", sep="\t", index=False)

    lags = start_time + study.tr * np.arange(scan_count)[:, None] - events.onset.to_numpy()
    heights = np.where(events.trial_type == "a", 1 + 0.5 * events.x, 0.5)
    noise = random.normal(0, 6, (*SHAPE, scan_count))
    for scan in range(1, scan_count):
        noise[..., scan] += 0.3 * noise[..., scan - 1]
    bold = random.uniform(950, 1050, (*SHAPE, 1)) + noise
    bold += random.uniform(0, 15, (*SHAPE, 1)) * (compute_response(lags) @ heights)
    bold[0] *= 0.6
    if "dummy volumes" in study.features:
        bold[..., :3] *= [1.25, 1.08, 1.03]
    if "censoring" in study.features:
        bold[..., displacement > 0.5] *= random.uniform(0.7, 1.1, (*SHAPE, 1))
    image = nib.Nifti1Image(bold.astype(np.float32), AFFINE)
    image.header.set_zooms((3, 3, 3, study.tr))
    image.header.set_xyzt_units("mm", "sec")
    spatial = f"{preprocessed}_space-MNI152NLin2009cAsym"
    image.to_filename(f"{spatial}_desc-preproc_bold.nii.gz")
    mask = np.ones(SHAPE, dtype=np.uint8)
    mask[:, -1] = 0
    nib.Nifti1Image(mask, AFFINE).to_filename(f"{spatial}_desc-brain_mask.nii.gz")
    sidecar = {"RepetitionTime": study.tr, "SliceTimingCorrected": True, "StartTime": start_time}
    Path(f"{spatial}_desc-preproc_bold.json").write_text(json.dumps(sidecar))


def make_config(study: Study, sessions: str) -> dict[str, Any]:
    features = study.features
    events = {name: {"where": f'trial_type == "{name}"'} for name in ("a", "rare", "b")}
    design: dict[str, Any] = {"events": events, "contrasts": {}}
    design["events"]["a"]["modulators"] = {"x": "x", "y": "y"}
    design["events"]["b"]["modulators"] = {"-z": "z"}
    for name, rows in study.contrasts.items():
        sums = [" + ".join(f"{weight} * {column}" for column, weight in row.items()) for row in rows]
        design["contrasts"][name] = sums if len(sums) > 1 else sums[0]
    if "continuous regressor" in features:
        design["continuous"] = {"pupil": {"value": "pupil", "convolve": study.hrf != "fir"}}
    first_level: dict[str, Any] = {"hrf": study.hrf, "orthogonalise": "orthogonalised" in features}
    optional = {
        "preset": study.has_spm_preset and "spm",
        "fir": study.hrf == "fir" and {"length": 4 * study.tr, "bins": 4},
        "censor": bool(features & {"censoring", "run without degrees of freedom"}) and 0.5,
        "dummy_volumes": "dummy volumes" in features and 3,
        "smoothing": "smoothing" in features and 4,
    }
    first_level |= {key: value for key, value in optional.items() if value}
    dataset = {"bids": "bids", "preprocessed": "preprocessed"} | ({"sessions": sessions} if sessions else {})
    exports = ["spm", "fsl", "afni", "nilearn"]
    return {
        "dataset": dataset,
        "output": "out",
        "designs": {"d": design},
        "first_level": first_level,
        "export": exports,
    }


def write_study(seed: int, directory: Path) -> Study:
    """Every fourth study has `preset: spm`."""
    random = np.random.default_rng(seed)
    responses = ["canonical", "canonical+time", "canonical+time+dispersion", "glover", "fir"]
    hrf = str(random.choice(responses, p=[0.5, 0.15, 0.1, 0.1, 0.15]))
    features = {name for name, probability in FEATURES.items() if random.random() < probability}
    suffix = "_bin2" if hrf == "fir" else ""
    contrasts = {
        name: [{column + suffix: weight for column, weight in row.items()} for row in rows]
        for name, rows in CONTRASTS.items()
    }
    study = Study(
        directory,
        float(random.choice([0.8, 1.37, 2.0, 3.0], p=[0.1, 0.2, 0.4, 0.3])),
        hrf,
        seed % 4 == 0,
        features,
        contrasts,
    )
    sessions = str(random.choice(["pooled", "separate"])) if "sessions" in features else ""
    start_time = study.tr * (7 / 16 if study.has_spm_preset else float(random.choice([0, 0.3, 0.5])))
    for subject in ("01", "02") if "event that no run has" in features else ("01",):
        for session in ("1", "2") if sessions else ("",):
            parts = [f"sub-{subject}"] + ([f"ses-{session}"] if session else [])
            for run in (int(session),) if sessions == "pooled" else (1, 2):
                # The first run is ordinary, so that each feature costs the participant a run only.
                run_features = features if run == 2 else set()
                if subject == "02":
                    run_features = run_features | {"absent event"}
                stem = f"{'/'.join(parts)}/func/{'_'.join(parts)}_task-t_run-{run}"
                write_run(random, study, stem, start_time, run_features)
    description = {"Name": "Simulated", "BIDSVersion": "1.9.0"}
    (directory / "bids/dataset_description.json").write_text(json.dumps(description))
    (directory / "study.yaml").write_text(json.dumps(make_config(study, sessions), indent=1))
    return study
