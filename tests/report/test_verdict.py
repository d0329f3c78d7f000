"""The ranking's rules, on made-up figures with known answers and on shrunk matrices."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from betamend.metrics.moments import mean_of
from betamend.metrics.shrinkage import differences_kept
from betamend.metrics.verdict import RANKED, Outcome, judge
from betamend.operations.evaluation.bias import evaluate_bias
from betamend.operations.report_evidence import gather_evidence
from betamend.report.conclusions import conclude
from betamend.store.matrix import BETA
from support import run_tool


def judged(scores, *, margin=0.0002, n=20, n_pairs=27_000, share=1.0, type1=None):
    """Judge methods with these gaps and pair differences, in percentage points; `margin` is the CI's."""
    scores = {"raw": (4.0, 8.0)} | scores
    summary, tests = [], []
    for method, values in scores.items():
        figures = {metric: value / 100 for metric, value in zip(RANKED, values, strict=True)}
        figures |= {"n_samples": n, "n_held_out_pairs": n_pairs}
        figures["probe_spread_ratio"] = 0.9 if method == "raw" else 1.0
        summary += [(method, "both", *figure) for figure in figures.items()]
    for (method, against), (column, metric) in product(permutations(scores, 2), enumerate(RANKED)):
        difference = (scores[method][column] - scores[against][column]) / 100
        tests.append((metric, method, against, difference, difference + margin, share, int(n >= 5)))
    spreads = [("a", method, 1, (type1 or {}).get(method, 1.0), 0.9) for method in scores]
    tables = {
        "summary": pd.DataFrame(summary, columns=["method", "design", "metric", "value"]),
        "tests": pd.DataFrame(
            tests, columns=["metric", "method", "against", "difference", "ci_high", "share_better", "decides"]
        ),
        "samples": pd.DataFrame(
            spreads, columns=["sample", "method", "used", "probe_spread_I", "pair_correlation"]
        ),
    }
    verdict = judge(tables, "raw", shrunk={}, changes_type1=["swan"])
    return verdict.outcome, verdict.leaders


def test_a_method_is_best_if_nothing_clearly_beats_it_on_either_figure():
    assert judged({"rcp": (1.0, 7.05), "bmiq": (1.5, 7.0)}) == (Outcome.BEST, ["rcp"])


def test_a_clear_win_each_is_a_trade_off():
    assert judged({"rcp": (1.5, 6.5), "bmiq": (1.0, 7.0)}) == (Outcome.TRADE_OFF, ["bmiq", "rcp"])


@pytest.mark.parametrize(
    ("lead", "conditions"),
    [(0.05, {}), (0.3, {"margin": 0.004}), (0.3, {"n_pairs": 500})],
    ids=["trivial", "uncertain", "few pairs"],
)
def test_a_lead_that_is_not_clear_leaves_a_tie(lead, conditions):
    assert judged({"rcp": (1.0, 7.0), "bmiq": (1.0 + lead, 7.0)}, **conditions) == (
        Outcome.TIE,
        ["rcp", "bmiq"],
    )


def test_below_five_samples_a_lead_must_show_in_every_sample():
    scores = {"rcp": (1.0, 7.0), "bmiq": (1.5, 7.0)}
    assert judged(scores, n=3, margin=np.nan) == (Outcome.BEST, ["rcp"])
    assert judged(scores, n=3, margin=np.nan, share=2 / 3) == (Outcome.NO_GAIN, [])


def test_a_method_that_is_no_better_than_nothing_is_not_recommended():
    assert judged({"swan": (4.5, 8.0)}) == (Outcome.NO_GAIN, [])


def test_swan_may_narrow_type_1_but_gains_nothing_by_it():
    scores = {"rcp": (1.0, 7.0), "swan": (0.96, 6.72)}
    assert judged(scores) == (Outcome.BEST, ["swan"])
    assert judged(scores, type1={"swan": 0.96}) == (Outcome.TIE, ["rcp", "swan"])


@pytest.mark.parametrize("pull", [0, 0.05, 0.3])
def test_differences_kept_recovers_the_shrinkage_under_any_map(pull):
    rng = np.random.default_rng(1)
    before = (rng.uniform(0.1, 0.9, 5000) + rng.normal(0, 0.02, (8, 5000))).clip(0.01, 0.99)
    before[rng.random(before.shape) < 0.1] = np.nan
    after = before ** rng.uniform(0.99, 1.01, (8, 1)) ** 2
    after = np.sin(after * np.pi / 2) ** 2
    after += pull * (mean_of(after, axis=0) - after)

    assert differences_kept(before, after) == pytest.approx(1 - pull, abs=0.015)


