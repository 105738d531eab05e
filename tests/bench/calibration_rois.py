"""False positive rates and power of the p values in rois/tests.tsv and rois/correlations.tsv, on simulated maps.

`atlas`: each label of an atlas is one null sample, and five of them are one study of the corrected p.
`power`: the default tests against `group.variance: equal`, under equal noise.
`clusters`: ROIs that are chosen from the same maps.

Exits with 1 if a rate is above 0.065, or if a default test has under 85% of the classical test's power.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from scipy import ndimage, stats

PROGRAM = os.environ.get("DELTABOLD", str(Path(__file__).resolve().parents[2] / "build/deltabold"))
MAX_RATE = 0.065
MIN_POWER_RATIO = 0.85
SAMPLE_SIZES = (12, 24, 60)
FAMILY_SIZE = 5
# Each batch draws new scores, so that a rate does not depend on one design.
BATCH_COUNT = 20
TESTS: dict[str, dict[str, Any]] = {
    "mean": {},
    "adjusted_mean": {"adjust": ["age"]},
    "paired": {"within": {"session": ["1", "2"]}},
    "two_groups": {"between": "pair"},
    "adjusted_groups": {"between": "pair", "adjust": ["score"]},
    "three_groups": {"between": "triple"},
    "covariate": {"covariate": "score"},
    "adjusted_covariate": {"covariate": "score", "adjust": ["age"]},
    "slope_difference": {"covariate": "score", "between": "pair"},
    "three_sessions": {"within": "session"},
    "three_sessions_by_group": {"within": "session", "between": "pair"},
}
CORRELATIONS: dict[str, dict[str, Any]] = {
    "correlation": {"with": "score"},
    "partial_correlation": {"with": "score", "adjust": ["age"]},
}


@dataclass(frozen=True)
class Null:
    has_unequal_noise: bool = False
    has_unequal_sizes: bool = False
    has_skewed_scores: bool = False
    has_heavy_tails: bool = False
    has_partial_coverage: bool = False
    has_uneven_runs: bool = False


NULLS = {
    "equal noise": Null(),
    "unequal noise": Null(has_unequal_noise=True),
    "unequal noise and sizes": Null(has_unequal_noise=True, has_unequal_sizes=True),
    "skewed scores, unequal noise": Null(has_unequal_noise=True, has_skewed_scores=True),
    "heavy tails, skewed scores": Null(has_heavy_tails=True, has_skewed_scores=True),
    "partial coverage, unequal sizes": Null(has_partial_coverage=True, has_unequal_sizes=True),
    "uneven run lengths": Null(has_uneven_runs=True),
}


def draw_participants(rng: np.random.Generator, count: int, null: Null) -> pd.DataFrame:
    """Under unequal noise, the first group has twice the s.d., and extreme scores have more than central ones."""
    quantiles = (np.arange(count) + 0.5) / count
    score = rng.exponential(size=count) if null.has_skewed_scores else rng.normal(size=count)
    score = stats.zscore(score)
    pair = np.digitize(quantiles, [1 / 3 if null.has_unequal_sizes else 1 / 2])
    noise_sd = np.ones(count)
    if null.has_unequal_noise:
        noise_sd = (2 - pair) * np.sqrt(0.5 + 0.5 * score**2)
    if null.has_uneven_runs:
        noise_sd = 1 / np.sqrt(rng.integers(1, 7, count))
    return pd.DataFrame(
        {
            "participant_id": [f"sub-{index + 1:02}" for index in range(count)],
            "pair": pair,
            "triple": np.digitize(quantiles, [1 / 4, 1 / 2] if null.has_unequal_sizes else [1 / 3, 2 / 3]),
            "score": score,
            "age": 0.4 * score + rng.normal(size=count),
            "noise_sd": noise_sd,
        }
    )


def write_image(path: Path, values: np.ndarray) -> None:
    volume = values.reshape(values.shape + (1,) * (3 - values.ndim))
    nib.save(nib.Nifti1Image(volume.astype(np.float32), np.eye(4)), path)


def run_study(directory: Path, participants: pd.DataFrame, config: dict[str, Any]) -> pd.DataFrame:
    """Returns the rows of both tables, with a correlation's name in the column `test`."""
    participants.to_csv(directory / "participants.tsv", sep="\t", index=False)
    config = {**config, "output": "out", "dataset": {"participants": "participants.tsv", **config.get("dataset", {})}}
    (directory / "study.yaml").write_text(json.dumps(config))
    shutil.rmtree(directory / "out", ignore_errors=True)
    process = subprocess.run(
        [PROGRAM, "group", directory / "study.yaml", "--threads", "1"], capture_output=True, text=True, check=False
    )
    if process.returncode != 0:
        raise RuntimeError(process.stderr)
    tables = [pd.read_csv(directory / f"out/rois/{name}.tsv", sep="\t") for name in ("tests", "correlations")]
    return pd.concat([tables[0], tables[1].rename(columns={"name": "test"})], ignore_index=True)


