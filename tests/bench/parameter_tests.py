"""How often simulated groups with a mean `mix` of 0.7, 0.6 and 0.4 are recovered in that order."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from learning_tools import ROOT, read_table, run_deltabold


def report_mix_recovery(directory: Path, studies: int) -> None:
    simulation, means = directory / "simulation.yaml", []
    config = directory / "study.yaml"
    config.write_text(
        "dataset: {bids: study}\noutput: out\n"
        "models: {hybrid: {type: hybrid, method: hierarchical, intervals: false}}\n"
        "statistics: {groups: {of: [hybrid.mix, true_mix], between: {group: [control, few_symptoms, many_symptoms]}}}\n"
    )
    for seed in range(1, studies + 1):
        simulation.write_text((ROOT / "configs/simulations/gain_loss.yaml").read_text() + f"seed: {seed}\n")
        run_deltabold("simulate", simulation, "--output", directory / "study")
        run_deltabold("fit", config)
        fitted, true = read_table(directory / "out/statistics/means.tsv")["mean"].to_numpy().reshape(2, 3)
        print(f"seed {seed}: true {true.round(2)}, fitted {fitted.round(2)}", flush=True)
        means.append(fitted)
    print(f"in order in {sum((np.diff(fitted) < 0).all() for fitted in means)} of {studies} studies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        report_mix_recovery(Path(name), arguments.studies)


if __name__ == "__main__":
    main()
