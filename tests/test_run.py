"""`betamend run` and `study-summary`, from input files to the results folder."""

import os
import shutil

import anndata
import numpy as np
import pandas as pd
import pytest

from support import TEST_DATA, read_betas, read_tsv, run_tool

TABLE = [TEST_DATA / "betas.tsv.gz", "--manifest", TEST_DATA / "manifest.tsv.gz"]
SHEET = ["--samples", TEST_DATA / "samples.csv"]
QUICK = ["--methods", "rcp", "--no-tables"]


def run(*arguments, outdir, exits=0):
    return run_tool("betamend", "run", *arguments, "--outdir", outdir, exits=exits)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    run(*TABLE, *SHEET, "--known", TEST_DATA / "known.tsv", "--threads", 1, outdir=folder)
    return folder


def test_it_writes_what_the_single_tools_write(results, small_study, tmp_path):
    run_tool("bmiq-normalize", small_study, "-o", tmp_path / "bmiq.h5ad")
    matrices = [results / f"matrices/{method}.h5ad" for method in ("raw", "rcp", "bmiq")]
    evaluations = [results / "evaluation" / kind for kind in ("bias", "replicates", "signal", "standards")]
    run_tool("study-summary", *matrices, "--evaluation", *evaluations, *SHEET, "-o", tmp_path)

    assert matrices[0].read_bytes() == small_study.read_bytes()
    assert matrices[2].read_bytes() == (tmp_path / "bmiq.h5ad").read_bytes()
    for name in ("samples.tsv", "evaluation/summary.tsv"):
        assert (results / name).read_text() == (tmp_path / name).read_text()
    table = read_tsv(results / "tables/rcp.tsv.gz").astype(np.float32)
    pd.testing.assert_frame_equal(table, read_betas(matrices[1]), check_exact=True, check_names=False)
    assert (results / "report.html").read_text().startswith("<!DOCTYPE html>")


def test_the_summary_shows_that_both_methods_help(results):
    summary = pd.read_csv(results / "evaluation/summary.tsv", sep="\t")
    gap = summary.query("metric == 'quantile_gap'").set_index("method")["value"]

    assert list(summary.columns) == ["method", "design", "metric", "value"]
    assert max(gap["rcp"], gap["bmiq"]) < gap["raw"]
    assert "mean_abs_diff" in set(summary["metric"])


def test_equal_runs_give_equal_bytes_whatever_the_threads_and_the_order_of_methods(results, tmp_path):
    run(
        *TABLE,
        *SHEET,
        "--known",
        TEST_DATA / "known.tsv",
        "--methods",
        "BMIQ, rcp",
        "--threads",
        3,
        outdir=tmp_path,
    )
    assert contents(tmp_path) == contents(results)


def test_a_second_run_leaves_nothing_of_the_first_and_keeps_the_users_files(results, tmp_path):
    reused = shutil.copytree(results, tmp_path / "reused")
    (reused / "tables/mine.txt").write_text("keep")
    for folder in (reused, tmp_path / "fresh"):
        run(*TABLE, "--methods", "bmiq", "--no-tables", outdir=folder)

    assert contents(reused) == contents(tmp_path / "fresh") | {"tables/mine.txt": b"keep"}


def test_a_second_run_that_fails_leaves_the_first_whole(results, tmp_path):
    reused = shutil.copytree(results, tmp_path / "reused")
    (tmp_path / "bad.tsv").write_text("probe\tA\ncg1\t7\n")
    run(tmp_path / "bad.tsv", *TABLE[1:], outdir=reused, exits=1)

    assert contents(reused) == contents(results)


def test_a_sheet_in_the_results_place_is_not_overwritten(tmp_path):
    sheet = shutil.copy(TEST_DATA / "samples.csv", tmp_path / "samples.tsv")

    assert "also an input" in run(*TABLE, "--samples", sheet, outdir=tmp_path, exits=1)
    assert "did not write" in run(*TABLE, outdir=tmp_path, exits=1)
    assert contents(tmp_path) == {"samples.tsv": (TEST_DATA / "samples.csv").read_bytes()}


def test_a_method_that_cannot_run_costs_no_other_result(tmp_path):
    message = run(*TABLE, "--min-pairs", 100_000, outdir=tmp_path, exits=1)

    samples = read_tsv(tmp_path / "samples.tsv")
    assert "RCP could not run" in message.splitlines()[-1]
    assert samples["status_rcp"].str.startswith("not run: too few probe pairs").all()
    assert set(samples["status_bmiq"]) == {"ok"}
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["bmiq.tsv.gz"]
    assert "Too few probe pairs" in (tmp_path / "report.html").read_text()


