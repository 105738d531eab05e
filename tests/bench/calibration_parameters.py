"""False positive rates of the p values that `deltabold fit` prints, on simulated studies.

`pooled`: under ml and map a participant's estimates do not depend on the others'. So a large pool is fitted once,
and each study is a draw from it, which the program tests as a column of a participants table.
`refitted`: hierarchical fits and model comparisons, for which each study is fitted separately.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from learning_tools import compute_logistic, fit_models, read_table, run_deltabold
from scipy import stats

MAX_RATE = 0.065
POOL_SIZE = 3000
COUNTERFACTUAL = {"type": "counterfactual_q", "parameters": {"q0_1": 0.5, "q0_2": 0.5}, "intervals": False}
LAGGED = {"type": "lagged_logistic", "intervals": False}
# The p values by the table's first three columns.
PValues = dict[tuple[str, str, str], list[float]]


def simulate_trials(rng: np.random.Generator, count: int, weights: np.ndarray | None = None) -> pd.DataFrame:
    """Simulates 80 to 160 trials of a drifting bandit for each of `count` participants.

    They are Q-learners with one rate for both options or, given `weights` (obtained, foregone), lagged regressions.
    """
    alpha, beta = compute_logistic(rng.normal(-0.8, 0.7, count)), rng.lognormal(1.4, 0.4, count)
    values, probabilities = np.full((count, 2), 0.5), rng.uniform(0.25, 0.75, (count, 2))
    subjects, logit, lengths, rows = np.arange(count), np.zeros(count), rng.integers(80, 161, count), []
    for trial in range(160):
        choice = (rng.random(count) < compute_logistic(logit)).astype(int)
        rewards = (rng.random((count, 2)) < probabilities).astype(int)
        obtained, foregone = rewards[subjects, choice], rewards[subjects, 1 - choice]
        rows.append(np.column_stack([subjects + 1, choice + 1, obtained, foregone])[trial < lengths])
        values += alpha[:, None] * (rewards - values)
        probabilities = np.clip(probabilities + rng.normal(0, 0.05, (count, 2)), 0.2, 0.8)
        if weights is None:
            logit = beta * (values[:, 1] - values[:, 0])
        else:
            logit = (2 * choice - 1) * (weights[:, 0] * obtained - weights[:, 1] * foregone)
    table = pd.DataFrame(np.vstack(rows), columns=["subject", "choice", "reward_chosen", "reward_unchosen"])
    return table.sort_values("subject", kind="stable")


def fit_trials(directory: Path, table: pd.DataFrame, models: dict, **settings: object) -> None:
    table.to_csv(directory / "trials.tsv", sep="\t", index=False)
    fit_models(directory, directory / "trials.tsv", models, **settings)


def fit_pools(directory: Path, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Returns each measure's values in the pool. Those whose names end in "= 0" have a true mean of 0."""
    pools = {}
    tables = {"map": "parameters.tsv", "ml": "ml.tsv"}
    behaviour = {"stay": {"mean": "choice == previous(choice)"}}
    fit_trials(
        directory, simulate_trials(rng, POOL_SIZE), {"m": {**COUNTERFACTUAL, "simulations": 0}}, behaviour=behaviour
    )
    pools["behaviour"] = read_table(directory / "out/behaviour/stay.tsv").observed.to_numpy()
    for method, name in tables.items():
        table = read_table(directory / "out/models/m" / name)
        pools[f"`{method}`: `alpha`"] = table.alpha.to_numpy()
        pools[f"`{method}`: `beta`"] = table.beta.to_numpy()
        pools[f"`{method}`: `alpha - alpha_unchosen` = 0"] = (table.alpha - table.alpha_unchosen).to_numpy()
    weights = np.column_stack([rng.normal(1, 0.5, POOL_SIZE), np.zeros(POOL_SIZE)])
    fit_trials(directory, simulate_trials(rng, POOL_SIZE, weights), {"m": LAGGED})
    for method, name in tables.items():
        for parameter in ("b_unchosen", "b_repeat"):
            pools[f"`{method}`: `{parameter}` = 0"] = read_table(directory / "out/models/m" / name)[
                parameter
            ].to_numpy()
    return pools


def run_statistics(directory: Path, values: np.ndarray, design: dict[str, np.ndarray], entry: dict) -> pd.DataFrame:
    """Tests each column of `values`, which has a row per participant, as `entry` says."""
    names = [f"v{index}" for index in range(values.shape[1])]
    subjects = np.arange(len(values)) + 1
    table = pd.DataFrame(values, columns=names).assign(participant_id=subjects, **design)
    table.to_csv(directory / "participants.tsv", sep="\t", index=False)
    pd.DataFrame({"subject": subjects, "x": 0}).to_csv(directory / "trials.tsv", sep="\t", index=False)
    dataset = {"events": "trials.tsv", "subject": "subject", "participants": "participants.tsv"}
    config = {"dataset": dataset, "output": "out", "statistics": {"s": {"of": names, **entry}}}
    (directory / "study.yaml").write_text(json.dumps(config))
    run_deltabold("fit", directory / "study.yaml")
    return read_table(directory / "out/statistics/tests.tsv")


