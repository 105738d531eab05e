"""False positive rates and power of the p values in cluster tables, in simulated studies.

A corrected p counts as an error if any cluster or peak of either sign reaches .05. The uncorrected rate is the
fraction of voxels at p < .05. The noise is a mixture of two Gaussian fields, of 2.5 and 7 voxels FWHM, whose
proportions change from the back of the brain to the front. Its variance differs between voxels and participants.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from group_maps import AFFINE, get_result_path, make_coordinates, make_smooth_noise, read_clusters, read_map, run_group

SHAPE = (18, 22, 16)
POSITION = make_coordinates(SHAPE).astype(np.float32)
RADIUS = np.linalg.norm(POSITION, axis=0)
BLOB = RADIUS < 0.45
BATCH_SIZE = 50  # studies in one run of the program
MAX_RATE = 0.065
PERMUTATION = {"cluster_p_perm": "Extent", "cluster_mass_p_perm": "Mass", "peak_p_perm": "Peak", "peak_p_tfce": "TFCE"}
RANDOM_FIELD = {"cluster_p_fwe": "RF extent", "cluster_q_fdr": "RF FDR", "peak_p_fwe": "RF peak"}


@dataclass
class Scenario:
    description: str
    group_sizes: list[int]
    test: dict[str, Any] = field(default_factory=dict)
    #: The noise s.d. of each group, and of the sixth of participants with the highest scores.
    group_sd: tuple[float, ...] = (1, 1, 1)
    high_score_sd: float = 1
    has_heavy_tails: bool = False
    has_partial_coverage: bool = False
    is_conjunction: bool = False
    is_mixed: bool = False
    is_joint: bool = False
    is_skewed: bool = True
    #: The planted slope or mean in the centre, for power.
    effect: float = 0
    variance: str = "welch"


GROUPS = {"between": "group"}
SLOPE = {"covariate": "score"}
NULLS = {
    "mean": Scenario("Mean", [20]),
    "coverage": Scenario("Mean; heavy tails, partial coverage", [12], has_heavy_tails=True, has_partial_coverage=True),
    "conjunction": Scenario("Conjunction with an effect that is everywhere", [20], is_conjunction=True),
    "groups": Scenario("Two groups; the smaller has 3 times the s.d.", [10, 20], GROUPS, (3, 1)),
    "three_groups": Scenario(
        "Three groups; s.d. 2, 1, 1; heavy tails", [4, 6, 10], GROUPS, (2, 1, 1), has_heavy_tails=True
    ),
    "joint": Scenario(
        "Three sessions by two groups; s.d. 3 and 1", [8, 16], GROUPS | {"within": "session"}, (3, 1), is_joint=True
    ),
    "slope12": Scenario("Slope; high scorers have 1.4 times the s.d.", [12], SLOPE, high_score_sd=2**0.5),
    "slope24": Scenario("Slope; high scorers have twice the s.d.", [24], SLOPE, high_score_sd=2),
    "slope60": Scenario(
        "The same, adjusted; heavy tails, partial coverage",
        [60],
        SLOPE | {"adjust": ["age"]},
        high_score_sd=2,
        has_heavy_tails=True,
        has_partial_coverage=True,
    ),
    "slopes": Scenario("Two groups' slopes; s.d. 2 and 1", [12, 24], GROUPS | SLOPE, (2, 1), high_score_sd=2**0.5),
    "mixed": Scenario("Mean by precision; uneven run lengths", [16], {"weights": "precision"}, is_mixed=True),
}
EFFECTS = {
    "power_normal": Scenario("Slope on normal scores", [24], SLOPE, is_skewed=False, effect=0.75),
    "power_skewed": Scenario("Slope on skewed scores", [24], SLOPE, effect=0.85),
}


def simulate_noise(rng: np.random.Generator, scenario: Scenario, sd: np.ndarray) -> np.ndarray:
    count = len(sd)
    fraction = 0.5 + 0.45 * POSITION[1]
    maps = np.sqrt(fraction) * make_smooth_noise(rng, count, SHAPE, 2.5)
    maps += np.sqrt(1 - fraction) * make_smooth_noise(rng, count, SHAPE, 7)
    maps *= 1 + 0.5 * POSITION[2]
    if scenario.has_heavy_tails:  # each voxel's values are t distributed, on 3 degrees of freedom
        sd = sd / np.sqrt(rng.chisquare(3, count) / 3)
    maps *= sd.astype(np.float32)[:, None, None, None]
    maps[:, RADIUS > 1] = np.nan
    if scenario.has_partial_coverage:  # each brain has a different size, and lacks a different ball
        for volume in maps:
            centre = rng.uniform(-0.7, 0.7, (3, 1, 1, 1))
            volume[(RADIUS > rng.uniform(0.92, 1.1)) | (((POSITION - centre) ** 2).sum(0) < 0.4**2)] = np.nan
    return maps


def write_maps(directory: Path, name: str, maps: np.ndarray) -> None:
    """As bytes behind one header: nibabel's writer would take longer than the analysis."""
    header = nib.Nifti1Image(maps[0].astype(np.float32), AFFINE).to_bytes()[:352]
    for subject, values in enumerate(maps):
        (directory / f"sub-{subject}_{name}.nii").write_bytes(header + values.astype(np.float32).tobytes("F"))


