"""False positive rates of comparisons of a model-based effect whose scale follows the learning rate.

Each simulated cohort has slow and fast Q-learners, whose parameters the program fits. Each ROI is one voxel and
one study: it responds to the participant's true chosen value, per unit or per s.d., with a random gain.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from learning_tools import compute_logistic, read_table, run_deltabold
from scipy import signal, stats

MAX_RATE = 0.065
COHORT_SIZES = (12, 20, 30, 40, 60) * 2
TRIAL_COUNT, SCAN_COUNT, TR = 60, 250, 2
# A design is named after its model and its value of standardise.
DESIGNS = {
    "raw": ("individual", False),
    "standardised": ("individual", True),
    "sharedraw": ("shared", False),
}
# The ROIs of a cohort, in blocks. In the last two, the gain is related to a score.
BLOCKS = ("per unit", "per s.d.", "planted per unit", "planted per s.d.")


def write_image(path: Path, data: np.ndarray) -> None:
    image = nib.Nifti1Image(data.astype(np.float32), np.diag([3.0, 3, 3, 1]))
    image.header.set_zooms((3, 3, 3, TR)[: data.ndim])
    nib.save(image, path)


def simulate_runs(rng: np.random.Generator, alpha: float) -> list[pd.DataFrame]:
    values, probabilities, runs = np.zeros(2), rng.uniform(0.25, 0.75, 2), []
    for _ in range(2):
        rows = []
        for onset in np.cumsum(rng.uniform(5, 10, TRIAL_COUNT)):
            choice = int(rng.random() < compute_logistic(5 * (values[1] - values[0])))
            reward = int(rng.random() < probabilities[choice])
            rows.append((round(onset, 2), 0, choice + 1, reward, values[choice]))
            values[choice] += alpha * (reward - values[choice])
            probabilities = np.clip(probabilities + rng.normal(0, 0.05, 2), 0.2, 0.8)
        runs.append(pd.DataFrame(rows, columns=["onset", "duration", "choice", "reward", "truth"]))
    return runs


def write_cohort(directory: Path, rng: np.random.Generator, count: int, roi_count: int) -> np.ndarray:
    """Returns the participants' scores."""
    is_slow, score = np.arange(count) < 0.4 * count, rng.standard_normal(count)
    alphas = np.where(is_slow, rng.beta(1.5, 6, count), rng.beta(4, 4, count)).clip(0.03, 0.95)
    ids = [f"sub-{index + 1:02}" for index in range(count)]
    participants = pd.DataFrame({"participant_id": ids, "group": np.where(is_slow, "slow", "fast"), "score": score})
    participants["related"] = 0.3 * stats.zscore(alphas) + rng.standard_normal(count)
    participants.to_csv(directory / "participants.tsv", sep="\t", index=False)
    write_image(directory / "atlas.nii", np.arange(1, 4 * roi_count + 1).reshape(4, roi_count, 1))
    for index, alpha in enumerate(alphas):
        runs = simulate_runs(rng, alpha)
        per_sd = 0.2 / pd.concat(runs).truth.std()
        gains = 1 + 0.3 * rng.standard_normal((4, roi_count, 1, 1))
        gains[2:] += 1.5 / np.sqrt(count) * score[index]
        gains[1::2] *= per_sd
        for number, run in enumerate(runs, 1):
            lags = (np.arange(SCAN_COUNT) * TR + 1)[:, None] - run.onset.to_numpy()
            response = (stats.gamma.pdf(lags, 6) - stats.gamma.pdf(lags, 16) / 6) @ run.truth.to_numpy() / 0.1754
            noise = signal.lfilter([0.5], [1, -0.3], rng.standard_normal((4, roi_count, 1, SCAN_COUNT)))
            write_image(directory / f"{ids[index]}_{number}.nii", 1000 + 10 * (gains * response + noise))
            run.drop(columns="truth").to_csv(directory / f"{ids[index]}_{number}.tsv", sep="\t", index=False)
    return score


def write_config(directory: Path) -> Path:
    model = {"type": "q_learning", "intervals": False}
    stem = "sub-{subject}_{run}"
    files = {"participants": "participants.tsv", "events": f"{stem}.tsv", "bold": f"{stem}.nii"}
    config = {
        "dataset": {**files, "tr": TR, "start_time": 1},
        "output": "out",
        "models": {"individual": model, "shared": {**model, "use": "group_mean"}},
        "designs": {
            name: {"events": {"cue": {"modulators": {"V": f"{source}.q_chosen"}, "standardise": standardise}}}
            for name, (source, standardise) in DESIGNS.items()
        },
        "group": {
            "permutations": 0,
            "threshold": {"correction": "none"},
            "tests": {name: {"effect": f"{name}.V", "between": "group"} for name in DESIGNS},
        },
        "rois": {"a": {"labels": "atlas.nii"}},
        "correlations": {
            name + suffix: {"effect": f"{name}.V", "with": covariate}
            for name in DESIGNS
            for suffix, covariate in (("alpha", "individual.alpha"), ("score", "score"), ("related", "related"))
        },
    }
    (directory / "study.yaml").write_text(json.dumps(config))
    return directory / "study.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=1000)
    roi_count = parser.parse_args().studies // len(COHORT_SIZES)
    null_p, default_p, classical_p = (defaultdict[tuple[str, ...], list[float]](list) for _ in range(3))
    for seed, count in enumerate(COHORT_SIZES):
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            score = write_cohort(directory, np.random.default_rng(seed), count, roi_count)
            run_deltabold("group", write_config(directory))
            correlations, tests, values = (
                read_table(directory / f"out/rois/{table}.tsv") for table in ("correlations", "tests", "values")
            )
        for design, (source, standardise) in DESIGNS.items():
            label = f"{'`group_mean`, ' if source == 'shared' else ''}`standardise: {str(standardise).lower()}`"
            by_test = {
                "Correlation with `alpha`": correlations.p[correlations.name == design + "alpha"],
                "Correlation with a score related to `alpha`": correlations.p[correlations.name == design + "related"],
                "Slow against fast learners": tests.p[tests.test == design],
            }
            for test, p in by_test.items():
                for block in (0, 1):
                    null_p[f"{test}, {label}", f"coded {BLOCKS[block]}"] += list(p.to_numpy().reshape(4, -1)[block])
            block = 3 if standardise else 2
            p = correlations.p[correlations.name == design + "score"]
            default_p[label, BLOCKS[block]] += list(p.to_numpy().reshape(4, -1)[block])
            by_roi = values[values.effect == f"{design}.V"].groupby("roi", sort=False).value
            pearson_p = [stats.pearsonr(score, effects)[1] for _, effects in by_roi]
            classical_p[label, BLOCKS[block]] += list(np.reshape(pearson_p, (4, -1))[block])

    def compute_rate(p_values: list[float]) -> float:
        return float(np.mean(np.array(p_values) < 0.05))

    print("| p value | Null | n | Rate |\n|---|---|---|---|")
    for key, p_values in null_p.items():
        print(f"| {' | '.join(key)} | 12 to 60 | {compute_rate(p_values):.3f} |")
    print("\n| Power of a correlation | Effect | Default | Classical |\n|---|---|---|---|")
    for key, p_values in default_p.items():
        print(f"| {' | '.join(key)} | {compute_rate(p_values):.3f} | {compute_rate(classical_p[key]):.3f} |")
    sys.exit(max(map(compute_rate, null_p.values())) > MAX_RATE)


if __name__ == "__main__":
    main()
