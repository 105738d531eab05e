"""Runs deltabold's exports, unedited, in the real packages, and reads back the models that they build.

The environment names the packages: SPM_DIR (SPM, compiled for Octave), FSLDIR, AFNI_DIR (the directory of
3dDeconvolve) and FITLINS (the command). nilearn and pybids are imported.
"""

import contextlib
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from bids import BIDSLayout
from bids.modeling import BIDSStatsModelsGraph
from nilearn.glm.first_level import make_first_level_design_matrix
from scipy.io import loadmat

SAVE_SPM_MODEL = """
load(model_file);
X = SPM.xX.X; names = SPM.xX.name; lengths = SPM.nscan; contrast_names = {SPM.xCon.name}; weights = {SPM.xCon.c};
save('-v7', fullfile(results, 'model.mat'), 'X', 'names', 'lengths', 'contrast_names', 'weights');
"""


@dataclass
class PeerModel:
    """One GLM of a package."""

    # The stems of its runs, in order, with their numbers of volumes.
    runs: dict[str, int]
    # A row per volume. A column for one run only is named "<stem> <regressor>".
    matrix: pd.DataFrame
    # By name, a row of weights on the matrix for each row that the package tests.
    contrasts: dict[str, np.ndarray] = field(default_factory=dict)


def run_command(*command: str | Path, directory: Path | None = None, text: str = "") -> str:
    paths = [os.environ.get("AFNI_DIR", ""), f"{os.environ.get('FSLDIR', '')}/bin", os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(paths), "AFNI_NO_VERSION_CHECK": "YES"}
    result = subprocess.run(
        command,
        input=text,
        cwd=directory,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stdout[-1500:]}\n{result.stderr[-1500:]}")
    return result.stdout


def read_table(path: Path) -> pd.DataFrame:
    """Without the apostrophe that keeps a name from being a spreadsheet formula."""
    return pd.read_csv(path, sep="\t").rename(columns=lambda name: name.lstrip("'"))


def list_run_stems(directory: Path, stem: str) -> list[str]:
    prefix = stem.split("_task-")[0]
    return sorted(path.name.removesuffix("_timing.json") for path in directory.glob(f"{prefix}_*_timing.json"))


def run_spm_batch(batch: Path, epilogue: str = "") -> None:
    script = f"addpath('{os.environ['SPM_DIR']}'); spm_get_defaults('cmdline', true); run('{batch}');{epilogue}"
    run_command("octave-cli", "--no-history", "--eval", script, directory=batch.parent)


def run_spm(directory: Path, stem: str, suffixes: list[str]) -> list[PeerModel]:
    run_spm_batch(directory / f"{stem.replace('-', '_')}_batch.m", SAVE_SPM_MODEL)
    saved = loadmat(directory / f"{stem}_spm/model.mat")
    stems = list_run_stems(directory, stem)
    names = []
    for cell in saved["names"][0]:
        session, name, basis = re.findall(r"Sn\((\d+)\) (.*?)(?:\*bf\((\d+)\))?$", cell[0])[0]
        name = re.sub(r"^(?:a|b)x(.*)\^1$", r"\1", name) + (suffixes[int(basis) - 1] if basis else "")
        names.append(f"{stems[int(session) - 1]} {name}")
    contrasts = {
        name[0]: weights.T for name, weights in zip(saved["contrast_names"][0], saved["weights"][0], strict=True)
    }
    runs = dict(zip(stems, saved["lengths"][0].astype(int), strict=True))
    return [PeerModel(runs, pd.DataFrame(saved["X"], columns=names), contrasts)]


def read_vest(path: Path) -> np.ndarray:
    return np.loadtxt(path.read_text().split("/Matrix\n")[1].splitlines(), ndmin=2)


def run_feat_model(directory: Path, stem: str) -> list[PeerModel]:
    models = []
    for run in list_run_stems(directory, stem):
        # feat_model writes beside the .fsf, where it would replace the exported matrices.
        work = directory / f"{run}_feat_model"
        work.mkdir()
        text = Path(shutil.copy(directory / f"{run}_design.fsf", work / "design.fsf")).read_text()
        run_command("feat_model", "design", *re.findall(r'confoundev_files\(1\) "(.*)"', text), directory=work)
        matrix = read_vest(work / "design.mat")
        names = re.findall(r'evtitle\d+\) "(.*)"', text)
        names += [f"confound {index}" for index in range(matrix.shape[1] - len(names))]
        rows = zip(re.findall(r'conname_real\.\d+\) "(.*)"', text), read_vest(work / "design.con"), strict=True)
        contrasts = {name: row[None] for name, row in rows if row.any()}
        models.append(PeerModel({run: len(matrix)}, pd.DataFrame(matrix, columns=names), contrasts))
    return models