def simulate_batch(rng: np.random.Generator, scenario: Scenario, directory: Path, names: list[str]) -> dict[str, Any]:
    """Writes the participants and their maps, and returns the design."""
    groups = np.repeat(np.arange(len(scenario.group_sizes)), scenario.group_sizes)
    count = len(groups)
    score = rng.exponential(size=count) if scenario.is_skewed else rng.normal(size=count)
    age = score + rng.normal(size=count)
    table = pd.DataFrame({"group": groups, "age": age, "score": score})
    table.to_csv(directory / "participants.tsv", sep="\t", index_label="participant_id")
    sd = np.array(scenario.group_sd)[groups] * np.where(score > np.quantile(score, 5 / 6), scenario.high_score_sd, 1)
    session = "_ses-{session}" if scenario.is_joint else ""
    design = {"maps": {name: f"sub-{{subject}}_{name}{session}.nii" for name in names}}
    if scenario.is_mixed:
        variances = 1 / rng.choice([0.25, 1, 4], count)
        write_maps(directory, "variance", variances[:, None, None, None] * (1 + 0.5 * POSITION[2]) ** 2)
        design["variances"] = dict.fromkeys(names, "sub-{subject}_variance.nii")
        sd = np.sqrt(variances + 0.3)
    signal = scenario.effect * score[:, None, None, None] * BLOB
    if "adjust" in scenario.test:
        signal = signal + age[:, None, None, None]
    for name in names:
        for suffix in ["_ses-a", "_ses-b", "_ses-c"] if scenario.is_joint else [""]:
            spread = 1 if scenario.effect else rng.lognormal(0, 0.2, count)
            write_maps(directory, name + suffix, simulate_noise(rng, scenario, sd * spread) + signal)
    if scenario.is_conjunction:
        write_maps(directory, "real", simulate_noise(rng, scenario, sd) + 3)
        design["maps"]["real"] = "sub-{subject}_real.nii"
    return design


def run_batch(rng: np.random.Generator, scenario: Scenario, directory: Path) -> pd.DataFrame:
    """A row per study, with whether each p value reached .05."""
    names = [f"s{i}" for i in range(BATCH_SIZE)]
    design = simulate_batch(rng, scenario, directory, names)
    group: dict[str, Any] = {"permutations": 119, "tfce": not scenario.effect, "variance": scenario.variance}
    stems = [get_result_path(directory, name, "", "planned" if scenario.test else "mean") for name in names]
    if scenario.test:  # a search of one voxel keeps the automatic test `mean` short
        group["tests"] = {
            "planned": {"effect": names, **scenario.test},
            "mean": {"effect": names, "threshold": {"small_volume": "voxel"}},
        }
    if scenario.is_conjunction:
        group["conjunctions"] = {name: [name, "real"] for name in names}
        stems = [directory / f"out/conjunctions/{name}_" for name in names]
    run_group(
        directory,
        {},
        designs={"d": design},
        dataset={"participants": "participants.tsv"} | ({"sessions": "separate"} if scenario.is_joint else {}),
        group=group,
        rois={"voxel": {"sphere": list(SHAPE), "radius": 1}} if scenario.test else {},
        seed=int(rng.integers(1 << 30)),
    )
    columns = PERMUTATION | RANDOM_FIELD
    smallest = pd.DataFrame(
        [read_clusters(Path(f"{stem}clusters.tsv"))[list(columns)].astype(float).min() for stem in stems]
    )
    rates = (smallest <= 0.05).loc[:, smallest.notna().any()].rename(columns=columns).astype(float)
    has_sign = not scenario.is_conjunction and not scenario.is_joint and len(scenario.group_sizes) < 3
    z = np.concatenate([read_map(Path(f"{stem}stat-z_statmap.nii.gz")).ravel() for stem in stems[:10]])
    z = z[np.isfinite(z)]
    return rates.assign(Voxel=np.mean(abs(z) > 1.96 if has_sign else z > 1.645))


def measure_rates(scenario: Scenario, study_count: int, seed: list[int]) -> pd.Series:
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as directory:
        batches = [run_batch(rng, scenario, Path(directory)) for _ in range(study_count // BATCH_SIZE)]
    return pd.concat(batches).fillna(0).mean()


def main() -> None:
    scenarios = NULLS | EFFECTS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", choices=scenarios, default=list(scenarios))
    parser.add_argument("--studies", type=int, default=1000, help=f"a multiple of {BATCH_SIZE}")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    columns = [*PERMUTATION.values(), "Voxel", *RANDOM_FIELD.values()]
    print("| Test and null | n | " + " | ".join(columns) + " |\n" + "|---" * (2 + len(columns)) + "|")
    max_rate = 0.0
    for name in arguments.scenarios:
        scenario = scenarios[name]
        seed = [arguments.seed, list(scenarios).index(name)]
        rates = measure_rates(scenario, arguments.studies, seed)
        if scenario.effect:
            classical = measure_rates(replace(scenario, variance="equal"), arguments.studies, seed)
            cells = [f"{rates[c]:.2f} of {classical[c]:.2f}" if c in columns[:3] else "" for c in columns]
        else:
            cells = [f"{rates[c]:.3f}" if c in rates else "" for c in columns]
            max_rate = max(max_rate, rates.drop(list(RANDOM_FIELD.values()), errors="ignore").max())
        sizes = " + ".join(map(str, scenario.group_sizes))
        print(f"| {scenario.description} | {sizes} | {' | '.join(cells)} |", flush=True)
    sys.exit(int(max_rate > MAX_RATE))


if __name__ == "__main__":
    main()
