"""Several tables at once, signals and detection p-values."""

import resource

import numpy as np
import pandas as pd
import pytest
from openpyxl.chart import BarChart

pytestmark = pytest.mark.usefixtures("any_block_size")


@pytest.fixture
def meth(betas):
    return (5000 * betas).round()


@pytest.fixture
def unmeth(betas):
    return (7000 * (1 - betas)).round()


@pytest.fixture
def p_values(betas):
    p = pd.DataFrame(0.0, betas.index, betas.columns)
    p.iloc[7, 0], p.iloc[8, 1], p.iloc[35, 2] = 0.01, 0.02, 0.6
    return p


def interleaved(**tables):
    columns = {sample + ending: table[sample] for sample in "ABC" for ending, table in tables.items()}
    return pd.DataFrame(columns)


def test_tables_are_joined_by_probe_id(betas, save, importer):
    parts = [betas[["A"]][:35], betas[["B"]][::-1], betas[["C"]][2:].T]
    found = importer(*(save(part, f"{n}.tsv") for n, part in enumerate(parts)))

    assert list(found.index[:35]) == list(betas.index[:35])
    betas.iloc[35:, 0] = betas.iloc[:2, 2] = np.nan
    np.testing.assert_array_equal(found.loc[betas.index], betas.astype(np.float32))
    assert "up to 5 of the 40 probes are absent" in importer.messages


