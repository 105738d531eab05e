"""What the group benchmarks share: simulated contrast maps, and runs of the program on maps."""

import json
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from costs import PROGRAM, Cost, measure_command

AFFINE = np.diag([2.0, 2.0, 2.0, 1.0])
Shape = tuple[int, int, int]


def run_group(directory: Path, maps: dict[str, str], threads: int = 1, **sections: Any) -> Cost:
    """Analyses `maps`, patterns by name, as the design `d`."""
    config = directory / "study.yaml"
    config.write_text(json.dumps({"output": "out", "designs": {"d": {"maps": maps}}, **sections}))
    return measure_command([PROGRAM, "group", config, "--quiet", "--force", "--threads", str(threads)])


def get_result_path(directory: Path, contrast: str, ending: str, test: str = "mean") -> Path:
    return directory / f"out/designs/d/group/contrast-{contrast}_test-{test}_{ending}"


def read_clusters(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, sep="\t", na_values="n/a")


def read_map(file: Path) -> np.ndarray:
    return np.squeeze(nib.Nifti1Image.load(file).get_fdata())


def write_map(file: Path, values: np.ndarray, affine: np.ndarray = AFFINE) -> None:
    nib.Nifti1Image(values.astype(np.float32), affine).to_filename(file)


def make_coordinates(shape: Shape) -> np.ndarray:
    """Each voxel's position, from -1 to 1 along each axis."""
    return np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij"))


def make_smooth_noise(rng: np.random.Generator, count: int, shape: Shape, fwhm: float) -> np.ndarray:
    """Gaussian fields of variance 1. `fwhm` is in voxels."""
    fields = rng.standard_normal((count, *shape), dtype=np.float32)
    for n in shape:
        kernel = 2 ** (-4 * (np.subtract.outer(np.arange(n), np.arange(n)) / fwhm) ** 2)
        kernel[kernel < 1e-6] = 0
        kernel /= np.linalg.norm(kernel, axis=0)
        fields = np.tensordot(fields, kernel.astype(np.float32), axes=(1, 0))
    return fields
