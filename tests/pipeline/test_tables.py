"""The pipeline on tables. An engine is slow to start, so each run shows several things."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml
from pipeline.engine import assert_same_bytes, results_in, run_without_engine

from betamend.version import __version__
from support import EXECUTABLES, TEST_DATA, read_betas, read_tsv, save_changed

BETAS = TEST_DATA / "betas.tsv.gz"
TEST_PROFILE = {
    "manifest": TEST_DATA / "manifest.tsv.gz",
    "samples": TEST_DATA / "samples.csv",
    "known": TEST_DATA / "known.tsv",
}
AFTER_ALL_METHODS = dict.fromkeys(
    [
        "STUDY_SUMMARY",
        "QC_REPORT",
        *(f"EVALUATE_{kind}" for kind in ("BIAS", "REPLICATES", "STANDARDS", "SIGNAL")),
    ],
    1,
)
COMMAND_AS_NAME = "$(touch ran)`touch ran`'; touch ran; '"


def test_test_profile_equals_run_and_resumes(nextflow, tmp_path):
    expected = run_without_engine(tmp_path / "expected", BETAS, **TEST_PROFILE)
    assert "WARN" not in nextflow("-profile", "test")
    assert_same_bytes(nextflow.outdir, expected)
    versions = yaml.safe_load((nextflow.outdir / "pipeline_info/software_versions.yml").read_text())
    assert {entry["betamend"] for entry in versions.values()} == {__version__}
    assert {name.rpartition(":")[2] for name in versions} == {"Workflow", *nextflow.ran()}

    nextflow("-profile", "test", "-resume", methods="BMIQ, rcp,pbc")
    assert nextflow.ran() == {"PBC_NORMALIZE": 2, "MATRIX_MERGE": 1, "MATRIX_EXPORT": 1, **AFTER_ALL_METHODS}
    assert (nextflow.outdir / "tables/pbc.tsv.gz").exists()

    # Back to the first run: nothing is computed, PBC's results go, and the user's own files stay.
    own_files = [nextflow.outdir / name for name in ("matrices/mine.h5ad", "evaluation/bias/mine.txt")]
    for own in own_files:
        own.write_text("mine")
    nextflow("-profile", "test", "-resume", publish_dir_mode="link")
    assert nextflow.ran() == {}
    assert (nextflow.outdir / "matrices/raw.h5ad").stat().st_nlink == 2
    for own in own_files:
        assert own.read_text() == "mine"
        own.unlink()
    assert_same_bytes(nextflow.outdir, expected)

    # These results survive a run that fails, however late, that would write empty files, or of another study.
    (tmp_path / "bad.config").write_text("process { withName: MATRIX_EXPORT { ext.args = '--bad' } }")
    assert "error: " in nextflow("-profile", "test", "-resume", "-c", "bad.config", exits=1)
    assert not nextflow.trace()["name"].duplicated().any()  # only a killed task is tried again
    assert "stub run would replace" in nextflow("-profile", "test", "-stub-run", exits=1)
    reused = {"input": "results/matrices/raw.h5ad", "outdir": "results"}
    assert "is an input" in nextflow("-profile", "test", exits=1, **reused)
    other_study = tmp_path / "expected/matrices/raw.h5ad"
    assert "may be another study's" in nextflow("-profile", "test", "-resume", input=other_study, exits=1)
    assert_same_bytes(nextflow.outdir, expected)


def test_test_profile_in_docker(nextflow, tmp_path):
    image = f"betamend:{__version__}"
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "inspect", image], capture_output=True).returncode
    ):
        pytest.skip(f"Docker has no image {image}; run the tests through .ci/with-docker")
    without_tools = [folder for folder in os.get_exec_path() if folder != str(EXECUTABLES)]

    nextflow("-profile", "test,docker", env={"PATH": os.pathsep.join(without_tools)})

    expected = run_without_engine(tmp_path / "expected", BETAS, **TEST_PROFILE)
    assert results_in(nextflow.outdir).keys() == results_in(expected).keys()
    for matrix in (expected / "matrices").iterdir():  # the image has other releases of Python and NumPy
        found = read_betas(nextflow.outdir / "matrices" / matrix.name)
        pd.testing.assert_frame_equal(found, read_betas(matrix), rtol=0, atol=1e-6)

    # Any user can run it, with no home and no network, and nothing is said on the way.
    script = "cd /tmp; betamend simulate -q --outdir s --write matrix; qc-report -q s/raw.h5ad -o r.html"
    stranger = ["docker", "run", "--rm", "--network=none", "--user=4321:4321", image, "bash", "-ec", script]
    done = subprocess.run(stranger, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def awkward_study(tmp_path):
    """Eight samples, the last of which fails, with shell commands as names, in an oddly named folder."""
    folder = tmp_path / "Ann's study (v2) & more"
    folder.mkdir()
    betas = read_tsv(BETAS).iloc[:, :8]
    betas.iloc[1000:, -1] = np.nan
    sheet = pd.read_csv(TEST_PROFILE["samples"], index_col=0).loc[betas.columns]
    renamed = {"S001": COMMAND_AS_NAME}
    betas.rename(columns=renamed).to_csv(folder / "my betas.tsv", sep="\t")
    sheet.rename(index=renamed, columns={"replicate_group": COMMAND_AS_NAME}).to_csv(folder / "my sheet.csv")
    return folder


def test_batch_size_changes_nothing_and_names_stay_text(nextflow, awkward_study, tmp_path):
    nextflow.folder, table = awkward_study, awkward_study / "my betas.tsv"
    params = {
        "manifest": TEST_PROFILE["manifest"],
        "samples": awkward_study / "my sheet.csv",
        "methods": "rcp,swan",
        "group_by": COMMAND_AS_NAME,
        "max_distance": 50,
        "quantiles": 99,
        "on_failure": "keep",
        "m_values": "true",
        "any_context": "false",
        "no_tables": "false",
    }
    expected = run_without_engine(tmp_path / "expected", table, exits=1, **params)
    assert "evaluation/replicates/summary.tsv" in results_in(expected)

    for batch_size, batches in ((1, 8), (7, 2), (8, 1)):  # at 1 and 7, the failing sample is alone
        messages = nextflow("-resume", input=table, batch_size=batch_size, exits=1, **params)

        assert "SWAN corrected no sample (not run: " in messages
        assert "sample 'S004_rep' failed" in messages
        assert (nextflow.ran()["RCP_NORMALIZE"], nextflow.ran()["MATRIX_MERGE"]) == (batches, batches > 1)
        assert_same_bytes(nextflow.outdir, expected)
    assert not list(tmp_path.rglob("ran"))
    scripts = [
        script.read_text()
        for script in awkward_study.glob("work/*/*/.command.*")
        if script.suffix in (".sh", ".run")
    ]
    assert scripts
    assert not [script for script in scripts if "S002" in script]


def test_a_method_that_corrects_no_sample_gets_no_table_and_fails_the_run(nextflow, small_study, tmp_path):
    imported = tmp_path / "imported.h5ad"
    betas = read_betas(small_study)
    gaps = np.random.default_rng(1).random(betas.shape) < 0.4  # so that too few pairs are left for RCP
    save_changed(small_study, imported, lambda matrix: matrix.X.__setitem__(gaps.T, np.nan))
    params = {"methods": "rcp,pbc", "min_pairs": 300}
    expected = run_without_engine(tmp_path / "expected", imported, exits=1, **params)

    assert "RCP corrected no sample (failed: " in nextflow(input=imported, exits=1, **params)

    assert_same_bytes(nextflow.outdir, expected)
    assert [table.name for table in (nextflow.outdir / "tables").iterdir()] == ["pbc.tsv.gz"]