def assign_groups(count: int, group_count: int) -> np.ndarray:
    """Two groups of sizes 1:2, or three of sizes 3:4:5."""
    fractions = [1 / 3] if group_count == 2 else [3 / 12, 7 / 12]
    return np.array(list("abc"))[np.searchsorted(fractions, (np.arange(count) + 0.5) / count)]


def measure_pooled(directory: Path, rng: np.random.Generator, study_count: int, p_values: PValues) -> None:
    batch_size = min(100, study_count)
    pools = fit_pools(directory, rng)
    for name, pool in pools.items():
        for count in (12, 60):
            for _ in range(study_count // batch_size):
                values = rng.choice(pool, (count, batch_size))
                if name.endswith("= 0"):
                    p_values[name, "against 0", str(count)] += list(run_statistics(directory, values, {}, {}).p)
                    continue
                for null, design, entry, test in (
                    ("two unequal groups", {"g": assign_groups(count, 2)}, {"between": "g"}, "difference"),
                    ("three unequal groups", {"g": assign_groups(count, 3)}, {"between": "g"}, "omnibus"),
                    ("skewed score", {"x1": rng.lognormal(0, 0.7, count)}, {"with": "x1"}, "slope"),
                ):
                    tests = run_statistics(directory, values, design, entry)
                    p_values[name, null, str(count)] += list(tests.p[tests.test == test])

    print("| Power, with `map` estimates of `alpha` | n | Default | Classical |\n|---|---|---|---|")
    score, groups = rng.standard_normal(30), assign_groups(30, 2)
    noise = rng.choice(pools["`map`: `alpha`"], (30, study_count))
    values = noise + noise.std() * (groups == "a")[:, None]
    default = run_statistics(directory, values, {"g": groups}, {"between": "g"}).p
    classical = stats.ttest_ind(values[groups == "a"], values[groups == "b"]).pvalue
    print(f"| Two groups | 30 | {np.mean(default < 0.05):.3f} | {np.mean(classical < 0.05):.3f} |")
    values = noise + 0.55 * noise.std() * score[:, None]
    default = run_statistics(directory, values, {"x1": score}, {"with": "x1"}).p
    classical = np.array([stats.pearsonr(score, column)[1] for column in values.T])
    print(f"| Correlation | 30 | {np.mean(default < 0.05):.3f} | {np.mean(classical < 0.05):.3f} |\n")


def measure_refitted(directory: Path, rng: np.random.Generator, count: int, p_values: PValues) -> None:
    def add_rate(name: str, null: str, values: pd.Series) -> None:
        p_values[name, null, "12 to 36"] += list(values)

    trials = simulate_trials(rng, count)
    trials["group"] = assign_groups(count, 3)[trials.subject - 1]
    model = {"type": "q_learning", "method": "hierarchical", "prior_by": "group", "intervals": False}
    statistics = {"s": {"of": ["m"], "between": "group"}}
    fit_trials(directory, trials.assign(reward=trials.reward_chosen), {"m": model}, statistics=statistics)
    for name, path in (("hierarchical", "statistics/tests.tsv"), ("prior_by", "models/m/group_differences.tsv")):
        tests = read_table(directory / "out" / path)
        add_rate(f"`{name}`: `alpha`, `beta`", "two unequal groups", tests.p[tests.comparison == "a minus c"])
        add_rate(f"`{name}`: `alpha`, `beta`", "three unequal groups", tests.p[tests.f.notna()])

    # Each participant follows one of two models, which are equally frequent. The weights have a mean of 0.
    weights = np.eye(2)[rng.integers(0, 2, count)] * rng.normal(0, 1.5, (count, 1))
    fit_trials(directory, simulate_trials(rng, count, weights), {
        "obtained": {**LAGGED, "method": "ml", "parameters": {"b_unchosen": 0}},
        "foregone": {**LAGGED, "method": "ml", "parameters": {"b_chosen": 0}},
        "both": {**LAGGED, "method": "hierarchical"},
    })  # fmt: skip
    add_rate(
        "`hierarchical`: weights in `summary.tsv`", "against 0", read_table(directory / "out/models/both/summary.tsv").p
    )
    exceedance = read_table(directory / "out/models/comparison.tsv").set_index("model").protected_exceedance
    add_rate("1 - protected exceedance", "two equally frequent models", 1 - exceedance.drop("both").nlargest(1))
    add_rate("1 - protected exceedance", "a model with a needless parameter", 1 - exceedance[["both"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--parts", nargs="+", choices=["pooled", "refitted"], default=["pooled", "refitted"])
    arguments = parser.parse_args()
    p_values: PValues = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        if "pooled" in arguments.parts:
            measure_pooled(Path(name), np.random.default_rng(1), arguments.studies, p_values)
        for study in range(arguments.studies if "refitted" in arguments.parts else 0):
            measure_refitted(Path(name), np.random.default_rng([2, study]), (12, 24, 36)[study % 3], p_values)
    rates = {key: float(np.mean(np.array(values) < 0.05)) for key, values in p_values.items()}
    print("| p value | Null | n | Rate |\n|---|---|---|---|")
    for key, rate in rates.items():
        print(f"| {' | '.join(key)} | {rate:.3f} |")
    sys.exit(max(rates.values()) > MAX_RATE)


if __name__ == "__main__":
    main()
