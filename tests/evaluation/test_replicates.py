from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support import run_tool, save_changed


def without_snps(data):
    """So that unrelated arrays can stand in for replicates."""
    return data[:, ~data.var_names.str.startswith("rs")]


@pytest.fixture(scope="module")
def results(study, evaluate):
    return evaluate("replicates", *study.files)


def write_sheet(path, groups, column="replicate_group"):
    pd.Series(groups, name=column).rename_axis("sample").to_csv(path)
    return path


def pairs_of(study):
    names = study.obs.loc[study.ordinary].groupby("replicate_group").groups
    return [tuple(members) for group, members in names.items() if group]


def test_real_replicates_agree_better_after_bmiq(placenta_and_blood, evaluate, tmp_path):
    run_tool("bmiq-normalize", placenta_and_blood, "-o", tmp_path / "bmiq.h5ad")

    found = evaluate("replicates", placenta_and_blood, tmp_path / "bmiq.h5ad")

    assert found.figures("mean_abs_diff", "II")["raw"] == pytest.approx(0.0204, abs=5e-5)
    assert found.figures("mean_abs_diff", "II")["bmiq"] == pytest.approx(0.017, abs=5e-4)
    test = found.row("tests", metric="mean_abs_diff", design="II", method="bmiq")
    assert (test.n, test.decides) == (2, 0)
    assert test.difference < 0
    assert np.isnan([test.p_value, test.statistic, test.ci_low]).all()
    assert not found.figures("icc")
    assert "5 replicate groups" in found.note_on("icc")


@pytest.mark.parametrize("design", ["I", "II", "both"])
def test_pair_metrics_equal_those_of_pandas(study, results, design):
    probes = study.var["design"].isin(["I", "II"] if design == "both" else [design])
    betas = study.betas["rcp"].loc[probes, study.ordinary]
    centred = betas.sub(betas.mean(axis=1), axis=0)
    for first, second in pairs_of(study):
        distance = (betas[first] - betas[second]).abs()

        found = results.row("pairs", sample=first, other=second, method="rcp", design=design)

        assert found.n_probes == distance.count()
        assert found.mean_abs_diff == pytest.approx(distance.mean(), rel=1e-5)
        assert found.manhattan_distance == pytest.approx(distance.sum(), rel=1e-5)
        assert found.euclidean_distance == pytest.approx(np.sqrt((distance**2).sum()), rel=1e-5)
        assert found.centered_correlation == pytest.approx(centred[first].corr(centred[second]), rel=1e-5)


def test_sd_and_icc_of_unequal_groups_equal_an_analysis_of_variance(study, evaluate, tmp_path):
    groups = pd.Series(list("aaaabbbccddeeeffgg"), study.ordinary)
    sheet = write_sheet(tmp_path / "sheet.csv", groups, "person")
    betas = study.betas["raw"].loc[study.var["design"] == "II", groups.index]
    raw = save_changed(study.files[0], tmp_path / "raw.h5ad", without_snps)

    found = evaluate("replicates", raw, "--samples", sheet, "--group-by", "Person")

    sd = betas.T.groupby(groups).std()
    probes = found["probes"].set_index("probe_id").loc[betas.index]
    assert found.figures("probe_sd", "II")["raw"] == pytest.approx(sd.mean(axis=1).mean(), rel=1e-6)
    np.testing.assert_allclose(probes["raw_probe_sd"], sd.mean(), atol=1e-7)
    assert found.figures("icc", "II")["raw"] == pytest.approx(probes["raw_icc"].mean())
    for probe in betas.index[::500]:
        values = [each for _, each in betas.loc[probe].dropna().groupby(groups) if len(each) > 1]
        sizes, f = np.array([len(each) for each in values]), stats.f_oneway(*values).statistic
        size = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
        expected = (f - 1) / (f + size - 1) if len(values) >= 5 else np.nan
        assert probes.loc[probe, "raw_icc"] == pytest.approx(expected, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(("metric", "side"), [("mean_abs_diff", "less"), ("centered_correlation", "greater")])
@pytest.mark.parametrize(("method", "against"), [("rcp", "raw"), ("raw", "rcp"), ("bmiq", "rcp")])
def test_paired_tests_equal_those_of_scipy(results, metric, side, method, against):
    values = results["pairs"].query("design == 'II'").pivot(index="group", columns="method", values=metric)
    values = values[[method, against]].dropna()
    expected = stats.ttest_rel(values[method], values[against], alternative=side)

    found = results.row("tests", metric=metric, design="II", method=method, against=against)

    assert (found.n, found.unit, found.alternative, found.decides) == (
        len(values),
        "replicate group",
        side,
        1,
    )
    assert (found.statistic, found.p_value) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-4)
    interval = stats.ttest_rel(values[method], values[against]).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(interval), rel=1e-4)
    gains = (values[method] - values[against]) * (1 if side == "greater" else -1)
    assert found.share_better == pytest.approx((gains > 0).mean())


