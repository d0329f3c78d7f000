import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from betamend.metrics.moments import Moments
from betamend.metrics.signal import moderated_t, type1_enrichment
from support import read_betas, save_changed

LIMMA = """
files <- commandArgs(TRUE)
second <- scan(files[2], quiet = TRUE)
betas <- matrix(readBin(files[1], "double", file.size(files[1]) / 8), ncol = length(second), byrow = TRUE)
fit <- suppressWarnings(limma::eBayes(limma::lmFit(betas, cbind(1, second))))
p <- fit$p.value[, 2]
writeBin(c(fit$t[, 2], p, p.adjust(p, "BH")), files[3])
"""


@pytest.fixture
def limma(tmp_path):
    """limma's t, P and FDR for probes x samples."""
    check = ["Rscript", "-e", "library(limma)"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("needs R with limma (Debian: r-bioc-limma)")

    def run(betas, is_second):
        script, *files = (tmp_path / name for name in ("limma.R", "betas", "groups", "result"))
        script.write_text(LIMMA)
        np.asarray(betas, float).tofile(files[0])
        np.savetxt(files[1], is_second)
        subprocess.run(["Rscript", script, *files], check=True)
        return np.fromfile(files[2]).reshape(3, -1)

    return run


def test_moderated_t_equals_limmas_on_real_arrays_with_missing_values(
    placenta_and_blood, public, evaluate, limma, tmp_path
):
    sheet = pd.read_csv(public / "data/subsets/funtoonorm_450k_samples.tsv", sep="\t", index_col=0)
    is_placenta = (sheet["tissue"] == "placenta").to_numpy()

    def with_gaps(data):
        data = data[sheet.index].copy()
        del data.obs["replicate_group"]
        data.X[np.random.default_rng(0).random(data.shape) < 0.05] = np.nan
        data.X[is_placenta, 0] = data.X[:, 1] = data.X[1:, 2] = np.nan
        data.X[np.flatnonzero(is_placenta)[1:], 3] = data.X[np.flatnonzero(~is_placenta)[1:], 3] = np.nan
        data.X[:, 4] = 0.25
        return data

    matrix = save_changed(placenta_and_blood, tmp_path / "gaps.h5ad", with_gaps)

    found = evaluate("signal", matrix, "--contrast", "tissue")

    probes = found["probes"].set_index("probe_id")
    t, p, fdr = limma(read_betas(matrix).loc[probes.index], is_placenta)
    assert np.isnan(t[:3]).all()
    np.testing.assert_allclose(probes["raw_t"], t, rtol=1e-6, atol=1e-10)
    np.testing.assert_allclose(probes["raw_p_value"], p, rtol=1e-6)
    np.testing.assert_allclose(probes["raw_fdr"], fdr, rtol=1e-6)
    assert found.figures("odds_ratio_top100")
    assert "column 'set'" in found.note_on("n_validated")


def test_moderated_t_equals_limmas_where_variances_hardly_differ(limma):
    rng = np.random.default_rng(1)
    betas = 0.5 + rng.uniform(0.01, 0.011, (40, 1)) * np.array([-1, 0, 1, -1, 1])
    betas[:, 3:] += rng.normal(0, 0.02, (40, 1))
    first, second = Moments(40), Moments(40)
    for column, values in enumerate(betas.T):
        (first if column < 3 else second).add(values)

    squares = first.sum_of_squares + second.sum_of_squares
    found = moderated_t(second.mean - first.mean, squares, first.count, second.count)

    np.testing.assert_allclose([found.t, found.p_value], limma(betas, [0, 0, 0, 1, 1])[:2], rtol=1e-6)


def test_discovery_and_validation_equal_limmas(study, evaluate, limma, tmp_path):
    part = save_changed(study.files[1], tmp_path / "part.h5ad", lambda data: data[:, 100:4000])
    results = evaluate("signal", part)

    betas, found = read_betas(part), {}
    for name, samples in study.obs.query("set != ''").groupby("set"):
        found[name] = limma(betas[samples.index], samples["group"] == "case")
    (t, _, fdr), (t_again, p_again, _) = found["discovery"], found["validation"]
    discovered = fdr < 0.35
    validated = discovered & (np.sign(t) == np.sign(t_again)) & (p_again < 0.01)

    assert results.figures("n_discovered")["rcp"] == discovered.sum()
    assert results.figures("n_validated")["rcp"] == validated.sum() > 0
    assert results.figures("ppv")["rcp"] == pytest.approx(validated.sum() / discovered.sum())


def test_enrichment_equals_scipys_with_replicates_counted_once(study, evaluate):
    results = evaluate("signal", *study.files)

    var = study.var.query("island == 'Island' and gene_group == 'TSS200'")
    betas = study.betas["raw"].loc[var.index, study.ordinary].T
    people = betas.groupby(betas.index.str.removesuffix("_rep")).mean()
    means = people.groupby(study.obs["group"]).mean()
    ranking = (means.loc["case"] - means.loc["control"]).abs().dropna().sort_values(ascending=False).index
    is_type1 = (var.loc[ranking, "design"] == "I").to_numpy()

    for top in (100, 250, 500, 1000):
        table = [[part.sum(), (~part).sum()] for part in (is_type1[:top], is_type1[top:])]
        assert results.figures(f"odds_ratio_top{top}")["raw"] == pytest.approx(
            stats.fisher_exact(table).statistic
        )
    assert results.row("contrast", set="all", group="case")[["n_samples", "n_units"]].tolist() == [9, 6]


@pytest.mark.parametrize("top", [100, 1000])
def test_the_envelope_holds_95_percent_of_random_rankings(top):
    found = type1_enrichment(np.arange(5000) < 3000, top)

    bounds = stats.hypergeom(5000, 3000, top).ppf([0.025, 0.975])
    expected = bounds / (top - bounds) / ((3000 - bounds) / (2000 - top + bounds))
    assert [found.envelope_low, found.envelope_high] == pytest.approx(expected)
    assert found.envelope_high < found.odds_ratio < np.inf


def sheet_with(study, tmp_path, **changes):
    sheet = study.obs.loc[study.ordinary, ["replicate_group", "group", "set"]].rename_axis("sample")
    for column, values in changes.items():
        sheet.update(pd.Series(values, name=column))
    sheet.to_csv(tmp_path / "sheet.csv")
    return "--samples", tmp_path / "sheet.csv"


def test_of_three_groups_two_must_be_chosen(study, evaluate, tmp_path):
    arguments = (study.files[0], *sheet_with(study, tmp_path, group={"S011": "other", "S012": "other"}))

    assert (
        "3 groups ('case', 'control', 'other'); choose two"
        in evaluate("signal", *arguments, exits=1).messages
    )
    assert "names 'sick'" in evaluate("signal", *arguments, "--compare", "case,sick", exits=1).messages
    assert "two different groups" in evaluate("signal", *arguments, "--compare", "case", exits=2).messages
    found = evaluate("signal", *arguments, "--compare", "other,case")
    assert found["contrast"][["group", "n_units"]].to_numpy().tolist() == [["other", 2], ["case", 5]]


def test_one_dna_never_stands_on_two_sides(study, evaluate, tmp_path):
    sheet = sheet_with(study, tmp_path, set={"S001_rep": "validation"}, group={"S002_rep": "control"})

    found = evaluate("signal", study.files[0], *sheet)

    assert "validate nothing: 'S001_rep'" in found.note_on("n_validated")
    assert "in both groups are left out: 'S002', 'S002_rep'" in found.note_on("all")
    assert found.row("contrast", set="validation", group="control").n_units == 3
    assert found.row("contrast", set="discovery", group="case").n_units == 2


def test_two_samples_give_the_enrichment_but_no_t(study, evaluate, tmp_path):
    two = save_changed(study.files[0], tmp_path / "two.h5ad", lambda data: data[["S007", "S008"]])

    found = evaluate("signal", two)

    assert found.figures("odds_ratio_top100")
    assert found["probes"]["raw_t"].isna().all()
    assert "left out for raw" in found.note_on("^t$")
