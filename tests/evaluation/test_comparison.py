"""What all evaluations share: matching matrices, failures, and the files."""

import numpy as np
import pandas as pd
import pytest

from betamend.errors import BetamendError
from betamend.formats.results import Evaluation, read_table, write_table
from betamend.frame import columns_of
from support import ROOT, run_tool, save_changed

KINDS = ("bias", "replicates", "standards", "signal")
LABELS = ("--label", "raw", "--label", "copy")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_no_byte_and_the_manual_names_every_file_column_and_metric(study, evaluate, kind):
    known = ("--known", study.folder / "known.tsv") if kind == "standards" else ()
    one, three = (evaluate(kind, *study.files[:2], *known, "--threads", threads) for threads in (1, 3))

    assert contents(one.folder) == contents(three.folder)
    evaluation = Evaluation.read(one.folder)
    assert (evaluation.kind, list(evaluation.tables["summary"])) == (
        kind,
        ["method", "design", "metric", "value"],
    )
    assert np.isfinite(evaluation.tables["summary"]["value"]).all()
    names = set(evaluation.tables["summary"]["metric"])
    for path in one.folder.glob("*.tsv*"):
        columns = pd.read_csv(path, sep="\t", nrows=0).columns.str.replace(
            "^(raw|rcp)_", "<method>_", regex=True
        )
        names |= {path.name, *(column for column in columns if not column.startswith("0."))}
    manual = (ROOT / "docs/evaluation.md").read_text()
    assert not [name for name in names if f"`{name}`" not in manual]


@pytest.mark.parametrize("kind", KINDS)
def test_a_shuffled_copy_with_gaps_is_compared_on_the_shared_values(study, evaluate, tmp_path, kind):
    rng = np.random.default_rng(0)

    def shuffle_and_mask(data):
        data.X[data.X > 0.95] = np.nan
        return data[rng.permutation(data.n_obs)[1:], rng.permutation(data.n_vars)[10:]]

    copy = save_changed(study.files[0], tmp_path / "copy.h5ad", shuffle_and_mask)

    found = evaluate(kind, study.files[0], copy, *LABELS)

    figures = found["summary"].pivot(index=["metric", "design"], columns="method", values="value")
    assert figures["copy"].tolist() == figures["raw"].tolist()
    assert (found["tests"]["difference"] == 0).all()
    assert "warning: samples that not every matrix has" in found.messages
    assert "probes that not every matrix has" in found.note_on("all")


@pytest.mark.parametrize("kind", KINDS)
def test_a_method_that_failed_wholly_costs_the_others_nothing(study, evaluate, tmp_path, kind):
    def fail(data):
        data.obs["status"] = "failed: for this test"

    failed = save_changed(study.files[2], tmp_path / "failed.h5ad", fail)

    summary = evaluate(kind, study.files[0], failed)["summary"]

    alone = evaluate(kind, study.files[0])["summary"]
    pd.testing.assert_frame_equal(summary.query("method == 'raw'"), alone)
    counts = summary.query("method == 'bmiq'").set_index("metric")["value"]
    assert counts.index.str.startswith("n_").all()
    assert counts.filter(like="n_failed").item() > 0
    only = evaluate(kind, failed, "--if-possible")
    assert kind == "signal" or only["summary"]["metric"].str.startswith("n_").all()


def test_two_matrices_of_one_method_need_labels(study, evaluate):
    raw = study.files[0]

    assert (
        "both be called 'raw'; give each matrix its own name" in evaluate("bias", raw, raw, exits=2).messages
    )
    assert "2 times, not 1" in evaluate("bias", raw, raw, "--label", "one", exits=2).messages


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: setattr(data, "obs_names", "other" + data.obs_names), "no sample in common"),
        (lambda data: setattr(data, "var_names", "other" + data.var_names), "no probe in common"),
        (lambda data: data.var.__setitem__("design", "II"), "import both with the same manifest"),
    ],
)
def test_matrices_of_different_studies_are_refused(small_study, evaluate, tmp_path, change, message):
    other = save_changed(small_study, tmp_path / "other.h5ad", change)

    found = evaluate("bias", small_study, other, *LABELS, exits=1)

    assert message in found.messages
    assert not found.folder.exists()


def test_a_sheet_of_some_samples_replaces_the_groups_in_the_matrix(small_study, evaluate, tmp_path):
    (tmp_path / "sheet.csv").write_text("sample,replicate_group\nS002,x\nS002_rep,x\nabsent,x\n")

    found = evaluate("replicates", small_study, "--samples", tmp_path / "sheet.csv")

    assert found.figures("n_replicate_pairs") == {"raw": 1}
    assert "'absent'" in found.messages


def test_names_stay_text(tmp_path):
    names = ["=1+1", "'=1", "+x", "-", "@a", "'quoted", "007", "NA", "", 'tab\t"and" <b>x</b>', "é"]
    table = pd.DataFrame({"sample": names, "=value": np.r_[np.nan, 1e-300, np.arange(9)]})

    write_table(tmp_path / "table.tsv", columns_of(table))

    cells = pd.read_csv(tmp_path / "table.tsv", sep="\t", header=None, dtype=str, keep_default_na=False)
    assert not cells.stack().str.match("[-=+@]").any()
    found = read_table(tmp_path / "table.tsv")
    assert found["sample"].tolist() == names
    np.testing.assert_allclose(found.iloc[:, 1], table["=value"])


def test_a_folder_that_is_no_evaluation_is_refused(tmp_path):
    with pytest.raises(BetamendError, match="not a folder written by"):
        Evaluation.read(tmp_path)


def test_another_evaluations_folder_is_not_overwritten(small_study, evaluate):
    folder = evaluate("bias", small_study).folder
    before = contents(folder)

    assert "would overwrite" in run_tool("evaluate-replicates", small_study, "-o", folder, exits=1)
    assert contents(folder) == before