def test_the_test_over_probes_is_labelled_and_decides_nothing(results):
    probes = results["probes"].query("design == 'II'").dropna(subset="raw_probe_sd")
    expected = stats.ttest_rel(probes["rcp_probe_sd"], probes["raw_probe_sd"])

    found = results.row("tests", metric="probe_sd", design="II", method="rcp", against="raw", unit="probe")

    assert (found.n, found.decides) == (len(probes), 0)
    assert found.statistic == pytest.approx(expected.statistic, rel=1e-5)


def test_pairs_of_one_group_are_one_unit_and_few_samples_give_no_correlation(study, evaluate, tmp_path):
    names = study.ordinary[:5]
    files = [
        save_changed(path, tmp_path / path.name, lambda data: without_snps(data[names]))
        for path in study.files[:2]
    ]
    sheet = write_sheet(tmp_path / "sheet.csv", dict.fromkeys(names, "one"))

    found = evaluate("replicates", *files, "--samples", sheet)

    assert set(zip(found["pairs"]["sample"], found["pairs"]["other"], strict=True)) == set(
        combinations(names, 2)
    )
    assert found.row("tests", metric="mean_abs_diff", design="II", method="rcp").n == 1
    assert not found.figures("centered_correlation", "II")
    assert "under 6 samples" in found.note_on("centered_correlation")


def test_a_group_of_hundreds_has_a_bounded_number_of_pairs_per_sample(study, evaluate, tmp_path):
    source = anndata.read_h5ad(study.files[0])[:, :200]
    values = np.random.default_rng(0).random((300, 200), np.float32)
    obs = pd.DataFrame({"replicate_group": "pool"}, index=[f"s{number}" for number in range(300)])
    anndata.AnnData(values, obs, source.var.copy()).write_h5ad(tmp_path / "pool.h5ad")

    found = evaluate("replicates", tmp_path / "pool.h5ad")

    pairs = found["pairs"].query("design == 'both'")
    assert len(pairs) <= 7.5 * 300
    assert {*pairs["sample"], *pairs["other"]} == set(obs.index)
    assert found.figures("mean_abs_diff")["raw"] == pytest.approx(1 / 3, abs=0.005)
    designed = source.var["design"].notna().to_numpy()
    assert found.figures("probe_sd")["raw"] == pytest.approx(values.std(axis=0, ddof=1)[designed].mean())


def test_controls_that_bmiq_cannot_fit_still_score_rcp(study, evaluate, tmp_path):
    controls = study.obs.index[study.obs["expected_level"] == "0.5"]
    sheet = write_sheet(tmp_path / "sheet.csv", dict.fromkeys(controls, "half"))

    found = evaluate("replicates", *study.files, "--samples", sheet)

    assert list(found.figures("mean_abs_diff", "II")) == ["raw", "rcp"]
    assert found.figures("n_failed_replicates") == {"raw": 0, "rcp": 0, "bmiq": 2}
    assert not found.figures("centered_correlation")


def test_snp_probes_expose_a_mix_up(study, results, evaluate, tmp_path):
    sheet = write_sheet(tmp_path / "sheet.csv", {"S001": "a", "S001_rep": "a", "S002": "b", "S003": "b"})

    found = evaluate("replicates", study.files[0], "--samples", sheet)

    assert dict(found["snps"][["group", "mismatch"]].to_numpy()) == {"a": 0, "b": 1}
    assert "SNP probes disagree within the replicate groups 'b'" in found.messages
    assert "SNP probes disagree" not in results.messages


def test_a_stranger_among_replicates_changes_no_figure(study, evaluate, tmp_path):
    right = {"S001": "a", "S001_rep": "a"}
    clean, mixed = (
        evaluate("replicates", *study.files[:2], "--samples", write_sheet(tmp_path / "sheet.csv", groups))
        for groups in (right, right | {"S002": "a", "S003": "b", "S004": "b"})
    )

    assert mixed["summary"].equals(clean["summary"])
    assert "are left out: 'S002', 'S003', 'S004'" in mixed.messages


def test_of_two_people_in_one_group_only_the_first_counts(study, evaluate, tmp_path):
    right = {"S001": "a", "S001_rep": "a"}
    clean, mixed = (
        evaluate("replicates", *study.files[:2], "--samples", write_sheet(tmp_path / "sheet.csv", groups))
        for groups in (right, right | {"S002": "a", "S002_rep": "a"})
    )

    assert mixed["summary"].equals(clean["summary"])
    assert "only the first's count, not 'S002', 'S002_rep'" in mixed.messages


def test_without_replicates_it_says_so_or_is_skipped(study, evaluate):
    assert (
        "no sample has a value for 'plate'"
        in evaluate("replicates", study.files[0], "--group-by", "plate", exits=1).messages
    )
    skipped = evaluate("replicates", study.files[0], "--group-by", "plate", "--if-possible")
    assert skipped.folder.with_suffix(".skipped").exists()
    assert not skipped.folder.exists()
