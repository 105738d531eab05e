"""Times the first level on the paper-size subject, against the cost of just reading its images.

STUDY is a simulated subject in fMRIPrep's layout: four runs of Li and Daw's task on the 2 mm grid.
Ratios of wall time need a quiet machine; ratios of CPU time hold on a busy one too.
"""

import argparse
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from costs import PROGRAM, Cost, measure_command

MODULATORS = {
    "policy": {"delta_w": "reward - 0.48 * foregone"},
    "errors": {"delta_c": "reward - value_chosen", "delta_u": "foregone - value_unchosen"},
    "components": {"R_c": "reward", "R_u": "foregone", "Q_c": "value_chosen", "Q_u": "value_unchosen"},
}

# Image work is done in a child, because a process inherits its parent's peak memory.
MAKE_INT16 = """
import gzip, sys, nibabel as nib, numpy as np
image = nib.load(sys.argv[1], keep_file_open=True); header = image.header.copy()
header.set_data_dtype(np.int16); header["vox_offset"] = 352
with gzip.open(sys.argv[2], "wb", 1) as file:
    file.write(header.binaryblock + bytes(4))
    file.writelines(np.int16(image.dataobj[..., scan].round()).tobytes("F") for scan in range(image.shape[3]))
"""
MAKE_ROI = """
import sys, nibabel as nib, numpy as np
affine = np.eye(4); affine[:3, 3] = (4, 2, -14)
nib.Nifti1Image(np.uint8(((np.indices((17,) * 3) - 8) ** 2).sum(0) <= 64), affine).to_filename(sys.argv[1])
"""
MAKE_LONG = """
import gzip, os, sys, nibabel as nib, numpy as np
folder, scans, shape, rng = os.path.dirname(sys.argv[1]), int(sys.argv[2]), (64, 76, 64), np.random.default_rng(0)
x, y, z = 3 * (np.indices(shape) - np.reshape(shape, (3, 1, 1, 1)) / 2)
brain = (x / 70) ** 2 + (y / 88) ** 2 + (z / 72) ** 2 <= 1
image = nib.Nifti1Image(np.uint8(brain), np.diag([3.0, 3, 3, 1])); image.to_filename(folder + "/mask.nii")
header = image.header; header.set_data_shape((*shape, scans)); header.set_data_dtype(np.int16); header["vox_offset"] = 352
pool = [gzip.compress(np.int16(rng.normal(40 + 960 * brain, 15)).tobytes("F"), 1) for _ in range(300)]
with open(sys.argv[1], "wb") as file:
    file.write(gzip.compress(header.binaryblock + bytes(4)))
    file.writelines(pool[i] for i in rng.integers(300, size=scans))
onsets = np.arange(4, scans - 20, 9.0); onsets += rng.uniform(0, 2, len(onsets))
np.savetxt(folder + "/sub-01.tsv", np.c_[onsets, 0 * onsets, onsets + 1, onsets + 4, rng.random((len(onsets), 4))], delimiter="\\t",
           comments="", header="\\t".join("onset duration choice_onset outcome_onset reward foregone value_chosen value_unchosen".split()))
"""


def run_python(script: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)


def make_design(modulators: dict[str, str]) -> dict:
    outcome = {"onset": "outcome_onset", "modulators": modulators}
    return {"events": {"cue": {"duration": 0}, "choice": {"onset": "choice_onset"}, "outcome": outcome}}


