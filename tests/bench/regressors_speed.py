"""Times `check` and `regressors` for 1,000 simulated participants, against just copying the files that they get."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from costs import PROGRAM, measure_command
from first_level_speed import make_design

DESIGNS = {
    "policy": make_design({"delta": "reward - pg.kappa * foregone"}),
    "errors": make_design({"delta_c": "q.pe_chosen", "delta_u": "q.pe_unchosen"}),
    "components": make_design({"R_c": "reward", "R_u": "foregone", "Q_c": "q.q_chosen", "Q_u": "q.q_unchosen"}),
}
Q_PARAMETERS = {"alpha": 0.3, "alpha_unchosen": 0.2, "beta": 3, "q0_1": 0.5, "q0_2": 0.5}
STUDY = {
    "dataset": {"bids": "bids", "tr": 2, "scans": 280},
    "trials": {"reward_chosen": "reward", "reward_unchosen": "foregone"},
    "models": {
        "q": {"type": "counterfactual_q", "parameters": Q_PARAMETERS},
        "pg": {
            "type": "policy_gradient",
            "parameters": {name: f"true_{name}" for name in ("eta", "alpha", "kappa", "w0")},
        },
    },
}
EVERY_PACKAGE = ["spm", "fsl", "afni", "nilearn"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1000)
    agents = {"people": {"count": parser.parse_args().people, "type": "policy_gradient"}}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        config = directory / "study.yaml"
        config.write_text(json.dumps({"output": "bids", "task": {"name": "bandit"}, "agents": agents}))
        measure_command([PROGRAM, "simulate", config])
        config.write_text(json.dumps(STUDY | {"designs": DESIGNS, "export": EVERY_PACKAGE}))
        print(f"check, three designs: {measure_command([PROGRAM, 'check', config])}")
        # Nothing is deleted until the end, as ext4 is slow to reuse what was just freed.
        for count, packages in ((1, ["spm", "fsl"]), (1, EVERY_PACKAGE), (3, ["spm"]), (3, EVERY_PACKAGE)):
            output = directory / f"out-{count}-{len(packages)}"
            config.write_text(json.dumps(STUDY | {"designs": dict(list(DESIGNS.items())[-count:]), "export": packages}))
            os.sync()
            ours = measure_command([PROGRAM, "regressors", config, "--output", output])
            os.sync()
            copy = measure_command(["cp", "-r", output, f"{output}-copy"])
            files = sum(len(names) for _, _, names in os.walk(output))
            print(
                f"{count} designs, {packages}: {ours}; {files} files, which cp takes {copy.wall:.1f} s for", flush=True
            )


if __name__ == "__main__":
    main()
