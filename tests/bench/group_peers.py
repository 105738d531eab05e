"""Permutation p values against nilearn's, and TFCE scores against MRtrix3's, on real contrast maps."""

import argparse
import os
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from costs import ROOT, Cost, measure_command
from group_maps import get_result_path, read_clusters, read_map, run_group, write_map
from nilearn.glm.second_level import non_parametric_inference

DATA = Path(os.environ.get("DELTABOLD_DATA", ROOT.parent / "shared/data")) / "bold"
STUDIES = {"wager2008": "sub-{subject}_con.nii.gz", "ott2022": "sub-{subject}_con_conflict.nii.gz"}
OURS = 20000
MEASURES = {"cluster_p_perm": "logp_max_size", "cluster_mass_p_perm": "logp_max_mass", "peak_p_perm": "logp_max_t"}


def run_nilearn_permutations(files: list[Path], mask: Path, count: int) -> dict[str, nib.Nifti1Image]:
    """nilearn's threshold is two-sided, so 0.002 is a height of 0.001 for each sign."""
    design = pd.DataFrame({"mean": np.ones(len(files))})
    return non_parametric_inference(
        files, design_matrix=design, mask=mask, n_perm=count, two_sided_test=True, threshold=0.002, random_state=1
    )


def run_mrtrix_tfce(files: list[Path], mask: Path, directory: Path, shuffles: int = 0) -> Cost:
    """`files` are in `folder`. Its defaults are 6 neighbours and positive effects."""
    (directory / "files.txt").write_text("".join(f"{file.name}\n" for file in files))
    (directory / "design.txt").write_text("1\n" * len(files))
    (directory / "contrast.txt").write_text("1\n")
    inputs = [directory / name for name in ("files.txt", "design.txt", "contrast.txt")]
    options = ["-errors", "ise", "-nshuffles", str(shuffles)] if shuffles else ["-notest"]
    return measure_command(
        ["mrclusterstats", *inputs, mask, directory / "mrtrix_", "-nthreads", "0", "-quiet", "-force", *options]
    )


def compare_p(directory: Path, files: list[Path], mask: Path, count: int) -> None:
    table = read_clusters(get_result_path(directory, "a", "clusters.tsv")).dropna(subset="cluster_k")
    inverse = np.linalg.inv(nib.Nifti1Image.load(mask).affine)
    peaks = tuple(nib.affines.apply_affine(inverse, table[["x_mm", "y_mm", "z_mm"]]).round().astype(int).T)
    peer = run_nilearn_permutations(files, mask, count)
    same = np.abs(peer["size"].get_fdata()[peaks]) == table.cluster_k
    print(f"  {same.sum()} of {len(table)} clusters have nilearn's size")
    for column, name in MEASURES.items():
        ours, theirs = table[column].to_numpy(), 10 ** -np.abs(peer[name].get_fdata()[peaks])
        pooled = np.clip((ours * OURS + theirs * count) / (OURS + count), 1 / count, 1 - 1 / count)
        error = np.abs(ours - theirs) / np.sqrt(pooled * (1 - pooled) * (1 / OURS + 1 / count))
        print(f"  {column}: differs by at most {np.abs(ours - theirs).max():.4f}, or {error.max():.1f} standard errors")


def compare_tfce(directory: Path, files: list[Path], mask: Path) -> None:
    run_mrtrix_tfce(files, mask, directory)
    measure_command(["mrconvert", "-quiet", directory / "mrtrix_tfce.mif", directory / "theirs.nii", "-strides", mask])
    inside = read_map(mask) > 0
    ours = read_map(get_result_path(directory, "a", "stat-tfce_statmap.nii.gz"))[inside].clip(0)
    theirs = read_map(directory / "theirs.nii")[inside]
    relative = np.abs(ours - theirs)[theirs > 0] / theirs[theirs > 0]
    print(
        f"  TFCE: r = {np.corrcoef(ours, theirs)[0, 1]:.8f}, largest score {ours.max():.1f} against {theirs.max():.1f}, "
        f"{np.mean(relative < 1e-3):.2%} of {relative.size} scores within 0.1%"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--permutations", type=int, default=2000, help="for nilearn")
    count = parser.parse_args().permutations
    for study, pattern in STUDIES.items():
        maps = {"a": str(DATA / study / pattern)}
        settings = {"connectivity": 6, "coverage": 1}
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            run_group(directory, maps, group=settings | {"permutations": OURS})
            t = nib.Nifti1Image.load(get_result_path(directory, "a", "stat-t_statmap.nii.gz"))
            write_map(directory / "mask.nii", np.isfinite(t.get_fdata()), t.affine)
            files = []  # the peers want three dimensions and no NaN
            for source in sorted((DATA / study).glob(pattern.format(subject="*"))):
                files.append(directory / source.name)
                write_map(files[-1], np.nan_to_num(read_map(source)), t.affine)
            print(f"{study}: {len(files)} participants, {np.isfinite(t.get_fdata()).sum()} voxels")
            compare_p(directory, files, directory / "mask.nii", count)
            run_group(directory, maps, group=settings | {"permutations": 0, "tfce": True})
            compare_tfce(directory, files, directory / "mask.nii")


if __name__ == "__main__":
    main()