def test_many_gdc_files_need_few_open_files(betas, save, importer):
    cohort = pd.DataFrame({f"id-{n}": np.roll(betas["A"], n) for n in range(120)}, betas.index)
    files = [
        save(
            cohort[name].to_csv(sep="\t", header=False, na_rep="NA"),
            f"{name}.methylation_array.sesame.level3betas.txt",
        )
        for name in cohort
    ]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        importer.gives(cohort, *files, "--threads", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert importer.messages.count("without a header") == 1


def test_tables_of_different_arrays_are_not_mixed(betas, save, importer):
    message = importer.refusal(save(betas[["A"]][:20], "450k.tsv"), save(betas[["B"]], "epic.tsv"))
    assert "450k.tsv': only 20 of the 40 probes" in message
    assert "epic.tsv" in message


def test_a_sample_in_two_tables_is_refused(betas, save, importer):
    message = importer.refusal(save(betas, "1.tsv"), save(betas[["B"]], "2.tsv"))
    assert "2.tsv: repeated sample names: 'B'" in message


@pytest.mark.parametrize("turned", [False, True])
def test_signals_in_two_files_are_matched_by_name(turned, meth, unmeth, save, importer):
    shuffled = unmeth.sample(frac=1, random_state=1)[["C", "A", "B"]]
    files = ("--meth", save(meth, "m"), "--unmeth", save(shuffled.T if turned else shuffled, "u"))
    importer.gives(meth / (meth + unmeth + 50), *files, "--offset", 50, atol=1e-7)

    np.testing.assert_array_equal(importer.matrix.layers["meth"], meth.T)
    np.testing.assert_array_equal(importer.matrix.layers["unmeth"], unmeth.T)
    assert importer.matrix.uns["betamend"]["offset"] == 50


def test_a_probe_with_one_signal_is_missing(meth, unmeth, save, importer):
    files = ("--meth", save(meth[:-1], "m"), "--unmeth", save(unmeth[1:], "u"))
    importer.gives(meth[:-1] / (meth[:-1] + unmeth[1:] + 100), *files, atol=1e-7)


def test_signal_files_that_do_not_belong_together(betas, meth, unmeth, save, importer):
    m, u = save(meth, "m"), save(unmeth, "u")
    assert "only one of the --meth and --unmeth tables has 'C'" in importer.refusal(
        "--meth", m, "--unmeth", save(unmeth[["A", "B"]])
    )
    assert "has 'D'" in importer.refusal("--meth", m, "--unmeth", save(unmeth.assign(D=5)))
    assert "they are beta values" in importer.refusal("--meth", save(betas), "--unmeth", u)
    swapped = save(unmeth.add_suffix(" Unmethylated signal"))
    assert "no column holds methylated signals" in importer.refusal("--meth", swapped, "--unmeth", m)
    assert "same file" in importer.refusal("--meth", m, "--unmeth", m, exits=2)
    assert "both --meth and --unmeth" in importer.refusal("--meth", m, exits=2)
    assert "--meth and --unmeth" in importer.refusal(m)
    assert "--meth and --unmeth" in importer.refusal(save(meth.add_suffix(".Signal_B")))


def test_negative_signals_count_as_zero(meth, unmeth, save, importer):
    meth.iloc[0, 0], unmeth.iloc[1, 1] = -30, -500
    files = ("--meth", save(meth, "m"), "--unmeth", save(unmeth, "u"))
    importer.gives(meth.clip(0) / (meth.clip(0) + unmeth.clip(0) + 100), *files, atol=1e-7)
    assert importer.matrix.layers["meth"][0, 0] == 0
    assert "2 negative signals" in importer.messages


@pytest.mark.parametrize(
    "endings",
    [
        (" Unmethylated Signal", " Methylated Signal", " Detection Pval"),
        ("_UNMETHYLATED-SIGNAL", "_METHYLATED-SIGNAL", "_detection_p_value"),
        (".Signal_A", ".Signal_B", ".Detection.Pval"),
    ],
)
def test_detection_masks_beta_values_but_not_signals(endings, meth, unmeth, p_values, save, importer):
    table = save(interleaved(**dict(zip(endings, (unmeth, meth, p_values), strict=True))))
    expected = meth / (meth + unmeth + 100)

    importer.gives(expected.mask(p_values > 0.01), table, atol=1e-7)
    np.testing.assert_array_equal(importer.matrix.layers["meth"], meth.T)
    assert importer.matrix.obs["masked_share"].tolist() == [0, 1 / 40, 1 / 40]
    importer.gives(expected.mask(p_values > 0.05), table, "--detection-p", 0.05, atol=1e-7)
    importer.gives(expected, table, "--no-mask", atol=1e-7)


def test_p_values_without_a_sample_name_belong_to_the_column_before(betas, p_values, save, importer):
    table = interleaved(**{"": betas, "p": p_values})
    table.columns = ["A", "Detection Pval", "B", "Detection Pval", "C", "Detection Pval.2"]
    importer.gives(betas.mask(p_values > 0.01), save(table))


def test_p_values_beside_the_methylated_signals_of_two_files(meth, unmeth, p_values, save, importer):
    m = save(interleaved(**{" Methylated": meth, " Detection Pval": p_values})[:-1], "m")
    expected = (meth[:-1] / (meth + unmeth + 100)).mask(p_values > 0.01)
    importer.gives(expected, "--meth", m, "--unmeth", save(unmeth[::-1], "u"), atol=1e-7)


@pytest.mark.parametrize("in_both", [False, True])
def test_p_values_beside_the_unmethylated_signals_of_two_files(
    in_both, meth, unmeth, p_values, save, importer
):
    m = save(interleaved(**{" Methylated": meth, " Detection Pval": p_values}) if in_both else meth, "m")
    u = save(interleaved(**{" Unmethylated": unmeth, " Detection Pval": p_values})[:0:-1], "u")
    expected = (meth / (meth + unmeth[1:] + 100)).mask(p_values > 0.01).loc[meth.index]
    importer.gives(expected, "--meth", m, "--unmeth", u, atol=1e-7)

    counted = p_values if in_both else p_values[1:]
    np.testing.assert_allclose(importer.matrix.obs["masked_share"], (counted > 0.01).sum() / len(meth))


def test_a_workbook_with_samples_on_two_sheets_is_refused(betas, importer, tmp_path):
    def write(second):
        with pd.ExcelWriter(tmp_path / "study.xlsx") as workbook:
            betas[["A", "B"]].to_excel(workbook, sheet_name="plate 1")
            second.to_excel(workbook, sheet_name="more")
            pd.DataFrame().to_excel(workbook, sheet_name="empty")
            workbook.book.create_chartsheet("chart").add_chart(BarChart())
        return tmp_path / "study.xlsx"

    assert "'more' has values for probes too" in importer.refusal(write(betas[["C"]]))
    importer.gives(betas[["A", "B"]], write(pd.DataFrame({"gene": "TP53"}, betas.index)), atol=1e-7)


def test_signals_and_beta_values_are_not_mixed(betas, meth, unmeth, save, importer):
    signals = save(interleaved(**{".Signal_A": unmeth, ".Signal_B": meth}), "signals")
    assert "each kind by itself" in importer.refusal(signals, save(betas.add_prefix("other")))


@pytest.mark.parametrize("mark", [",", "."])
def test_thousands_separators_are_not_taken_for_decimals(mark, meth, unmeth, save, importer):
    grouped = meth.map(lambda signal: f"{signal:,.0f}".replace(",", mark))
    assert "thousands" in importer.refusal("--meth", save(grouped, "m"), "--unmeth", save(unmeth, "u"))


def test_threads_change_no_byte(meth, unmeth, save, importer):
    files = ("--meth", save(meth, "m"), "--unmeth", save(unmeth[::-1], "u"))
    importer(*files, "--threads", 1)
    single = importer.output.read_bytes()
    importer(*files, "--threads", 3)
    assert importer.output.read_bytes() == single


def test_signals_left_of_the_ids_are_no_row_numbers(meth, unmeth, save, importer):
    meth, unmeth = meth[6:30].astype(int), unmeth[6:30].astype(int)
    m = save(meth.assign(ID_REF=meth.index).reset_index(drop=True), "m")
    importer.gives(meth / (meth + unmeth + 100), "--meth", m, "--unmeth", save(unmeth, "u"), atol=1e-7)