def run_atlas_study(
    directory: Path, participants: pd.DataFrame, values: np.ndarray, group: dict[str, Any]
) -> pd.DataFrame:
    """`values` is indexed by participant, session and label. The result has the label's index in `label`."""
    for path in directory.glob("*.nii"):
        path.unlink()
    for participant_id, sessions in zip(participants.participant_id, values, strict=True):
        for session, session_values in enumerate(sessions, 1):
            write_image(directory / f"{participant_id}_ses-{session}.nii", session_values)
    write_image(directory / "atlas.nii", np.arange(1, values.shape[2] + 1))
    config = {
        "dataset": {"sessions": "separate"},
        "designs": {"d": {"maps": {"a": "sub-{subject}_ses-{session}.nii"}}},
        "group": {
            "permutations": 199,
            "coverage": 0.5,
            "tests": {name: {"effect": "a", **test} for name, test in TESTS.items()},
            **group,
        },
        "rois": {"atlas": {"labels": "atlas.nii"}},
        "correlations": {name: {"effect": "a", "family": name, **entry} for name, entry in CORRELATIONS.items()},
    }
    rows = run_study(directory, participants, config)
    return rows.assign(label=rows.roi.str.removeprefix("atlas.").astype(int) - 1)


def draw_noise(rng: np.random.Generator, participants: pd.DataFrame, label_count: int, null: Null) -> np.ndarray:
    """The sum of a participant's intercept and each session's noise."""
    shape = (len(participants), 4, label_count)
    terms = rng.standard_t(3, shape) if null.has_heavy_tails else rng.normal(size=shape)
    values = (terms[:, :1] + terms[:, 1:]) * participants.noise_sd.to_numpy()[:, None, None]
    if null.has_partial_coverage:
        values = np.where(rng.random(terms[:, :1].shape) < 0.1, np.nan, values)
    return values


