"""`qc-report` as a user calls it, and the page that it writes."""

import base64
import json
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

from betamend import __version__
from betamend.formats.results import Evaluation, read_table
from betamend.frame import as_text, columns_of
from betamend.operations.report import write_report
from support import TEST_DATA, read_tsv, run_tool


def files(study, *methods):
    return [study / f"matrices/{method}.h5ad" for method in methods]


@pytest.fixture(scope="module")
def page(study, parse):
    return parse((study / "report.html").read_text(encoding="ascii"))


def test_the_verdict_comes_first_then_every_figure_then_the_methods(page):
    parts = [
        "Samples.",
        "Bias.",
        "Samples to look at",
        "failed1",
        "Smaller is better",
        "In detail",
        "Methods, for a paper",
    ]
    places = [page.text.index(part) for part in parts]
    assert places == sorted(places)
    assert page.figures == [
        *("Beta values by probe type", "Bias in each sample", "What each correction does"),
        *("Neighbouring probes in a cluster", "Agreement of technical replicates"),
        *("Accuracy against standards", "Differences between groups"),
    ]


def test_the_figures_are_those_of_the_evaluation(page, study):
    summary = (
        read_table(study / "evaluation/bias/summary.tsv").set_index(["method", "metric"])["value"].to_dict()
    )
    for title, method in (("Uncorrected", "raw"), ("RCP", "rcp"), ("SWAN", "swan")):
        gap, difference = (100 * summary[method, metric] for metric in ("quantile_gap", "pair_abs_diff"))
        assert f" {title} {gap:.2f} {difference:.2f} " in page.text
    assert f"lie {100 * summary['raw', 'quantile_gap']:.2f} percentage points apart" in page.text


def test_the_page_needs_nothing_but_itself(page):
    addresses = [
        attributes[name] for _, attributes in page.tags for name in {"src", "href"} & set(attributes)
    ]
    assert all(address.startswith(("#", "data:image/png;base64,")) for address in addresses)
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert not re.search(r"url\(|@import", page.html)


def test_no_style_rule_shows_when_a_cleaner_strips_the_tags(page, parse):
    cleaned = parse(re.sub(r"</?style>", "", page.html)).text
    assert cleaned == page.text


def test_the_methods_paragraph_cites_what_was_used_and_nothing_else(page):
    paragraph, references = page.text.split("Methods, for a paper")[1].split("Dedeurwaerder S")
    assert f"processed with betamend {__version__}. The data are simulated." in paragraph
    assert (
        "RCP (999 quantiles) and PQM were fitted on pairs of type I and type II probes less than 25 bp"
        in paragraph
    )
    assert re.findall(r"doi:\S+/(\S+)", references) == [
        *("epi.11.105", "gb-2012-13-6-r44", "btw285", "1544-6115.1027", "bts680")
    ]


def test_idats_add_their_quality_and_preprocessing(tmp_path, report):
    idats, raw = TEST_DATA / "idat", tmp_path / "raw.h5ad"
    run_tool(
        "idat-import", idats, "--manifest", idats / "manifest.csv.gz", "--detection", "poobah", "-o", raw
    )

    page = report(raw)

    assert "Quality of the arrays" in page.figures
    assert "single-sample noob (Triche et al. 2013; Fortin et al. 2017)" in page.text
    assert "detection P-value above 0.05 (pOOBAH; Zhou et al. 2018) or fewer than 3 beads" in page.text


def test_tables_add_their_formula_and_mask(tmp_path, report):
    beta = read_tsv(TEST_DATA / "betas.tsv.gz").iloc[:, 0]
    columns = {"A Methylated signal": 9000 * beta, "A Unmethylated signal": 9000 * (1 - beta)}
    beta.to_frame().iloc[:, :0].assign(**columns, **{"A Detection Pval": 0.0}).to_csv(
        tmp_path / "signals.csv"
    )
    study = [tmp_path / "signals.csv", "--manifest", TEST_DATA / "manifest.tsv.gz"]
    run_tool("matrix-import", *study, "--detection-p", 0.05, "-o", tmp_path / "raw.h5ad")

    text = report(tmp_path / "raw.h5ad").text

    assert "tables of signals as M / (M + U + 100). Values with a detection P-value above 0.05 were" in text


def test_multiqc_does_not_count_samples_that_a_matrix_lacks(matrices, changed, tmp_path):
    given = [changed(matrices["raw"], rows=[0, 1, 2]), changed(matrices["rcp"], rows=[0, 1])]
    write_report(given, tmp_path / "report.html", multiqc=tmp_path)

    counts = json.loads((tmp_path / "betamend_status_mqc.json").read_text())["data"]
    assert counts == {"Uncorrected": {"ok": 3, "failed": 0}, "RCP": {"ok": 2, "failed": 0}}


