"""CPU time and missed optima on the 20-person cohort, against 30 SciPy starts on a numba likelihood."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from learning_tools import COHORT, ROOT, SAME_OPTIMUM, fit_models, read_estimates, read_table
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits


@numba.njit
def compute_surprisal(logit: float) -> float:
    return np.log1p(np.exp(-abs(logit))) - min(logit, 0.0)


@numba.njit
def compute_counterfactual_q_nll(
    x: np.ndarray, choices: np.ndarray, obtained: np.ndarray, foregone: np.ndarray
) -> float:
    values, total = x[3:].copy(), 0.0
    for trial, chosen in enumerate(choices):
        total += compute_surprisal(x[2] * (values[chosen] - values[1 - chosen]))
        values[chosen] += x[0] * (obtained[trial] - values[chosen])
        values[1 - chosen] += x[1] * (foregone[trial] - values[1 - chosen])
    return total


@numba.njit
def compute_policy_gradient_nll(
    x: np.ndarray, choices: np.ndarray, obtained: np.ndarray, foregone: np.ndarray
) -> float:
    w, total = x[3], 0.0
    for trial, chosen in enumerate(choices):
        side, e = 1 - 2 * chosen, np.exp(-abs(w))
        total += compute_surprisal(side * w)
        w = x[0] * w + side * x[1] * e / (1 + e) ** 2 * (obtained[trial] - x[2] * foregone[trial])
    return total


PEERS: dict[str, tuple[Callable, list[tuple[float, float]]]] = {
    "counterfactual_q": (compute_counterfactual_q_nll, [(0, 1), (0, 1), (0, 50), (0, 1), (0, 1)]),
    "policy_gradient": (compute_policy_gradient_nll, [(0, 1), (0, 500), (0, 1), (-50, 50)]),
}


def count_missed_optima(model: str, nll: pd.Series) -> int:
    known = read_table(COHORT / "best_fits.tsv").set_index("subject")
    return int((nll - known[known.model == model].nll > SAME_OPTIMUM).sum())


def run_peer(model: str) -> float:
    likelihood, bounds = PEERS[model]
    low, high = np.transpose(bounds)
    participants = {
        subject: (
            subject_trials.choice.to_numpy(int) - 1,
            subject_trials.reward_chosen.to_numpy(),
            subject_trials.reward_unchosen.to_numpy(),
        )
        for subject, subject_trials in read_table(COHORT / "trials.tsv").dropna(subset="choice").groupby("subject")
    }
    likelihood(low.astype(float), *participants[1])  # compiling is not timed
    rng, before, nll = np.random.default_rng(1), time.process_time(), {}
    for subject, data in participants.items():
        starts = rng.uniform(low, high, (30, len(bounds)))
        nll[subject] = min(minimize(likelihood, x, data, method="L-BFGS-B", bounds=bounds).fun for x in starts)
    seconds = time.process_time() - before
    print(f"SciPy, {model}: {seconds:.2f} CPU s, {count_missed_optima(model, pd.Series(nll))} missed")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(1, parser.parse_args().seeds + 1)
    with threadpool_limits(1):
        peer = sum(run_peer(model) for model in PEERS)
    with tempfile.TemporaryDirectory() as name:
        directory, trials, times = Path(name), COHORT / "trials.tsv", []
        both = {model.replace("_", ""): {"type": model, "method": "ml"} for model in PEERS}
        for seed in seeds:
            times.append(fit_models(directory, trials, both, seed=seed))
            misses = [
                count_missed_optima(model, read_estimates(directory, model.replace("_", "")).nll) for model in PEERS
            ]
            print(f"deltabold, seed {seed}: {times[-1]:.2f} CPU s, missed {misses}")
        print(f"both models, with intervals: {np.mean(times):.2f} CPU s, {np.mean(times) / peer:.3f} of SciPy's")
        bare = {key: {**model, "intervals": False} for key, model in both.items()}
        seconds = float(np.mean([fit_models(directory, trials, bare, seed=seed) for seed in seeds]))
        print(f"without intervals: {seconds:.2f} CPU s, {seconds / peer:.3f} of SciPy's")

        rules, untuned = ROOT / "configs/models/counterfactual_q.yaml", directory / "untuned.yaml"
        untuned.write_text(rules.read_text().replace("surface: smooth", "").replace(", fine: 0", ""))
        built_in = fit_models(directory, trials, {"q": {"type": "counterfactual_q", "method": "ml"}})
        for label, path in (("as shipped", rules), ("without hints for the search", untuned)):
            seconds = fit_models(directory, trials, {"q": {"rules": str(path), "method": "ml"}})
            count = count_missed_optima("counterfactual_q", read_estimates(directory, "q").nll)
            print(f"rules file {label}: {seconds / built_in:.2f} times the built-in's {built_in:.2f} s, {count} missed")


if __name__ == "__main__":
    main()
