"""The default maximum-likelihood search against the best known fits of the real data and the cohort.

A known fit counts if it is no needle and was reached more than once or solved exactly.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from learning_tools import COHORT, DATA, SAME_OPTIMUM, fit_models, read_estimates, read_table

EXACT = ("lagged_logistic", "time_conflict")


def compare_fits(trials: Path, known: pd.DataFrame, model: str, fixed: str, seed: int) -> tuple[pd.Series, float]:
    """By subject, how far our NLL is above the known one; and the CPU time."""
    config: dict = {"type": model, "method": "ml", "intervals": False}
    if fixed:
        config["parameters"] = dict(part.split("=") for part in fixed.split(","))
    with tempfile.TemporaryDirectory() as name:
        seconds = fit_models(Path(name), trials, {"m": config}, seed=seed)
        fitted = read_estimates(Path(name), "m").loc[known.index]
    assert (fitted.n_trials == known.n_scored).all()
    return fitted.nll - known.nll, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", help="only these")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    sets = {COHORT: COHORT / "best_fits.tsv"}
    for path in sorted((DATA.parent / "reference/models/real_data").glob("*.tsv")):
        sets[DATA / "behaviour" / path.stem] = path
    real: list[float] = []
    for directory, path in sets.items():
        for (model, fixed), known in (
            read_table(path).fillna({"fixed": ""}).set_index("subject").groupby(["model", "fixed"])
        ):
            if arguments.models and model not in arguments.models:
                continue
            excess, seconds = compare_fits(directory / "trials.tsv", known, model, fixed, arguments.seed)
            excess = excess[(known.sensitivity <= SAME_OPTIMUM) & ((known.searches_at_best > 1) | (model in EXACT))]
            missed, beaten = excess[excess > SAME_OPTIMUM], excess[excess < -SAME_OPTIMUM]
            print(
                f"{directory.name} {model} {fixed}: {len(excess) - len(missed)} of {len(excess)}, {seconds:.2f} CPU s"
            )
            for label, cases in (("missed", missed), ("beaten", beaten)):
                if not cases.empty:
                    print(f"    {label}: {cases.round(3).to_dict()}", flush=True)
            real.extend([] if directory == COHORT else excess)
    print(f"real data: {sum(excess <= SAME_OPTIMUM for excess in real)} of {len(real)}")


if __name__ == "__main__":
    main()