def test_folders_give_the_same_bytes_whatever_the_threads_and_plot_settings(study, page, report):
    matrices = files(study, "raw", "rcp", "bmiq", "pbc", "swan", "pqm")
    with matplotlib.rc_context({"font.size": 20, "savefig.dpi": 30}):
        again = report(*matrices, study / "evaluation", "--threads", 1)
    assert again.html == page.html


def test_evaluation_folders_alone_make_a_report_which_says_how_to_get_the_rest(study, page, report, tmp_path):
    note = tmp_path / "swan.h5ad.skipped"
    note.write_text("swan-normalize\tit needs signals; import IDATs\n")

    alone = report(
        study / "evaluation/standards", "--evaluation", study / "evaluation/bias", "--skipped", note
    )

    assert re.search("<h2>.*", alone.html)[0] == re.search("<h2>.*", page.html)[0]
    assert "SWAN It needs signals; import IDATs." in alone.text
    assert "run evaluate-replicates and pass its folder" in alone.text


def test_one_sample_with_a_note_from_its_source_as_text_and_figures(matrices, changed, tmp_path, parse):
    raw, rcp = (changed(matrices[method], rows=slice(1)) for method in ("raw", "rcp"))
    raw = replace(raw, provenance=replace(raw.provenance, source_note="Normalized by <BMIQ> & ComBat"))

    write_report([raw, rcp], tmp_path / "report.html", text=tmp_path / "report.txt", figures=tmp_path / "png")

    page = parse((tmp_path / "report.html").read_text())
    for text in (page.text, " ".join((tmp_path / "report.txt").read_text(encoding="utf-8").split())):
        assert "RCP reduced the bias" in text
        assert "A test needs five independent samples" in text
        assert "Normalized by <BMIQ> & ComBat" in text
    assert base64.b64encode((tmp_path / "png/densities.png").read_bytes()).decode() in page.html


def test_matrices_take_the_labels_of_the_evaluation(study, report, tmp_path):
    matrices = files(study, "raw", "rcp")
    run_tool("evaluate-bias", *matrices, "--label", "before", "--label", "after", "-o", tmp_path / "bias")

    text = report(*matrices, tmp_path / "bias").text

    assert "after reduced the bias" in text
    assert "regression on correlated probes" in text


def test_mistaken_inputs_are_refused_and_leave_no_page(study, tmp_path):
    raw, rcp, bmiq = files(study, "raw", "rcp", "bmiq")
    bias, output = tmp_path / "bias", tmp_path / "report.html"
    run_tool("evaluate-bias", raw, rcp, "-o", bias)
    (tmp_path / "empty").mkdir()

    assert "the evaluations are of raw, rcp" in run_tool("qc-report", raw, bmiq, bias, "-o", output, exits=2)
    assert "two folders come from" in run_tool("qc-report", bias, study / "evaluation", "-o", output, exits=2)
    assert "not a folder written by" in run_tool("qc-report", raw, tmp_path / "empty", "-o", output, exits=1)
    assert "also an input" in run_tool("qc-report", bias, "-o", bias / "summary.tsv", exits=1)
    assert "same file" in run_tool("qc-report", bias, "-o", output, "--text", output, exits=2)
    (bias / "maps.tsv").unlink()
    assert "lacks maps.tsv; run evaluate-bias again" in run_tool("qc-report", bias, "-o", output, exits=1)
    assert not output.exists()


def test_the_page_stays_small_with_thousands_of_samples(study, tmp_path, parse):
    bias = Evaluation.read(study / "evaluation/bias")

    def repeated(table):
        if "sample" not in table or "cluster" in table:
            return table
        copies = table.iloc[np.tile(np.arange(len(table)), 200)].reset_index(drop=True)
        return copies.assign(
            sample=copies["sample"] + "_" + as_text(copies.index // len(table)).astype(object)
        )

    large = Evaluation("bias", {name: columns_of(repeated(table)) for name, table in bias.tables.items()})
    write_report([], tmp_path / "report.html", evaluations=[large])

    html = (tmp_path / "report.html").read_text()
    assert len(html) < 2_000_000
    assert "Of 3,000 samples, 200 failed." in html
    assert parse(re.sub(r"<details>.*?</details>", "", html, flags=re.DOTALL)).text.count("failed1") == 8
