"""Hierarchical estimates of simulated Q-learners: their error against `ml`, and their population against Stan's.

For Stan: micromamba create -p DIR -c conda-forge cmdstan; micromamba run -p DIR python hierarchy.py --stan
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from costs import measure_command
from learning_tools import fit_models, read_estimates, read_table, simulate_q_learners

PARTICIPANT_COUNT, TRIALS = 40, 120
METHODS = ("ml", "map", "hierarchical")


def fit_study(directory: Path, seed: int, methods: tuple[str, ...]) -> tuple[pd.DataFrame, pd.DataFrame, float]:
    trials, truth = simulate_q_learners(np.random.default_rng(seed), PARTICIPANT_COUNT, TRIALS)
    trials.to_csv(directory / "trials.tsv", sep="\t", index=False)
    models = {method: {"type": "q_learning", "method": method} for method in methods}
    return trials, truth, fit_models(directory, directory / "trials.tsv", models)


def report_recovery(directory: Path, studies: int) -> None:
    rows = []
    for seed in range(studies):
        _, truth, _ = fit_study(directory, seed, METHODS)
        for method in METHODS:
            fitted = read_table(directory / "out/models" / method / "intervals.tsv")
            fitted["true"] = truth.to_numpy().ravel()
            rows.append(fitted.assign(method=method))
    table = pd.concat(rows)
    table["squared"] = (table.estimate - table.true) ** 2
    table["coverage"] = table.true.between(table.ci_low, table.ci_high)
    means = table.groupby(["parameter", "method"])[["squared", "coverage"]].mean()
    print(means.assign(rmse=np.sqrt(means.pop("squared"))).round(3))


def compare_with_stan(directory: Path) -> None:
    shutil.copy(Path(__file__).with_suffix(".stan"), directory / "model.stan")
    subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], "O=1", directory / "model"], check=True)
    trials, truth, ours = fit_study(directory, 0, ("hierarchical",))
    data = {name: trials[name].to_numpy().reshape(PARTICIPANT_COUNT, TRIALS).tolist() for name in ("choice", "reward")}
    (directory / "data.json").write_text(json.dumps({"people": PARTICIPANT_COUNT, "trials": TRIALS, **data}))
    sampling = "sample num_chains=4 num_warmup=500 num_samples=500 data file=data.json random seed=1"
    stan = measure_command(["env", "--chdir", directory, "./model", *sampling.split()])
    chains = [pd.read_csv(path, comment="#") for path in sorted(directory.glob("output*.csv"))]
    draws = pd.concat(chains)
    print(f"CPU s: Stan {stan.cpu:.1f}, deltabold {ours:.2f}; {draws.divergent__.sum():.0f} divergences")
    for number, row in enumerate(
        read_table(directory / "out/models/hierarchical/population.tsv").itertuples(), start=1
    ):
        mean, sd = draws[f"centre.{number}"], np.sqrt(draws[f"spread.{number}"])
        theirs = draws.filter(regex=rf"^{row.parameter}\.").mean().to_numpy()
        fitted = read_estimates(directory, "hierarchical")[row.parameter]
        print(
            f"{row.parameter}: logit mean {row.logit_mean:.3f} +- {row.logit_se:.3f}, "
            f"Stan {mean.mean():.3f} +- {mean.std():.3f} "
            f"(chains {np.round([chain[f'centre.{number}'].mean() for chain in chains], 3)}); "
            f"logit s.d. {row.logit_sd:.3f}, Stan {sd.mean():.3f}; "
            f"mean over people {fitted.mean():.3f}, Stan {theirs.mean():.3f}, true {truth[row.parameter].mean():.3f}; "
            f"r with Stan {np.corrcoef(fitted, theirs)[0, 1]:.4f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=10)
    parser.add_argument("--stan", action="store_true", help="compare with the CmdStan that $CMDSTAN names")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.stan:
            compare_with_stan(Path(name))
        else:
            report_recovery(Path(name), arguments.studies)


if __name__ == "__main__":
    main()
