"""Which samples the report singles out, and what it says of unusual studies."""

from dataclasses import replace

import numpy as np
import pytest

from betamend.frame import Frame, as_text
from betamend.operations.report_evidence import gather_evidence
from betamend.report.conclusions import conclude
from betamend.store.matrix import BETA


def conclusions_of(*matrices):
    return conclude(gather_evidence(matrices, [], {}, [], None))


def test_only_the_failed_array_is_flagged_and_control_dnas_are_excused(matrices):
    conclusions = conclusions_of(matrices["raw"], matrices["rcp"], matrices["bmiq"])

    (reason,) = conclusions.flagged["failed1"]
    assert list(conclusions.flagged) == ["failed1"]
    assert reason.startswith("Failed under RCP: neighbouring probes do not agree")
    assert reason.endswith("It also failed under BMIQ.")
    assert conclusions.samples.startswith("Of 15 samples, 1 failed. BMIQ could not fit 2 control DNAs")


def test_a_failed_array_is_found_without_any_correction(matrices):
    conclusions = conclusions_of(matrices["raw"])

    assert conclusions.headline == "No correction was applied"
    assert list(conclusions.flagged) == ["failed1"]
    assert conclusions.flagged["failed1"][0].startswith("Neighbouring probes agree poorly")


def test_replicates_of_two_people_are_flagged(matrices, changed):
    raw = changed(matrices["raw"], rows=slice(12))
    groups = raw.obs.text("replicate_group").tolist()
    first, second = [row for row, group in enumerate(groups) if not group][:2]
    groups[first] = groups[second] = "swapped"

    flagged = conclusions_of(changed(raw, replicate_group=groups)).flagged

    assert set(flagged) == set(raw.obs.index[[first, second]].tolist())
    assert (
        f"SNP probes disagree with those of its replicate {raw.obs.index[second]}"
        in flagged[raw.obs.index[first]][0]
    )


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("masked_share", 0.25, "25% of its values are unreliable (study median: 1%)."),
        ("median_meth", 100.0, "Weak signal: 22% of the study's median intensity."),
        (
            "bisulfite_conversion",
            0.75,
            "Its bisulfite conversion controls score low: 0.75 (study median: 0.90).",
        ),
    ],
)
def test_quality_outliers_are_flagged(matrices, changed, column, value, reason):
    raw = changed(matrices["raw"], rows=slice(4))
    sound = {
        "masked_share": 0.01,
        "median_meth": 4000.0,
        "median_unmeth": 1000.0,
        "bisulfite_conversion": 0.9,
    }
    columns = {
        name: [usual, value if name == column else usual, usual, usual] for name, usual in sound.items()
    }

    assert conclusions_of(changed(raw, **columns)).flagged == {raw.obs.index[1]: [reason]}


def test_a_sample_left_uncorrected_is_a_poor_fit(matrices, changed):
    raw, rcp = (changed(matrices[method], rows=slice(8)) for method in ("raw", "rcp"))
    beta = rcp.arrays[BETA].copy()
    beta[2, rcp.probes.type2] = raw.arrays[BETA][2, rcp.probes.type2] ** 1.2

    flagged = conclusions_of(raw, changed(rcp, beta=beta)).flagged

    assert list(flagged) == [raw.obs.index[2]]
    assert flagged[raw.obs.index[2]][0].startswith("RCP fits it poorly")


def test_an_unreadable_sample_is_named_once_with_its_cause(matrices, changed):
    status = ["ok", "unreadable: the file is cut short", "ok"]
    raw, rcp = (changed(changed(matrices[m], rows=slice(3)), status=status) for m in ("raw", "rcp"))

    assert conclusions_of(raw, rcp).flagged == {
        raw.obs.index[1]: ["Could not be used: the file is cut short."]
    }


def test_a_method_that_failed_wholly_does_not_taint_the_samples(matrices, changed):
    raw, rcp, bmiq = (changed(matrices[method], rows=slice(8)) for method in ("raw", "rcp", "bmiq"))
    bmiq = changed(bmiq, status=["failed: no peak"] * 8)

    with_rcp, alone = conclusions_of(raw, rcp, bmiq), conclusions_of(raw, bmiq)

    assert (with_rcp.headline, with_rcp.flagged) == ("RCP reduced the bias", {})
    assert f"BMIQ corrected no sample. For {raw.obs.index[0]}: no peak." in with_rcp.cautions
    assert (alone.headline, len(alone.flagged)) == ("No sample could be corrected", 8)


def test_a_method_that_fits_few_samples_is_not_ranked(matrices, changed):
    raw, rcp, bmiq = (changed(matrices[method], rows=slice(8)) for method in ("raw", "rcp", "bmiq"))

    conclusions = conclusions_of(raw, changed(rcp, status=["ok"] * 2 + ["failed: no pairs"] * 6), bmiq)

    assert conclusions.headline == "BMIQ reduced the bias"
    assert conclusions.reasons[-1].startswith("RCP is ruled out: it failed on half or more")


def test_probes_without_positions_give_the_bias_but_no_ranking(matrices, changed):
    def unmapped(matrix):
        var = Frame(matrix.probes.ids, {"design": as_text(matrix.probes.var["design"])})
        return replace(changed(matrix, rows=np.arange(3)), probes=replace(matrix.probes, var=var))

    conclusions = conclusions_of(unmapped(matrices["raw"]), unmapped(matrices["bmiq"]))

    assert conclusions.headline == "The methods cannot be ranked on this study"
    assert "methylated peaks" in conclusions.bias


def test_a_failed_array_alone_is_not_taken_for_corrected_data(matrices, changed):
    rows = matrices["raw"].obs.index == "failed1"
    conclusions = conclusions_of(*(changed(matrices[method], rows=rows) for method in ("raw", "rcp")))
    assert conclusions.headline == "No sample could be corrected"


def test_a_sample_without_values_is_flagged_without_any_correction(matrices, changed):
    beta = matrices["raw"].arrays[BETA].copy()
    beta[1] = np.nan
    raw = changed(matrices["raw"], beta=beta, rows=slice(3))
    assert list(conclusions_of(raw).flagged) == [raw.obs.index[1]]


def test_samples_that_some_matrix_lacks_are_mentioned(matrices, changed):
    raw, rcp = changed(matrices["raw"], rows=slice(8)), changed(matrices["rcp"], rows=slice(5))
    assert "The comparison omits 3 samples that not every matrix has." in conclusions_of(raw, rcp).cautions