def test_a_method_that_fits_no_sample_gets_no_table(tmp_path):
    run_tool("betamend", "simulate", "--samples", 1, "--standards", "0.5,0.5", "--outdir", tmp_path)
    read_tsv(tmp_path / "betas.tsv.gz").iloc[:, 1:].to_csv(tmp_path / "controls.csv")
    study = ["--manifest", tmp_path / "manifest.tsv.gz", "--samples", tmp_path / "samples.csv"]

    message = run(tmp_path / "controls.csv", *study, outdir=tmp_path / "out", exits=1)
    assert "BMIQ corrected no sample" in message.splitlines()[-1]
    assert [path.name for path in (tmp_path / "out/tables").iterdir()] == ["rcp.tsv.gz"]
    samples = read_tsv(tmp_path / "out/samples.tsv")
    assert [status.split(":")[0] for status in samples["status_bmiq"]] == ["failed", "failed", "no data"]
    assert (tmp_path / "out/report.html").exists()


def test_all_runs_what_the_input_allows_and_says_what_it_left_out(tmp_path):
    assert "left out SWAN" in run(*TABLE, "--methods", "all", "--no-tables", outdir=tmp_path)
    assert {path.stem for path in (tmp_path / "matrices").iterdir()} == {"raw", "rcp", "bmiq", "pbc", "pqm"}


def test_idats_with_a_damaged_file_list_every_sample(tmp_path):
    idats = shutil.copytree(TEST_DATA / "idat", tmp_path / "idat")
    sorted(idats.glob("*_Red.idat.gz"))[0].write_bytes(b"")
    study = ["--manifest", idats / "manifest.csv.gz", "--samples", idats / "SampleSheet.csv"]
    run(idats, *study, "--methods", "all", outdir=tmp_path / "out")

    status = read_tsv(tmp_path / "out/samples.tsv").filter(like="status_")
    assert status.shape == (4, 6)
    assert status.iloc[0].str.startswith("unreadable").all()
    assert (status.iloc[1:] == "ok").all(axis=None)


def test_an_imported_matrix_can_be_run_again(results, tmp_path):
    run(results / "matrices/raw.h5ad", "--methods", "rcp", "--no-tables", outdir=tmp_path)
    assert (tmp_path / "matrices/rcp.h5ad").read_bytes() == (results / "matrices/rcp.h5ad").read_bytes()


def test_names_stay_text_in_the_sample_table(tmp_path):
    read_tsv(TEST_DATA / "betas.tsv.gz").iloc[:, :3].set_axis(["=1+1", "007", "Zoë $x"], axis=1).to_csv(
        tmp_path / "named.csv"
    )
    run(tmp_path / "named.csv", *TABLE[1:], "--methods", "rcp", outdir=tmp_path / "out")

    lines = (tmp_path / "out/samples.tsv").read_text().splitlines()[1:]
    assert [line.split("\t")[0] for line in lines] == ["'=1+1", "007", "Zoë $x"]
    assert list(anndata.read_h5ad(tmp_path / "out/matrices/rcp.h5ad").obs_names) == ["=1+1", "007", "Zoë $x"]


def test_the_sheets_numbers_and_signs_stay_as_typed_and_its_formulas_stay_text(tmp_path):
    harmless, formulas = ["-0.5", "+1e-3", "-2,5%", "+", "+/-"], ["-1+1", "=1", "+A1", "@a"]
    notes = pd.DataFrame({"note": harmless + formulas}, read_tsv(TABLE[0]).columns[:9])
    notes.to_csv(tmp_path / "sheet.csv", index_label="sample")
    run_tool("matrix-import", *TABLE, "--samples", tmp_path / "sheet.csv", "-o", tmp_path / "raw.h5ad")
    run_tool("study-summary", tmp_path / "raw.h5ad", "-o", tmp_path)

    found = read_tsv(tmp_path / "samples.tsv")["note"].dropna().tolist()
    assert found == harmless + [f"'{formula}" for formula in formulas]


def test_an_earlier_sample_table_as_the_sheet_does_not_hide_the_new_fit(results, tmp_path):
    run(*TABLE, "--samples", results / "samples.tsv", *QUICK, "--max-distance", 100, outdir=tmp_path)

    fitted = anndata.read_h5ad(tmp_path / "matrices/rcp.h5ad").obs["rcp_slope"]
    assert read_tsv(tmp_path / "samples.tsv")["rcp_slope"].tolist() == pytest.approx(fitted.tolist())