def list_p_values(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each available p value, whose `name` is its test and column."""
    columns = ["p", "p_rho", "p_robust", "p_perm"]
    melted = rows.melt(["test", "label"], columns, var_name="column", value_name="value").dropna()
    return melted.assign(name=melted.test + ": " + melted.column)


def compute_family_p(rows: pd.DataFrame) -> pd.Series:
    """The lowest corrected p of each family of FAMILY_SIZE labels, after checking the program's correction."""
    rows = rows.dropna(subset="p")
    np.testing.assert_allclose(rows.p_corrected, np.minimum(1, rows.p * rows.groupby("test").p.transform("size")))
    families = rows.groupby([rows.test, rows.label // FAMILY_SIZE]).p
    return families.min() * families.size()


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*headings: str) -> None:
    print()
    print_row(*headings)
    print("|" + "---|" * len(headings))


def measure_atlas_rates(directory: Path, study_count: int) -> bool:
    rng = np.random.default_rng(1)
    label_count = -(-study_count // BATCH_COUNT) * FAMILY_SIZE
    rates = []
    for null_name, null in NULLS.items():
        family_p = []
        for sample_size in SAMPLE_SIZES:
            batches = []
            for _ in range(BATCH_COUNT):
                participants = draw_participants(rng, sample_size, null)
                rows = run_atlas_study(directory, participants, draw_noise(rng, participants, label_count, null), {})
                batches.append(list_p_values(rows))
                family_p.append(compute_family_p(rows))
            p_values = pd.concat(batches)
            for name, rate in (p_values.value < 0.05).groupby(p_values.name).mean().items():
                rates.append((name, null_name, str(sample_size), rate))
        for name, rate in (pd.concat(family_p) < 0.05).groupby("test").mean().items():
            rates.append((f"{name}: p_corrected", null_name, "all", rate))
    print_header("p value", "Null", "n", "Rate")
    for row in sorted(rates, key=lambda row: row[0]):
        print_row(*row)
    return max(row[3] for row in rates) <= MAX_RATE


def make_planted_effects(participants: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each test, an effect by participant and session that has a noncentrality of about 3."""
    constant = np.ones(len(participants))
    score, pair, triple = (stats.zscore(participants[name].to_numpy()) for name in ("score", "pair", "triple"))
    # The s.d. of a participant's mean over sessions is sqrt(4 / 3), and that of a unit contrast of sessions is 1.
    between, within = np.full(3, np.sqrt(4 / 3)), np.array([1, -1, 0]) / np.sqrt(2)
    patterns = {
        "mean": (constant, between),
        "adjusted_mean": (constant, between),
        "paired": (constant, within),
        "two_groups": (pair, between),
        "adjusted_groups": (pair, between),
        "three_groups": (triple, between),
        "slope_difference": (score * pair, between),
        "three_sessions": (constant, within),
        "three_sessions_by_group": (pair, within),
    }
    return {
        name: 3 * np.outer(*patterns.get(name, (score, between))) / np.sqrt(len(participants))
        for name in TESTS | CORRELATIONS
    }


def measure_power(directory: Path, study_count: int) -> bool:
    rng = np.random.default_rng(2)
    block_size = -(-study_count // BATCH_COUNT)
    names = np.repeat(list(TESTS | CORRELATIONS), block_size)
    print_header("p value", "n", "Power", "Classical power", "Ratio")
    ratios = []
    for sample_size in SAMPLE_SIZES:
        batches: dict[str, list[pd.DataFrame]] = {"default": [], "classical": []}
        for _ in range(BATCH_COUNT):
            participants = draw_participants(rng, sample_size, Null())
            effects = make_planted_effects(participants)
            values = draw_noise(rng, participants, len(names), Null()) + np.dstack([effects[name] for name in names])
            for method, group in (("default", {}), ("classical", {"variance": "equal"})):
                rows = run_atlas_study(directory, participants, values, group)
                batches[method].append(list_p_values(rows[rows.test == names[rows.label]]))
        default, classical = (
            (p_values.value < 0.05).groupby(p_values.name).mean() for p_values in map(pd.concat, batches.values())
        )
        for name in default.index:
            ratios.append(default[name] / classical[name])
            print_row(name, sample_size, default[name], classical[name], ratios[-1])
    return min(ratios) >= MIN_POWER_RATIO


def run_cluster_study(directory: Path, rng: np.random.Generator, sample_size: int, tile_count: int) -> pd.DataFrame:
    """Tests true null hypotheses in clusters, and adds the p that the whole cluster's values give as `p_whole`.

    With a `tile_count` of 0, the maps are noise and the ROI is the cluster at their peak. Otherwise each tile has a
    mean effect in the maps `a` and `c`, and a slope in the map `s`. The map `b` has no effect, and the noise of all
    four maps is correlated.
    """
    tile_size = 12
    participants = draw_participants(rng, sample_size, NULLS["unequal noise and sizes"])
    participants["proxy"] = participants.score + 0.3 * rng.normal(size=sample_size)
    shape = (5, sample_size, tile_size * max(tile_count, 1), tile_size)
    fields = ndimage.gaussian_filter(rng.normal(size=shape), (0, 0, 1, 1), mode="wrap")
    noise = (2 * fields[0] + fields[1:]) / (np.sqrt(5) * fields.std()) * participants.noise_sd.to_numpy()[:, None, None]
    maps = dict(zip("abcs", noise, strict=True))
    rois: dict[str, dict[str, Any]] = {}
    if tile_count == 0:
        peak = np.unravel_index(np.argmax(np.abs(stats.ttest_1samp(maps["a"], 0).statistic)), shape[2:])
        rois["noise_0"] = {"cluster": "a", "near": [int(peak[0]), int(peak[1]), 0]}
    offsets = np.indices(shape[2:]) % tile_size - tile_size // 2
    signal = (tile_count > 0) * 10 / np.sqrt(sample_size) * np.exp(-(offsets**2).sum(0) / 12)
    maps["a"] += signal
    maps["c"] += signal
    maps["s"] += 1.5 * signal * participants.score.to_numpy()[:, None, None]
    sources = {"mean": {"cluster": "a"}, "conjunction": {"conjunction": "both"}, "slope": {"cluster": "slope"}}
    for tile in range(tile_count):
        centre = [tile * tile_size + tile_size // 2, tile_size // 2, 0]
        rois |= {f"{name}_{tile}": {**source, "near": centre, "radius": 2} for name, source in sources.items()}
    for name, values in maps.items():
        values[:, tile_size::tile_size] = np.nan  # Keeps the clusters of adjacent tiles apart.
        for participant_id, participant_map in zip(participants.participant_id, values, strict=True):
            write_image(directory / f"{participant_id}_{name}.nii", participant_map)
    group: dict[str, Any] = {
        "permutations": 199,
        "threshold": {"height": 0.01},
        "tests": {"two_groups": {"effect": "a", "between": "pair"}},
    }
    if tile_count > 0:
        group["tests"]["slope"] = {"effect": "s", "covariate": "score"}
        group["conjunctions"] = {"both": ["a", "c"]}
    config = {
        "designs": {"d": {"maps": {name: f"sub-{{subject}}_{name}.nii" for name in ("abcs" if tile_count else "ab")}}},
        "group": group,
        "rois": rois,
        "correlations": {"correlation": {"effect": "a", "with": "proxy"}},
    }
    rows = run_study(directory, participants, config)
    rows = rows[(rows.effect == "d.b") | ((rows.effect == "d.a") & ((rows.test != "mean") | (tile_count == 0)))]
    roi_values = pd.read_csv(directory / "out/rois/values.tsv", sep="\t").groupby(["roi", "effect"]).value

    def compute_whole_p(test: str, values: np.ndarray) -> float:
        if test == "mean":
            return stats.ttest_1samp(values, 0).pvalue
        if test == "two_groups":
            is_first = participants.pair == 0
            return stats.ttest_ind(values[is_first], values[~is_first], equal_var=False).pvalue
        # The slope's t with HC3 standard errors, so that only the choice of the cluster can bias it.
        x = stats.zscore(participants.proxy.to_numpy()) / np.sqrt(sample_size)
        residuals = (values - values.mean() - x * (x @ values)) / (1 - 1 / sample_size - x**2)
        return 2 * stats.t.sf(abs(x @ values) / np.linalg.norm(x * residuals), sample_size - 2)

    return rows.assign(
        source=rows.roi.str.split("_").str[0],
        p_whole=[
            compute_whole_p(row.test, roi_values.get_group((row.roi, row.effect)).to_numpy())
            for row in rows.itertuples()
        ],
    )


def measure_cluster_rates(directory: Path, study_count: int) -> bool:
    rng = np.random.default_rng(3)
    tile_count = 10
    labels = {"d.a": "", "d.b": " of another effect"}
    results = []
    for index in range(study_count):
        results.append(run_cluster_study(directory / "noise", rng, 20, 0))
        if index % tile_count == 0:
            results.append(run_cluster_study(directory / "signal", rng, 20, tile_count))
    print_header("p value", "Null", "n", "Rate", "Not circular", "Rate in the whole cluster")
    rates = []
    for (source, test, effect), rows in pd.concat(results).groupby(["source", "test", "effect"]):
        is_valid = (rows.circular == 0) & rows.p.notna()
        rates.append((is_valid & (rows.p < 0.05)).mean())
        cluster = "a cluster of noise" if source == "noise" else f"the cluster of a true {source}"
        print_row(
            f"{test}{labels[effect]}: p", cluster, 20, rates[-1], is_valid.mean(), (rows.p_whole.dropna() < 0.05).mean()
        )
    return max(rates) <= MAX_RATE


def main() -> None:
    measures = {"atlas": measure_atlas_rates, "power": measure_power, "clusters": measure_cluster_rates}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--parts", nargs="+", choices=list(measures), default=list(measures))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for subdirectory in ("noise", "signal"):
            (Path(name) / subdirectory).mkdir()
        results = [measures[part](Path(name), arguments.studies) for part in arguments.parts]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
