"""What the benchmarks of the learning models share."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
from costs import PROGRAM, ROOT, measure_command

DATA = Path(os.environ.get("DELTABOLD_DATA", ROOT.parent / "shared/data"))
COHORT = ROOT / "tests/reference/models/cohort_policy_gradient"
# Two negative log-likelihoods this close count as the same optimum.
SAME_OPTIMUM = 0.01


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", quoting=3)


def run_deltabold(*arguments: str | Path) -> float:
    """Runs the program on one thread and returns its CPU time."""
    return measure_command([PROGRAM, *arguments, "--threads", "1", "--quiet", "--force"]).cpu


def fit_models(directory: Path, trials: Path, models: dict, **more: object) -> float:
    """Fits one table of trials into folder/out and returns the CPU time."""
    config = {"dataset": {"events": str(trials), "subject": "subject"}, "output": "out", "models": models, **more}
    (directory / "study.yaml").write_text(json.dumps(config))
    return run_deltabold("fit", directory / "study.yaml")


def read_estimates(directory: Path, model: str) -> pd.DataFrame:
    """A model's parameters.tsv, indexed by the subject's number."""
    table = read_table(directory / "out/models" / model / "parameters.tsv")
    return table.set_index(table.participant_id.str.removeprefix("sub-").astype(int))


def compute_logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def simulate_q_learners(
    rng: np.random.Generator, participant_count: int, trials: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Trials and true parameters of Q-learners on a two-armed bandit whose better arm swaps every 30 trials."""
    alpha, beta = (
        compute_logistic(rng.normal(-0.8, 0.7, participant_count)),
        50 * compute_logistic(rng.normal(-2.4, 0.5, participant_count)),
    )
    subjects, values, rows = np.arange(participant_count), np.zeros((participant_count, 2)), []
    for trial in range(trials):
        choice = (rng.random(participant_count) < compute_logistic(beta * (values[:, 1] - values[:, 0]))).astype(int)
        reward = (rng.random(participant_count) < np.where(choice == trial // 30 % 2, 0.75, 0.25)).astype(int)
        values[subjects, choice] += alpha * (reward - values[subjects, choice])
        rows.append(np.column_stack([subjects + 1, choice + 1, reward]))
    table = pd.DataFrame(np.stack(rows, axis=1).reshape(-1, 3), columns=["subject", "choice", "reward"])
    return table, pd.DataFrame({"alpha": alpha, "beta": beta}, index=subjects + 1)
