import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support import run_tool, save_changed


@pytest.fixture(scope="module")
def results(study, evaluate):
    return evaluate("bias", *study.files)


@pytest.fixture(scope="module")
def neighbours(study):
    """Each type I / type II pair of probes that follow each other in the genome."""
    var = study.var.dropna(subset=["design", "chrom"]).rename_axis("probe").reset_index()
    var = var.astype({"chrom": str, "design": str, "island": str}).sort_values(["chrom", "pos", "probe"])
    gap = var.groupby("chrom")["pos"].diff()
    run = (~(gap <= 300)).cumsum()
    before, is_type1 = var.shift(), var["design"] == "I"
    pairs = pd.DataFrame(
        {
            "type1": var["probe"].where(is_type1, before["probe"]),
            "type2": var["probe"].where(~is_type1, before["probe"]),
            "adjacent": (run.groupby(run).transform("size") >= 7) & (gap <= 200),
            "held_out": (gap < 100)
            & (var["island"] == before["island"])
            & (var["trained"] + before["trained"] == 0),
        }
    )
    return pairs[var["design"] != before["design"]]


def values_of(betas, pairs):
    return betas.loc[pairs["type1"]].to_numpy(), betas.loc[pairs["type2"]].to_numpy()


def test_rcp_and_bmiq_lower_the_bias_of_real_arrays(three_arrays, evaluate, tmp_path):
    for method in ("rcp", "bmiq"):
        run_tool(f"{method}-normalize", three_arrays, "-o", tmp_path / f"{method}.h5ad")

    found = evaluate("bias", three_arrays, tmp_path / "rcp.h5ad", tmp_path / "bmiq.h5ad")

    assert found.figures("n_clusters")["raw"] == 12_502
    assert found.figures("n_adjacent_pairs")["raw"] == 38_584
    samples = found["samples"].assign(mode_gaps=lambda rows: rows["mode_gap_low"] + rows["mode_gap_high"])
    for metric in ("adjacent_abs_diff", "mode_gaps", "quantile_gap", "pair_abs_diff"):
        values = samples.pivot(index="sample", columns="method", values=metric)
        assert (values["rcp"] < values["raw"]).all()
        assert (values["bmiq"] < values["raw"]).all()
    assert found.figures("backward_steps", "II") == {"raw": 0, "rcp": 0, "bmiq": 0}
    assert not found["tests"]["decides"].any()
    assert found["clusters"]["cluster"].nunique() == 3


@pytest.mark.parametrize("kind", ["adjacent", "held_out"])
def test_pairs_equal_those_found_by_pandas(results, neighbours, kind):
    found = results["probe_pairs"].query("kind == @kind")

    assert len(found) > 1000
    columns = ["type1", "type2"]
    assert sorted(found[columns].to_numpy().tolist()) == sorted(
        neighbours.query(kind)[columns].to_numpy().tolist()
    )


def test_figures_equal_those_of_numpy(study, results, neighbours):
    betas, levels = study.betas["bmiq"][study.ordinary], np.arange(1, 1000) / 1000
    adjacent = np.subtract(*values_of(betas, neighbours.query("adjacent")))
    type1, type2 = values_of(betas, neighbours.query("held_out"))
    between_samples = [np.sqrt(pd.DataFrame(each).var(axis=1).mean()) for each in (type1, type2)]
    type1, type2 = type1 + 0 * type2, type2 + 0 * type1
    expected = {
        "adjacent_abs_diff": np.nanmean(np.abs(adjacent), axis=0).mean(),
        "pair_abs_diff": np.nanmean(np.abs(type1 - type2), axis=0).mean(),
        "quantile_gap": np.abs(np.nanquantile(type1, levels, 0) - np.nanquantile(type2, levels, 0)).mean(),
        "probe_spread_ratio": (np.nanstd(type2, axis=0) / np.nanstd(type1, axis=0)).mean(),
        "sample_spread_ratio": between_samples[1] / between_samples[0],
    }

    assert {metric: results.figures(metric)["bmiq"] for metric in expected} == pytest.approx(
        expected, rel=1e-5
    )


def test_sums_over_batches_of_samples_equal_those_of_numpy(study, evaluate, neighbours, tmp_path):
    betas = study.betas["raw"][study.ordinary].sample(67, replace=True, axis=1, random_state=1)
    copies = anndata.AnnData(betas.to_numpy().T, var=anndata.read_h5ad(study.files[0]).var)
    with anndata.settings.override(allow_write_nullable_strings=True):
        copies.write_h5ad(tmp_path / "many.h5ad")

    found = evaluate("bias", tmp_path / "many.h5ad", "--threads", 3)

    pairs = found["probe_pairs"]
    differences = pd.DataFrame(np.abs(np.subtract(*values_of(betas, pairs))))
    np.testing.assert_allclose(pairs["raw_abs_diff"], differences.mean(axis=1), rtol=1e-5)
    type2 = pd.DataFrame(values_of(betas, neighbours.query("held_out"))[1])
    spread = np.sqrt(type2.var(axis=1).mean())
    assert found.figures("sample_spread", "II")["raw"] == pytest.approx(spread, rel=1e-5)