def ensure_file(path: Path, make: Callable[[Path], object]) -> Path:
    """Makes a file, unless an earlier run has left it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial_file = path.with_name("partial_" + path.name)
        make(partial_file)
        partial_file.rename(path)
        os.sync()
    return path


Row = tuple[str, Cost, Cost]


class Bench:
    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self.args, self.work = args, work
        self.study = args.study.resolve()
        self.images = sorted(self.study.glob("derivatives/fmriprep/sub-01/func/*_bold.nii.gz"))
        self.dataset = {"bids": str(self.study), "preprocessed": str(self.study / "derivatives/fmriprep")}
        self.designs = {name: make_design(modulators) for name, modulators in MODULATORS.items()}
        self.one_design = {"components": self.designs["components"]}
        self.inputs = (args.inputs or work).resolve()
        self.floor = self.measure_read_floor(self.images)
        self.usual = self.time_first_level()

    def measure_best(self, command: Sequence[str | Path]) -> Cost:
        return min((measure_command(command) for _ in range(self.args.repeats)), key=lambda cost: cost.wall)

    def measure_read_floor(self, images: Sequence[Path]) -> Cost:
        """Unpacks the files, or just reads plain ones, two at a time, once they are in the page cache."""
        measure_command(["cat", *images])
        tool = ["igzip", "-t"] if images[0].suffix == ".gz" else ["cat"]
        (self.work / "images.txt").write_text("\n".join(map(str, images)))
        return self.measure_best(["xargs", "-a", self.work / "images.txt", "-d", "\n", "-P2", "-n1", *tool])

    def time_first_level(self, first_level: dict | None = None, **keys: object) -> Cost:
        if "dataset" not in keys:
            measure_command(["cat", *self.images])
        config = {
            "dataset": self.dataset,
            "output": "out",
            "designs": self.designs,
            "first_level": {"smoothing": 6} | (first_level or {}),
        } | keys
        (self.work / "study.yaml").write_text(json.dumps(config))
        shutil.rmtree(self.work / "out", ignore_errors=True)
        return self.measure_best(
            [PROGRAM, "first-level", self.work / "study.yaml", "--threads", "2", "--force", "--quiet"]
        )

    def measure_converted(self, name: str, suffix: str, convert: Callable[[Path, Path], object]) -> Row:
        copies = [
            ensure_file(self.inputs / f"sub-01_run-{run}{suffix}", partial(convert, image))
            for run, image in enumerate(self.images, 1)
        ]
        dataset = self.dataset | {"bold": f"{self.inputs}/sub-{{subject}}_run-{{run}}{suffix}", "start_time": 1}
        floor = self.measure_read_floor(copies)
        return name, self.time_first_level(dataset=dataset), floor

    def measure_default(self) -> Iterator[Row]:
        yield "floor: igzip -t", self.floor, self.floor
        yield "three designs", self.usual, self.floor

    def measure_spm(self) -> Iterator[Row]:
        # The simulated images match any sampling time, so this one only spares a warning.
        yield "preset: spm", self.time_first_level({"preset": "spm", "microtime": {"onset": 9}}), self.floor

    def measure_further(self) -> Iterator[Row]:
        more = self.time_first_level(
            designs=self.designs | {f"again{i}": self.designs["components"] for i in range(10)}
        )
        each = Cost(
            (more.wall - self.usual.wall) / 10,
            (more.cpu - self.usual.cpu) / 10,
            (more.peak_mb - self.usual.peak_mb) / 10,
        )
        yield "a further design, over three", each, self.usual

    def measure_cache(self) -> Iterator[Row]:
        self.time_first_level(cache="cache")
        os.sync()
        self.cached = self.time_first_level(cache="cache", designs=self.one_design)
        yield "a changed design, cached", self.cached, self.floor

    def measure_single(self) -> Iterator[Row]:
        exclude = {f"sub-01_run-{run + 1}": "timing one run" for run in range(1, len(self.images))}
        floor = self.measure_read_floor(self.images[:1])
        yield "one run", self.time_first_level(dataset=self.dataset | {"exclude": exclude}), floor

    def measure_roi(self) -> Iterator[Row]:
        run_python(MAKE_ROI, self.work / "roi.nii")
        yield "an 8 mm sphere", self.time_first_level({"mask": "roi.nii"}), self.floor

    def measure_plain(self) -> Iterator[Row]:
        yield self.measure_converted(
            "plain .nii, over cat", ".nii", lambda a, b: measure_command(["igzip", "-dkf", a, "-o", b])
        )

    def measure_int16(self) -> Iterator[Row]:
        yield self.measure_converted("int16 .nii.gz", ".nii.gz", lambda a, b: run_python(MAKE_INT16, a, b))

    def measure_options(self) -> Iterator[Row]:
        trials = {"components": self.designs["components"] | {"single_trials": ["outcome"]}}
        yield (
            "spm_fast",
            self.time_first_level({"preset": "spm", "microtime": {"onset": 9}, "noise": "spm_fast"}),
            self.floor,
        )
        yield "FIR, one design", self.time_first_level({"hrf": "fir"}, designs=self.one_design), self.floor
        yield "single trials, one design", self.time_first_level(designs=trials), self.floor
        confounds = ["\t".join(f"noise{i}" for i in range(100))]
        for run in range(1, len(self.images) + 1):
            rows = ["\t".join(str(random.random()) for _ in range(100)) for _ in range(260)]
            (self.work / f"confounds-{run}.tsv").write_text("\n".join(confounds + rows))
        measure_command(["cat", *self.images])
        dataset = self.dataset | {"confounds": "confounds-{run}.tsv"}
        yield (
            "100 confounds, one design",
            self.time_first_level({"confounds": ["noise*"]}, dataset=dataset, designs=self.one_design),
            self.floor,
        )

    def measure_afni(self) -> Iterator[Row]:
        """AFNI runs the script that we export for it, in the same mask and on two cores."""
        ours = self.time_first_level(designs=self.one_design, export=["afni"])
        script = next(self.work.glob("out/designs/components/export/afni/sub-01/*_3dDeconvolve.sh"))
        mask = shlex.quote(str(next(self.images[0].parent.glob("*_mask.nii.gz"))))
        script.write_text(script.read_text().replace("-polort", f"-jobs 2 -mask {mask} -polort"))
        yield "one design", ours, self.floor
        yield "AFNI, one design, over ours", measure_command(["bash", script]), ours

    def time_long_run(self, scans: int) -> Row:
        directory = self.inputs / f"scans-{scans}"
        floor = self.measure_read_floor(
            [ensure_file(directory / "sub-01.nii.gz", lambda path: run_python(MAKE_LONG, path, str(scans)))]
        )
        dataset = {
            "events": f"{directory}/sub-{{subject}}.tsv",
            "bold": f"{directory}/sub-{{subject}}.nii.gz",
            "tr": 1,
            "start_time": 0.5,
        }
        cost = self.time_first_level({"mask": str(directory / "mask.nii")}, dataset=dataset, designs=self.one_design)
        return f"{scans} scans at 64x76x64", cost, floor

    def measure_long(self) -> Iterator[Row]:
        yield from map(self.time_long_run, (680, 6800))


CASES = ("default", "spm", "further", "cache", "single", "roi", "plain", "int16", "long", "options", "afni")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES[:-2])
    parser.add_argument(
        "--inputs", type=Path, help="a folder that keeps the converted and generated images for the next run"
    )
    parser.add_argument("--repeats", type=int, default=1, help="the fastest counts")
    parser.add_argument("--peer", type=Path, help="a script for nilearn, called as PEER STUDY OUT --designs N")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        bench = Bench(args, Path(work))
        print(f"{'':32}{'wall s':>8}{'ratio':>8}{'CPU s':>8}{'ratio':>8}{'peak MB':>9}")

        def print_cost(name: str, cost: Cost, base: Cost) -> None:
            print(
                f"{name:32}{cost.wall:8.2f}{cost.wall / base.wall:8.3f}{cost.cpu:8.2f}{cost.cpu / base.cpu:8.3f}{cost.peak_mb:9.0f}",
                flush=True,
            )

        for case in args.cases:
            for row in getattr(bench, f"measure_{case}")():
                print_cost(*row)
        if args.peer:
            peer = [sys.executable, args.peer, args.study, Path(work) / "peer", "--designs"]
            print_cost("nilearn, three designs, over ours", measure_command([*peer, "3"]), bench.usual)
            if "cache" in args.cases:
                print_cost("nilearn, one design, over cached", measure_command([*peer, "1"]), bench.cached)


if __name__ == "__main__":
    main()