def test_a_sheet_that_is_the_input_has_its_missing_arrays_listed(tmp_path):
    idats = shutil.copytree(TEST_DATA / "idat", tmp_path / "idat", ignore=shutil.ignore_patterns("*R04C01*"))
    study = [idats / "SampleSheet.csv", "--manifest", idats / "manifest.csv.gz"]
    message = run(*study, *QUICK, "--offset", 0, "--min-beads", 2, outdir=tmp_path / "out")

    assert read_tsv(tmp_path / "out/samples.tsv").loc["S003", "status_rcp"].startswith("no data")
    assert "warning: no effect on IDATs: --offset\n" in message


def test_options_that_come_to_nothing_are_warned_of(small_study, tmp_path):
    message = run(small_study, "--manifest", "450k", "--group-by", "plate", *QUICK, outdir=tmp_path)

    assert "warning: no effect on an imported matrix: --manifest" in message
    assert "warning: left out evaluate-replicates: no sample has a value for 'plate'" in message


def test_signal_tables_are_told_that_noob_needs_idats(tmp_path):
    run_tool("betamend", "simulate", "--samples", 2, "--write", "signals", "--outdir", tmp_path)
    study = [f"--{name}={tmp_path / name}.tsv.gz" for name in ("meth", "unmeth", "manifest")]
    message = run(*study, *QUICK, "--preprocess", "noob", "--min-beads", 5, outdir=tmp_path / "out")

    assert "noob needs IDATs" in message
    assert "warning: no effect on tables: --min-beads\n" in message


@pytest.mark.parametrize(
    ("rows", "cause", "imported"),
    [
        ("S001,cg00000029,85", "line 2: beta is '85'", False),
        ("", "no values", False),
        ("nobody,cg00000029,0.1", "lack the samples 'nobody'", True),
        ("S001,cg_none,0.1", "lack the probes 'cg_none'", True),
        ("S001,cg_none,0.1\nnobody,cg00000029,0.1", "no row names both", True),
    ],
)
def test_bad_known_values_are_refused_as_early_as_possible(tmp_path, rows, cause, imported):
    (tmp_path / "known.csv").write_text(f"sample,probe_id,beta\n{rows}\n")
    *earlier, error = run(
        *TABLE, "--known", tmp_path / "known.csv", outdir=tmp_path / "out", exits=1
    ).splitlines()

    assert cause in error
    assert "imported 18 samples" in earlier[-1] if imported else not earlier


def test_the_sheet_and_known_values_may_come_through_pipes(tmp_path):
    def piped(name):
        reading, writing = os.pipe()
        os.write(writing, (TEST_DATA / name).read_bytes()[:4000].rpartition(b"\n")[0])
        os.close(writing)
        return os.fdopen(reading)

    with piped("samples.csv") as sheet, piped("known.tsv") as known:
        pipes = ["--samples", f"/dev/fd/{sheet.fileno()}", "--known", f"/dev/fd/{known.fileno()}"]
        run(*TABLE, *pipes, *QUICK, outdir=tmp_path)

    assert "known_rmse" in (tmp_path / "evaluation/summary.tsv").read_text()
    assert read_tsv(tmp_path / "samples.tsv").loc["S001", "group"] == "control"


@pytest.mark.parametrize(
    "arguments", [[*TABLE, "--methods", "rcp,qn"], TABLE[1:]], ids=["method", "no input"]
)
def test_bad_usage_writes_nothing(arguments, tmp_path):
    run(*arguments, outdir=tmp_path / "out", exits=2)
    assert not contents(tmp_path)


def test_the_main_job_on_three_real_arrays(public, tmp_path):
    data = public / "data"
    run(
        data / "arrays/three_450k_beta.tsv.gz",
        "--manifest",
        data / "annotation/hm450.tsv.gz",
        outdir=tmp_path,
    )

    expected = read_tsv(public / "reference/three_rcp.tsv.gz")
    found = read_tsv(tmp_path / "tables/rcp.tsv.gz").loc[expected.index]
    assert (found - expected).abs().iloc[:, :2].max(axis=None) <= 1e-5  # the third has exact 0 and 1
    assert (read_tsv(tmp_path / "samples.tsv").filter(like="status_") == "ok").all(axis=None)