def run_afni(directory: Path, stem: str, names_by_label: dict[str, str]) -> list[PeerModel]:
    run_command(directory / f"{stem}_3dDeconvolve.sh")
    text = (directory / f"{stem}_X.xmat.1D").read_text()
    header = dict(re.findall(r'^#\s+(\w+) = "(.*)"', text, re.MULTILINE))
    matrix = np.loadtxt(text.splitlines())
    labels = [label.removesuffix("#0") for label in header["ColumnLabels"].split(" ; ")]
    contrasts = {}
    for index, label in enumerate(header["GltLabels"].split(" ; ")):
        numbers: list[float] = []
        for part in header[f"GltMatrix_{index:06}"].split(","):
            count, _, value = part.rpartition("@")
            numbers += [float(value)] * int(count or 1)
        contrasts[names_by_label[label]] = np.reshape(numbers[2:], (int(numbers[0]), -1))
    lengths = np.diff([*map(int, header["RunStart"].split(",")), len(matrix)])
    columns = [names_by_label.get(label, label) for label in labels]
    runs = dict(zip(list_run_stems(directory, stem), lengths, strict=True))
    return [PeerModel(runs, pd.DataFrame(matrix, columns=columns), contrasts)]


def run_nilearn(directory: Path, stem: str, hrf: str, tr: float) -> list[PeerModel]:
    """Runs the exported script, and returns the matrices that nilearn builds from events and confounds."""
    with mock.patch("sys.argv", ["script"]):
        runpy.run_path(str(directory / f"{stem}_nilearn.py"))
    models = []
    for run in list_run_stems(directory, stem):
        confounds = read_table(directory / f"{run}_desc-confounds_timeseries.tsv")
        events = read_table(directory / f"{run}_desc-modulated_events.tsv")
        with contextlib.redirect_stdout(None):
            matrix = make_first_level_design_matrix(
                tr * np.arange(len(confounds)),
                events,
                hrf_model="glover" if hrf == "glover" else "spm",
                drift_model=None,
                add_regs=confounds,
            )
        models.append(PeerModel({run: len(matrix)}, matrix.rename(columns=lambda name: name.lstrip("'"))))
    return models


def copy_derivatives(directory: Path, study: Path) -> Path:
    """A copy of the preprocessed data that holds the exported tables in place of the confounds."""
    root = study / "derivatives"
    if root.exists():
        return root
    shutil.copytree(study / "preprocessed", root, ignore=shutil.ignore_patterns("*_timeseries.tsv"))
    description = {"Name": "fMRIPrep", "BIDSVersion": "1.9.0", "DatasetType": "derivative"}
    (root / "dataset_description.json").write_text(json.dumps(description | {"GeneratedBy": [{"Name": "fMRIPrep"}]}))
    for image in list(root.glob("**/*_space-*")):
        tables = list(directory.glob(f"{image.name.split('_space-')[0]}_*_timeseries.tsv"))
        for table in tables:
            shutil.copy(table, image.parent)
    return root


def run_pybids(directory: Path, stem: str, study: Path) -> list[PeerModel]:
    layout = BIDSLayout(study / "bids", derivatives=copy_derivatives(directory, study), validate=False)
    graph = BIDSStatsModelsGraph(layout, json.loads((directory / f"{stem}_smdl.json").read_text()))
    graph.load_collections()
    models = []
    for output in graph.root_node.run(group_by=graph.root_node.group_by):
        entities = output.entities
        session = f"_ses-{entities['session']}" if "session" in entities else ""
        run = f"sub-{entities['subject']}{session}_task-t_run-{entities['run']}"
        # FitLins reads `data`, and drops the empty row that pybids adds at some TRs.
        matrix = output.data.dropna(subset=output.data.columns.drop("intercept"), how="all")
        names = list(matrix.columns)
        contrasts = {}
        for contrast in output.contrasts:
            weights = np.atleast_2d(contrast.weights)
            contrasts[contrast.name] = np.zeros((len(weights), len(names)))
            contrasts[contrast.name][:, [names.index(name) for name in contrast.conditions]] = weights
        matrix = matrix.set_axis([name.lstrip("'").removesuffix("_convolved") for name in names], axis=1)
        models.append(PeerModel({run: len(matrix)}, matrix, contrasts))
    return models


def run_fitlins(directory: Path, stem: str, study: Path) -> Path:
    """Returns the directory of its results."""
    results = directory / f"{stem}_fitlins"
    arguments = ["--model", directory / f"{stem}_smdl.json", "--derivatives", copy_derivatives(directory, study)]
    arguments += ["--space", "MNI152NLin2009cAsym", "--n-cpus", "1", "--work-dir", directory / f"{stem}_work"]
    run_command(*shlex.split(os.environ["FITLINS"]), study / "bids", results, "participant", *map(str, arguments))
    return results