def evidence_of(named, *, with_values=True):
    matrices, labels = list(named.values()), list(named)
    bias = evaluate_bias(matrices, labels=labels)
    return gather_evidence(matrices if with_values else [], [bias], {}, labels, None)


@pytest.fixture(scope="module")
def shrunk(changed):
    def shrink(matrix, towards, probes, kept):
        beta = matrix.arrays[BETA].copy()
        columns = matrix.probes.type2 if probes == "type II" else slice(None)
        centre = mean_of(beta[:, columns], axis=0) if towards == "mean" else 0.5
        beta[:, columns] = centre + kept * (beta[:, columns] - centre)
        return changed(matrix, beta=beta)

    return shrink


@pytest.fixture(scope="module")
def ordinary(matrices, changed):
    return {method: changed(matrix, rows=slice(8)) for method, matrix in matrices.items()}


SHRINKINGS = list(product(["mean", "0.5"], ["all", "type II"]))


@pytest.mark.parametrize("kept", [0.5, 0.95])
@pytest.mark.parametrize("base", ["raw", "rcp"])
@pytest.mark.parametrize(("towards", "probes"), SHRINKINGS)
def test_a_shrunk_matrix_is_ruled_out(ordinary, shrunk, towards, probes, base, kept):
    named = {
        "raw": ordinary["raw"],
        "rcp": ordinary["rcp"],
        "shrunk": shrunk(ordinary[base], towards, probes, kept),
    }

    conclusions = conclude(evidence_of(named))

    assert conclusions.headline == "RCP reduced the bias"
    assert any(reason.startswith("shrunk is ruled out") for reason in conclusions.reasons)


@pytest.mark.parametrize(("towards", "probes"), SHRINKINGS)
def test_shrunk_rcp_does_not_win_when_rcp_itself_is_absent(ordinary, shrunk, towards, probes):
    named = {
        "raw": ordinary["raw"],
        "bmiq": ordinary["bmiq"],
        "shrunk": shrunk(ordinary["rcp"], towards, probes, 0.9),
    }
    assert evidence_of(named).verdict.leaders == ["bmiq"]


@pytest.mark.parametrize(("towards", "probes"), SHRINKINGS)
def test_the_evaluation_alone_shows_strong_shrinkage(ordinary, shrunk, towards, probes):
    named = {"raw": ordinary["raw"], "shrunk": shrunk(ordinary["rcp"], towards, probes, 0.7)}
    assert conclude(evidence_of(named, with_values=False)).headline == "No method can be recommended"


def test_no_real_method_is_ruled_out_or_the_input_called_corrected(matrices):
    verdict = evidence_of(matrices).verdict
    assert sorted(verdict.ranked) == ["bmiq", "pbc", "pqm", "rcp", "swan"]
    assert verdict.leaders


@pytest.mark.parametrize("method", ["rcp", "bmiq"])
def test_corrected_values_are_recognised_as_input(ordinary, changed, method):
    conclusions = conclude(evidence_of({"raw": changed(ordinary[method], method="raw")}))
    assert conclusions.headline == "The input appears to be corrected already"


def test_on_real_arrays_only_the_shrunk_matrices_are_ruled_out(
    saliva_signals, tmp_path, load, changed, shrunk
):
    named = {"raw": load(saliva_signals)}
    for method in ("rcp", "bmiq", "swan", "pqm"):
        run_tool(f"{method}-normalize", saliva_signals, "-o", tmp_path / f"{method}.h5ad")
        named[method] = load(tmp_path / f"{method}.h5ad")
    # RCP stretches these arrays a little too far, so this matrix scores as well as RCP does.
    named["narrowed"] = shrunk(named["rcp"], "0.5", "type II", 0.98)
    named["averaged"] = shrunk(named["pqm"], "mean", "type II", 0.95)

    verdict = evidence_of(named).verdict

    assert set(verdict.shrunk) == {"narrowed", "averaged"}
    assert verdict.outcome is not Outcome.CORRECTED_ALREADY
    again = evidence_of({"raw": changed(named["bmiq"], method="raw")})
    assert again.verdict.outcome is Outcome.CORRECTED_ALREADY
