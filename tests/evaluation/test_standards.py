import numpy as np
import pandas as pd
import pytest
from scipy import stats

from betamend.formats.known import read_known
from support import save_changed


@pytest.fixture(scope="module")
def results(study, evaluate):
    return evaluate("standards", *study.files, "--known", study.folder / "known.tsv")


def test_titration_error_is_the_distance_of_the_mean_mode(study, evaluate, tmp_path):
    peaks = {0: [0.06], 0.2: [0.25], 0.5: [0.44, 0.52], 0.8: [0.75], 1: [0.9]}
    levels = pd.to_numeric(study.obs["expected_level"])

    def with_known_peaks(data):
        for level, centres in peaks.items():
            for row, centre in zip(np.flatnonzero(levels == level), centres, strict=True):
                data.X[row] = np.random.default_rng(row).normal(centre, 0.005, data.n_vars)

    found = evaluate("standards", save_changed(study.files[0], tmp_path / "peaks.h5ad", with_known_peaks))

    errors = [0.06, 0.05, 0.02, 0.05, 0.1]
    assert found["levels"]["titration_error"].tolist() == pytest.approx(errors, abs=1e-3)
    assert found["levels"]["n_samples"].tolist() == [1, 1, 2, 1, 1]
    assert found.figures("titration_error", "II")["raw"] == pytest.approx(np.mean(errors), abs=1e-3)
    assert "--known" in found.note_on("known_rmse")


def test_controls_that_bmiq_cannot_fit_still_score_rcp(study, results, evaluate):
    errors = results.figures("titration_error", "II")

    assert errors == evaluate("standards", *study.files[:2]).figures("titration_error", "II")
    assert errors["rcp"] < errors["raw"]
    assert results.figures("n_failed_standards")["bmiq"] == 6
    levels = results["levels"].pivot(index="expected_level", columns="method", values="titration_error")
    expected = stats.ttest_rel(levels["rcp"], levels["raw"], alternative="less")
    found = results.row("tests", metric="titration_error", method="rcp", against="raw")
    assert (found.n, found.p_value) == (5, pytest.approx(expected.pvalue, rel=1e-5))


def test_errors_at_known_values_equal_those_of_pandas(study, results):
    known = pd.read_csv(study.folder / "known.tsv", sep="\t", index_col=["probe_id", "sample"])["beta"]
    probes = known.index.unique("probe_id")
    type2 = probes[study.var.loc[probes, "design"] == "II"]
    errors = {
        method: (study.betas[method].loc[type2] - known.unstack().loc[type2]).abs()[study.ordinary]
        for method in ("raw", "bmiq")
    }
    pooled = errors["bmiq"].to_numpy()

    assert results.figures("known_max_error", "II")["bmiq"] == pytest.approx(np.nanmax(pooled))
    assert results.figures("known_mean_error", "II")["bmiq"] == pytest.approx(np.nanmean(pooled))
    assert results.figures("known_rmse", "II")["bmiq"] == pytest.approx(np.sqrt(np.nanmean(pooled**2)))
    assert results.figures("known_mean_error", "II")["raw"] == pytest.approx(np.nanmean(errors["raw"]))
    people = [each.mean().groupby(each.columns.str.removesuffix("_rep")).mean() for each in errors.values()]
    wanted = {"metric": "known_mean_error", "design": "II", "method": "bmiq", "against": "raw"}
    for unit, (raw, bmiq) in {
        "replicate group": people,
        "probe": [each.mean(axis=1) for each in errors.values()],
    }.items():
        expected = stats.ttest_rel(bmiq, raw, alternative="less").pvalue
        assert results.row("tests", unit=unit, **wanted).p_value == pytest.approx(expected, rel=1e-5, abs=0)


def test_known_values_are_read_as_people_save_them(tmp_path):
    path = tmp_path / "known.csv"
    path.write_text(
        "\ufeffPyrosequencing\r\nBeta;Sample;Probe ID\r\n0,25;007;cg1\r\n\r\n40%;b;cg1\r\nNA;c;cg1\r\n"
    )

    known = read_known(path)

    assert (known.samples, known.probes, known.beta.tolist()) == (["007", "b"], ["cg1", "cg1"], [0.25, 0.4])


def test_known_values_are_read_as_r_and_excel_write_them(tmp_path):
    path = tmp_path / "known.txt"
    path.write_text('"sample" "probe_id" "beta"\n"1" "a" "cg1" 0.25\n"2" "b" "cg1" #N/A\n"3" "c" "cg1" 0%\n')

    known = read_known(path)

    assert (known.samples, known.probes, known.beta.tolist()) == (["a", "c"], ["cg1", "cg1"], [0.25, 0])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("S001,{probe},85", "line 2: beta is '85'"),
        ("S001,{probe},high", "line 2: beta is 'high'"),
        ("S001,{probe},0_1", "line 2: beta is '0_1'"),
        ("S001,{probe},0,5", "line 2 has 4 cells"),
        ("S001,{probe},0.1\nS001,{probe},0.2", "line 3 repeats sample 'S001'"),
        ("nobody,{probe},0.1", "lack the samples 'nobody'"),
        ("S001,cg_none,0.1", "lack the probes 'cg_none'"),
        ("S001,,0.1", "line 2 has a value but no probe_id"),
        ("", "no values"),
    ],
)
def test_bad_known_values_are_refused(study, evaluate, tmp_path, rows, message):
    path = tmp_path / "known.csv"
    path.write_text(f"sample,probe_id,beta\n{rows}\n".format(probe=study.var["design"].first_valid_index()))

    assert message in evaluate("standards", study.files[0], "--known", path, exits=1).messages


def test_without_standards_it_says_what_it_needs(small_study, evaluate):
    assert "expected_level" in evaluate("standards", small_study, exits=1).messages
