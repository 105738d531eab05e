"""Times a study at ten times the participants, trials and scans, and times the refusal of over-limit input."""

import argparse
import struct
import tempfile
from pathlib import Path

from costs import PROGRAM, measure_command

SIMULATION = """
output: bids
task: {{name: bandit, runs: {runs}, trials: {trials}}}
agents: {{people: {{count: {people}, type: policy_gradient, parameters: {{alpha: 10, eta: 0.6}}}}}}
"""

STUDY = """
output: out
dataset: {{bids: bids, {dataset}}}
trials: {{reward_chosen: reward, reward_unchosen: foregone}}
models: {{pg: {{type: policy_gradient, parameters: {{eta: true_eta, alpha: true_alpha, kappa: true_kappa, w0: true_w0}}}}}}
designs:
  policy:
    events:
      cue: {{duration: 0}}
      press: {{onset: choice_onset}}
      outcome: {{onset: outcome_onset, modulators: {{delta: reward - pg.kappa * foregone}}}}
"""


def measure_study(participant_count: int, trials: int, tr: float | None = None) -> None:
    """Without a TR it makes regressors and exports; with one, images are simulated and fitted."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        simulation = SIMULATION.format(people=participant_count, trials=trials, runs=1 if tr else 4)
        (directory / "simulation.yaml").write_text(simulation + (f"bold: {{tr: {tr}, voxel_mm: 6}}" if tr else ""))
        dataset = "preprocessed: bids/derivatives/fmriprep" if tr else f"tr: 2, scans: {5 * trials}"
        (directory / "study.yaml").write_text(STUDY.format(dataset=dataset) + ("" if tr else "export: [spm, fsl]"))
        measure_command([PROGRAM, "simulate", directory / "simulation.yaml"])
        for command in ["first-level"] if tr else ["check", "regressors"]:
            figures = measure_command([PROGRAM, command, directory / "study.yaml"])
            print(
                f"{command:12} {participant_count:5} people, {trials:4} trials a run, TR {tr or 2:3}: {figures}",
                flush=True,
            )


def measure_input_errors() -> None:
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 4, 30000, 30000, 30000, 100, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 16, 32)
    struct.pack_into("<9f", header, 76, *[2] * 8, 352)
    header[344:347] = b"n+1"
    config = "output: out\ndataset: {events: events.tsv, bold: bold.nii}\ndesigns: {d: {events: {e: {onset: %s}}}}\n"
    aliases = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20))
    cases: dict[str, tuple[str, bytes]] = {
        "a table of 300 MB": ("events.tsv", b"onset\tduration\n" + b"1\t0\n" * 75_000_000),
        "a table of a million columns": ("events.tsv", "\t".join(f"c{i}" for i in range(10**6)).encode()),
        "an image of 30000^3 voxels": ("bold.nii", bytes(header)),
        "a config of 5 MB": ("study.yaml", b"#" * 5_000_000),
        "YAML nested 400 deep": ("study.yaml", b"a: " + b"[" * 400 + b"]" * 400),
        "YAML nested 100,000 deep": ("study.yaml", b"a: " + b"[" * 100_000),
        "aliases that expand to 9^20": ("study.yaml", aliases.encode()),
        "an expression nested 100,000 deep": ("study.yaml", (config % ("(" * 100_000)).encode()),
    }
    for case, (file, content) in cases.items():
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            (directory / "study.yaml").write_text(config % "onset")
            (directory / "events.tsv").write_text("onset\tduration\n1\t0\n")
            (directory / "bold.nii").touch()
            (directory / file).write_bytes(content)
            cost = measure_command(
                ["prlimit", f"--as={10**9}", PROGRAM, "run", directory / "study.yaml"], 2, expected_text="limit"
            )
            print(f"{case:35}: {cost.wall:.2f} s", flush=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for participant_count, trials, tr in (
        (100, 60, None),
        (1000, 60, None),
        (100, 600, None),
        (1, 60, 2.0),
        (1, 60, 0.2),
        (1, 600, 2.0),
    ):
        measure_study(participant_count, trials, tr)
    measure_input_errors()


if __name__ == "__main__":
    main()
