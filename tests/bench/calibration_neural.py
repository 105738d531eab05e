"""Error rates of neural comparisons and sweeps, on simulated studies.

Each voxel of a simulated dataset is an ROI with independent noise and effects, and counts as one study.
Exits with status 1 if a rate is above its limit.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from learning_tools import read_table, run_deltabold
from scipy import signal, stats

MAX_NULL_RATE, MAX_WRONG_RATE, MIN_POWER_RATIO = 0.065, 0.05, 0.85
TR, LEARNING_RATE = 2.0, 0.4
MODULATORS = {"R": "reward", "V": "q.q_chosen", "E": "q.pe_q", "x": "x", "y": "y", "z": "z"}


@dataclass
class Scenario:
    """The designs are strings of modulators. `extra` is the term of the true design that is tested."""

    name: str
    true_design: str
    wrong_design: str
    extra: str
    # Of the tested term: the expected group t without variation, and the s.d. in first-level standard errors.
    group_t: float = 0
    between_sd: float = 0


SCENARIOS = [
    Scenario("Simple, nested", "R", "RV", ""),
    Scenario("Simple, not nested", "E", "Rxy", "E", 5, 0.3),
    Scenario("Complex, nested", "RV", "R", "V", 5),
    Scenario("Complex, size varies", "RV", "R", "V", 9, 2),
    Scenario("Complex, sign varies", "RV", "R", "V", 0, 2),
    Scenario("Complex, 3 null terms", "RVxyz", "R", "V", 5),
    Scenario("Complex, not nested", "Vx", "E", "V", 5, 0.3),
]
COHORTS = [(12, 1), (12, 4), (20, 4), (60, 1)]
NULLS = {"equal noise": 12, "unequal noise and run lengths": 20, "heavy tails, partial coverage": 30}


def simulate_events(rng: np.random.Generator, trial_count: int) -> pd.DataFrame:
    values, probabilities, rows = np.zeros(2), rng.uniform(0.25, 0.75, 2), []
    for onset in 6 + np.cumsum(rng.permutation(np.linspace(4, 8, trial_count))):
        option = int(rng.random() < 1 / (1 + np.exp(-5 * (values[1] - values[0]))))
        reward = int(rng.random() < probabilities[option])
        rows.append((round(onset, 2), 0, option + 1, reward, values[option], *rng.normal(0, 0.4, 3)))
        values[option] += LEARNING_RATE * (reward - values[option])
        probabilities = np.clip(probabilities + rng.normal(0, 0.05, 2), 0.2, 0.8)
    return pd.DataFrame(rows, columns=["onset", "duration", "choice", "reward", "V", "x", "y", "z"])


def convolve_modulators(events: pd.DataFrame) -> pd.DataFrame:
    lags = (np.arange(int(events.onset.max() / TR) + 10)[:, None] + 0.5) * TR - events.onset.to_numpy()
    responses = (stats.gamma.pdf(lags, 6) - stats.gamma.pdf(lags, 16) / 6) / 0.17544
    heights = events.assign(R=events.reward, E=events.reward - events.V)[list(MODULATORS)]
    return pd.DataFrame(responses @ (heights - heights.mean()).to_numpy(), columns=heights.columns)


def write_image(path: Path, values: np.ndarray) -> None:
    """Lays the first axis of values along a line of voxels."""
    image = nib.Nifti1Image(values[:, None, None].astype(np.float32), np.diag([3.0, 3, 3, 1]))
    image.header["pixdim"][4] = TR
    image.to_filename(path)


def simulate_dataset(directory: Path, scenario: Scenario, cohort: tuple[int, int], study_count: int, null: str) -> None:
    participant_count, run_count = cohort
    rng = np.random.default_rng([*cohort, *(scenario.name + null).encode()])
    # The approximate first-level standard error of each modulator's beta.
    standard_errors = {name: (0.7 if name == "V" else 0.32) / np.sqrt(run_count) for name in MODULATORS}
    for participant in range(1, participant_count + 1):
        effects = pd.DataFrame(0.0, index=list(MODULATORS), columns=range(study_count))
        if scenario.true_design[0] == "R" and not null:
            effects.loc["R"] = rng.normal(2, 1.5, study_count) * standard_errors["R"]
        for name in scenario.extra:
            mean = scenario.group_t / np.sqrt(participant_count)
            effects.loc[name] = rng.normal(mean, scenario.between_sd, study_count) * standard_errors[name]
        is_unequal = null.startswith("unequal")
        noise_sd = np.exp(rng.normal(0, 0.6 if is_unequal else 0.2 * (not null), study_count))
        is_covered = rng.random(study_count) > (0.1 if null.endswith("coverage") else 0)
        for run in range(1, run_count + 1):
            events = simulate_events(rng, int(rng.integers(20, 70)) if is_unequal else 40)
            columns = convolve_modulators(events)
            shape = (len(columns), study_count)
            innovations = rng.standard_t(3, shape) if null.startswith("heavy") else rng.normal(size=shape)
            noise = signal.lfilter([0.95], [1, -0.3], innovations, axis=0) * noise_sd
            stem = directory / f"sub-{participant:02d}_run-{run}"
            events.drop(columns="V").to_csv(f"{stem}.tsv", sep="\t", index=False)
            bold = (1000 + 10 * (columns.to_numpy() @ effects.to_numpy() + noise)) * is_covered
            write_image(Path(f"{stem}.nii"), bold.T)
    write_image(directory / "labels.nii", np.arange(1, study_count + 1))


def run_scenario(directory: Path, scenario: Scenario, **more: object) -> Path:
    """Analyses the dataset and returns the output directory."""
    designs = {"planted": scenario.true_design, "wrong": scenario.wrong_design}
    if scenario.extra and not set(scenario.wrong_design) < set(scenario.true_design):
        designs["joint"] = scenario.true_design + scenario.wrong_design
    stem = "sub-{subject}_run-{run}"
    config = {
        "dataset": {"events": f"{stem}.tsv", "bold": f"{stem}.nii", "tr": TR, "start_time": TR / 2},
        "output": "out",
        "models": {"q": {"type": "q_learning", "reset": "run", "parameters": {"alpha": LEARNING_RATE, "beta": 5}}},
        "designs": {
            design: {"events": {"e": {"modulators": {name: MODULATORS[name] for name in names}, "standardise": False}}}
            for design, names in designs.items()
        },
        "group": {"permutations": 0, "threshold": {"correction": "none"}},
        "rois": {"study": {"labels": "labels.nii"}},
        "comparisons": {"c": {"designs": ["planted", "wrong"]}},
        **more,
    }
    (directory / "study.yaml").write_text(json.dumps(config))
    run_deltabold("group", directory / "study.yaml")
    return directory / "out"


def read_map(output_directory: Path, name: str) -> np.ndarray:
    return nib.Nifti1Image.from_filename(output_directory / f"comparisons/c/group/{name}.nii.gz").get_fdata().ravel()


def measure_selection(study_count: int) -> bool:
    print(
        "| Planted design | n | Runs | Wrong at 0.95: ROIs | Voxels | True leads | Studies with t > 4 | Of those, leads |"
    )
    print("|---|---|---|---|---|---|---|---|")
    has_passed = True
    for scenario in SCENARIOS:
        for cohort in COHORTS:
            with tempfile.TemporaryDirectory() as directory:
                simulate_dataset(Path(directory), scenario, cohort, study_count, "")
                output_directory = run_scenario(Path(directory), scenario)
                selection = read_table(output_directory / "comparisons/selection.tsv")
                tests = read_table(output_directory / "rois/tests.tsv")
                voxel_rate = (read_map(output_directory, "design-wrong_stat-pxp_statmap") >= 0.95).mean()
            exceedance = selection.pivot(index="roi", columns="design", values="protected_exceedance")
            wrong_rate, leads = (exceedance.wrong >= 0.95).mean(), exceedance.planted > exceedance.wrong
            design = "joint" if tests.effect.str.startswith("joint.").any() else "planted"
            tests = tests[tests.effect == f"{design}.{scenario.extra}"]
            clear_leads = leads[tests.roi[tests.statistic.abs() > 4]]
            print(
                f"| {scenario.name} | {cohort[0]} | {cohort[1]} | {wrong_rate:.3f} | {voxel_rate:.3f} "
                f"| {leads.mean():.3f} | {len(clear_leads)} | {clear_leads.sum()} |",
                flush=True,
            )
            has_passed &= max(wrong_rate, voxel_rate) <= MAX_WRONG_RATE and clear_leads.all()
    return has_passed


def measure_nulls(study_count: int) -> bool:
    print("| p value | Null | n | Rate |\n|---|---|---|---|")
    sweeps = {"s": {"parameter": "q.alpha", "effect": "planted.V", "values": [0, 0.1, 0.4, 0.7, 0.9]}}
    has_passed = True
    for null, participant_count in NULLS.items():
        scenario = Scenario("null", "RV", "R", "")
        with tempfile.TemporaryDirectory() as directory:
            simulate_dataset(Path(directory), scenario, (participant_count, 1), study_count, null)
            output_directory = run_scenario(Path(directory), scenario, sweeps=sweeps)
            selection = read_table(output_directory / "comparisons/selection.tsv")
            sweep = read_table(output_directory / "sweeps/group.tsv")
            best = read_map(output_directory, "best_dseg")
        rates = {
            "Comparison: a design predicts the signal": selection.groupby("roi").predicts.max().mean(),
            "Comparison: a design reaches 0.95": (selection.groupby("roi").protected_exceedance.max() >= 0.95).mean(),
            "Comparison: a voxel has a best design": (best > 0).mean(),
            "Sweep: `p` at a value": (sweep.p.dropna() < 0.05).mean(),
            "Sweep: lowest `p_corrected`": (sweep.groupby("roi").p_corrected.min() < 0.05).mean(),
        }
        for name, rate in rates.items():
            print(f"| {name} | {null} | {participant_count} | {rate:.3f} |", flush=True)
        has_passed &= max(rates.values()) <= MAX_NULL_RATE

    scenario = Scenario("power", "RV", "R", "V", 2.5)
    with tempfile.TemporaryDirectory() as directory:
        simulate_dataset(Path(directory), scenario, (20, 1), study_count, "equal noise")
        output_directory = run_scenario(Path(directory), scenario, sweeps=sweeps)
        values = read_table(output_directory / "sweeps/values.tsv").query("value == @LEARNING_RATE")
        power = (read_table(output_directory / "sweeps/group.tsv").query("value == @LEARNING_RATE").p < 0.05).mean()
    effects = values.pivot(index="participant_id", columns="roi", values="effect")
    classical_power = (stats.ttest_1samp(effects, 0).pvalue < 0.05).mean()
    print(f"\nPower of a sweep's p: {power:.3f}, against {classical_power:.3f} for Student's t test.\n")
    return has_passed and power >= MIN_POWER_RATIO * classical_power


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    study_count = parser.parse_args().studies
    results = [measure_nulls(study_count), measure_selection(study_count)]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