@pytest.mark.parametrize("design", ["I", "II"])
def test_modes_and_densities_equal_those_of_scipy(study, results, design):
    values = study.betas["raw"].loc[study.var["design"] == design, "S001"].dropna()
    bandwidth = 0.9 * min(values.std(), stats.iqr(values) / 1.34) * len(values) ** -0.2
    grid = np.linspace(values.min() - 3 * bandwidth, values.max() + 3 * bandwidth, 512)
    density = pd.Series(stats.gaussian_kde(values, bandwidth / values.std())(grid), grid)

    found = results.row("samples", sample="S001", method="raw")

    step = grid[1] - grid[0]
    assert found[f"mode_low_{design}"] == pytest.approx(density.loc[:0.5].idxmax(), abs=1.1 * step)
    assert found[f"mode_high_{design}"] == pytest.approx(density.loc[0.5:].idxmax(), abs=1.1 * step)
    binned = results.row("densities", sample="S001", method="raw", design=design)["0.01":].astype(float)
    np.testing.assert_allclose(binned, np.histogram(values, 50, (0, 1), density=True)[0], atol=0.03)


def test_tests_count_replicates_once_and_leave_out_controls(study, results):
    values = (
        results["samples"].pivot(index="sample", columns="method", values="quantile_gap").loc[study.ordinary]
    )
    people = values.groupby(values.index.str.removesuffix("_rep")).mean()
    expected = stats.ttest_rel(people["rcp"], people["raw"], alternative="less")

    found = results.row("tests", metric="quantile_gap", method="rcp", against="raw")

    assert (found.n, found.unit, found.decides) == (12, "replicate group", 1)
    assert found.p_value == pytest.approx(expected.pvalue, rel=1e-5, abs=0)


def test_wilcoxon_test_equals_that_of_scipy(results):
    pairs = results["probe_pairs"].query("kind == 'adjacent'")
    expected = stats.wilcoxon(
        pairs["rcp_abs_diff"], pairs["bmiq_abs_diff"], alternative="less", method="approx"
    )

    found = results.row("tests", test="wilcoxon", method="rcp", against="bmiq")

    assert (found.unit, found.decides) == ("probe pair", 0)
    assert found.statistic == pytest.approx(expected.zstatistic, rel=1e-4)


def test_failures_are_counted_apart(results):
    statuses = results["statuses"].set_index(["sample", "method"])

    assert results.figures("n_failed") == {"raw": 0, "rcp": 1, "bmiq": 7}
    assert results.figures("n_samples") == {"raw": 18, "rcp": 18, "bmiq": 18}
    assert statuses.loc["failed1", "raw"].tolist() == ["ok", 0, 0]
    assert statuses.loc["standard1", "rcp"].tolist() == ["ok", 1, 0]
    assert results.row("samples", sample="standard1", method="rcp").pair_abs_diff > 0


def test_the_map_is_the_one_that_rcp_applied(study, results):
    fit = anndata.read_h5ad(study.files[1]).obs.loc["S002"]
    found = results.row("maps", sample="S002", method="rcp")["0.05":"0.91"].astype(float)
    before = found.index.astype(float)

    expected = 1 / (1 + 2 ** -(fit["rcp_intercept"] + fit["rcp_slope"] * np.log2(before / (1 - before))))
    np.testing.assert_allclose(found, expected, atol=3e-4)


def against_raw(study, evaluate, tmp_path, change):
    def change_type2(data):
        columns = (data.var["design"] == "II").to_numpy()
        data = data[study.ordinary].copy()
        data.X[:, columns] = change(data.X[:, columns])
        return data

    changed = save_changed(study.files[0], tmp_path / "changed.h5ad", change_type2)
    return evaluate("bias", changed, study.files[0], "--label", "changed", "--label", "raw")


def test_a_hole_and_a_backward_step_are_found(study, evaluate, tmp_path):
    found = against_raw(study, evaluate, tmp_path, lambda x: 0.9 * x + 0.1 * (x > 0.5) - 0.04 * (x > 0.8))

    assert found.figures("largest_hole", "II")["changed"] == pytest.approx(0.1, abs=0.002)
    assert found.figures("largest_hole", "II")["raw"] < 0.002
    assert found.figures("backward_steps", "II") == {"changed": 1, "raw": 0}


@pytest.mark.parametrize(
    ("metric", "centre"),
    [
        ("sample_spread_ratio", lambda x: pd.DataFrame(x).mean().to_numpy()),
        ("probe_spread_ratio", lambda x: 0.5),
    ],
)
def test_mild_shrinking_shows_in_the_spreads(study, evaluate, tmp_path, metric, centre):
    ratios = against_raw(study, evaluate, tmp_path, lambda x: 0.9 * x + 0.1 * centre(x)).figures(metric)

    assert ratios["changed"] == pytest.approx(0.9 * ratios["raw"], rel=1e-4)


def test_held_out_pairs_follow_the_training_distance(study, evaluate, tmp_path):
    run_tool("rcp-normalize", study.files[0], "--max-distance", 50, "-o", tmp_path / "wide.h5ad")
    trained = anndata.read_h5ad(tmp_path / "wide.h5ad").var.query("trained == 1").index

    found = evaluate("bias", study.files[1], tmp_path / "wide.h5ad", "--label", "near", "--label", "wide")

    pairs = found["probe_pairs"].query("kind == 'held_out'")
    assert 190 < pairs["distance"].max() < 200
    assert not pairs[["type1", "type2"]].isin(trained.tolist()).any(axis=None)
    assert "uncorrected matrix" in found.note_on("backward_steps")


def test_one_sample_of_scattered_probes_gives_what_it_can(study, evaluate, tmp_path):
    sparse = save_changed(study.files[0], tmp_path / "sparse.h5ad", lambda data: data[:1, ::300])

    found = evaluate("bias", sparse)

    assert found.figures("mode_gap_high")["raw"] > 0
    for metric in ("adjacent_abs_diff", "quantile_gap", "sample_spread"):
        assert not found["summary"]["metric"].str.startswith(metric).any()
        assert found.note_on(metric)
