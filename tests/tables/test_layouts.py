"""One table, saved in the ways that people and programs save it."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

pytestmark = pytest.mark.usefixtures("any_block_size")


def tsv(table, **options):
    return table.to_csv(**{"sep": "\t", "na_rep": "NA"} | options)


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("study/betas.txt", text)
        archive.writestr("__MACOSX/study/._betas.txt", text)
    return packed.getvalue()


def workbook(table):
    table.to_excel(packed := io.BytesIO(), startrow=2)
    return packed.getvalue()


def parquet(table):
    pl.DataFrame({name: table[name].tolist() for name in table}).write_parquet(packed := io.BytesIO())
    return packed.getvalue()


def r_table(table, **options):
    return tsv(table, index_label=False, quoting=csv.QUOTE_NONNUMERIC, **options).replace('"NA"', "NA")


FORMS = {
    "tabs": tsv,
    "five decimals": lambda t: tsv(t, float_format="%.5f"),
    "many decimals": lambda t: tsv(t, float_format="%.15f"),
    "exponents": lambda t: tsv(t, float_format="%.5E"),
    "pandas": lambda t: t.rename_axis(None).to_csv(),
    "pandas with row numbers twice": lambda t: (
        t.reset_index().rename_axis("Unnamed: 0").reset_index().to_csv()
    ),
    "IDs last": lambda t: tsv(t.assign(probe_id=t.index), index=False),
    "write.table": lambda t: r_table(t, sep=" "),
    "write.table with tabs": r_table,
    "write.table with decimal commas": lambda t: tsv(t, sep=" ", index_label=False, decimal=","),
    "write.csv2": lambda t: tsv(t.rename_axis(None), sep=";", decimal=","),
    "quoted decimal commas": lambda t: tsv(t, sep=",", decimal=","),
    "all quoted": lambda t: t.to_csv(quoting=csv.QUOTE_ALL),
    "bars": lambda t: tsv(t, sep="|"),
    "aligned": lambda t: t.reset_index().to_string(index=False),
    "padded": lambda t: tsv(t).replace("\t", " , "),
    "null": lambda t: tsv(t, na_rep="null"),
    "#N/A": lambda t: tsv(t, na_rep="#N/A"),
    "BOM and CRLF": lambda t: "\ufeff" + tsv(t, lineterminator="\r\n"),
    "CR": lambda t: tsv(t, lineterminator="\r"),
    "no last line end": lambda t: tsv(t).rstrip(),
    "empty rows": lambda t: "\n" + tsv(t).replace("\n", "\n\n\t\t\t\n"),
    "trailing tabs": lambda t: tsv(t).replace("\n", "\t\n"),
    "trailing tabs below the header": lambda t: tsv(t).replace("\n", "\t\n").replace("\t\n", "\n", 1),
    "titles": lambda t: "My study, 2024\t\t\t\nVersion\t1.1\n\n" + tsv(t.rename_axis("CpG")),
    "comments": lambda t: "# made\tby\tR\t4\n" + tsv(t).replace("cg00000025", "# half\t1\t2\t3\ncg00000025"),
    "commented header": lambda t: "#" + tsv(t),
    "annotation": lambda t: tsv(t.assign(CHR=1, MAPINFO=123456, Remarks="TP53, or not"), sep=","),
    "samples in rows": lambda t: tsv(t.T.rename_axis("sample")),
    "samples in rows, from R": lambda t: r_table(t.T, sep=" "),
    "samples in rows, from pandas": lambda t: t.T.rename_axis("name").assign(age=40).reset_index().to_csv(),
    "gzip": lambda t: gzip.compress(tsv(t).encode()),
    "gzip in members": lambda t: gzip.compress(tsv(t)[:99].encode()) + gzip.compress(tsv(t)[99:].encode()),
    "zip": lambda t: zipped(tsv(t)),
    "xlsx": workbook,
    "Parquet": lambda t: parquet(t.reset_index()),
    "Parquet from pandas": lambda t: parquet(t.assign(__index_level_0__=t.index)),
    "Parquet with samples in rows": lambda t: parquet(t.T.rename_axis("sample").reset_index()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(form, betas, save, importer):
    importer.gives(betas, save(FORMS[form](betas)))


@pytest.mark.parametrize("form", ["tabs", "write.table", "write.csv2", "samples in rows", "Parquet"])
@pytest.mark.parametrize("n_samples", [1, 2])
def test_narrow_tables(form, n_samples, betas, save, importer):
    narrow = betas.iloc[:, :n_samples]
    importer.gives(narrow, save(FORMS[form](narrow)))


@pytest.mark.parametrize("form", ["tabs", "pandas", "samples in rows", "xlsx"])
@pytest.mark.parametrize(
    "names",
    [
        ["007", "203953180012", "1e5"],
        ["NA", "null", "1.50"],
        ['a "b"', "c,d;e", "Müller 1"],
        ["fully methylated", "fully unmethylated", "TGF_beta"],
        ["index", "gene 1", "light intensity"],
        ["#1", "#2", "3"],
    ],
)
def test_sample_names_stay_as_typed(form, names, betas, save, importer):
    betas.columns = names
    importer.gives(betas, save(FORMS[form](betas)))


@pytest.mark.parametrize("form", ["tabs", "pandas", "write.table", "titles", "Parquet"])
def test_a_custom_arrays_probe_ids(form, betas, save, importer):
    betas.index = pd.Index([*(f"site-{n}" for n in range(5)), *betas.index[5:]], name="probe_id")
    for table in (betas, betas[:5]):
        importer.use_probes(betas.index)
        importer.gives(table, save(FORMS[form](table)))


def test_samples_in_rows_by_option(betas, save, importer):
    betas.index = [f"site-{n}" for n in range(len(betas))]
    importer.use_probes(betas.index)
    importer.gives(betas, save(betas.T), "--samples-in-rows")
    assert "samples in rows" in importer.messages


def test_percentages_and_m_values_by_option(betas, save, importer):
    importer.gives(betas, save(100 * betas), "--scale", "percent", atol=1e-7)
    with np.errstate(divide="ignore"):
        m_values = np.log2(betas / (1 - betas))
    importer.gives(betas, save(m_values), "--scale", "m", atol=2e-7)
    assert "M-values" in importer.messages


def test_epicv2_ids_are_preferred_to_their_repeated_names(save, importer):
    importer.use_probes(ids := ["cg00002033_TC11", "cg00002033_TC12"])
    table = save(f"Name\tIlmnID\tA\ncg00002033\t{ids[0]}\t0.25\ncg00002033\t{ids[1]}\t0.5\n")
    importer.gives(pd.DataFrame({"A": [0.25, 0.5]}, ids), table)


SERIES = """!Series_title\t"Of cg00000001"
!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"A"\t"B"\t"C"
!Sample_characteristics_ch1\t"age: 7"\t"status: case"\t"age: 09"
!Sample_characteristics_ch1\t"status: control"\t""\t"time: 10:30"
!Sample_data_processing\t"BMIQ"\t"BMIQ"\t"BMIQ"
!series_matrix_table_begin
"""


def test_series_matrix(betas, save, importer):
    text = SERIES + tsv(betas.rename_axis("ID_REF"), na_rep="")
    importer.gives(betas, save(text + "!series_matrix_table_end\n"))

    assert importer.matrix.obs.to_dict("list") == {
        "title": ["one", "two", "three"],
        "age": ["7", "", "09"],
        "source_status": ["control", "case", ""],
        "time": ["", "", "10:30"],
        "status": ["ok"] * 3,
    }
    assert importer.matrix.uns["betamend"]["source_note"] == "BMIQ"
    assert "note on processing reads: BMIQ" in importer.messages
    assert "cut short" in importer.refusal(save(text))
    empty = SERIES + '"ID_REF"\t"A"\t"B"\t"C"\n!series_matrix_table_end\n'
    assert "supplementary files" in importer.refusal(save(empty))


def test_genomestudio_report_ends_before_its_controls(betas, save, importer):
    profile = tsv(betas.add_suffix(".AVG_Beta").rename_axis("TargetID"))
    text = f"[Header]\nGSGX Version\t1.9\n[Sample Methylation Profile]\n{profile}[Control Probe Profile]\n"
    importer.gives(betas, save(text + "TargetID\tA.Signal_Grn\nNEGATIVE\t200\n"))
    assert "GenomeStudio report" in importer.messages


def test_a_sample_is_named_by_a_file_name_that_is_not_utf8(betas, save, importer):
    path = save(betas[["A"]].set_axis(["beta"], axis=1), "Zo\udceb.tsv")
    importer.gives(betas[["A"]].set_axis(["Zo?"], axis=1), path, "--quiet")


def test_older_gdc_file_is_named_by_its_barcode(betas, save, importer):
    barcode = "TCGA-AA-A004-01A-01D-A00B-05"
    table = betas[["A"]].set_axis(["Beta_value"], axis=1).assign(Chromosome="*", Start=-1, Gene_Symbol=".")
    path = save(table.rename_axis("Composite Element REF"), f"jhu-usc.edu_COAD.lvl-3.{barcode}.gdc_hg38.txt")
    importer.gives(betas[["A"]].set_axis([barcode], axis=1), path)


@pytest.mark.parametrize("name", ["C_beta_value", "P1_MAF", "CGI_7", "Distant_met"])
def test_a_sample_is_not_left_out_for_its_name(betas, save, importer, name):
    if name.startswith(("CGI", "Distant")):
        betas.iloc[:25, 2] = np.nan  # all the rows by which columns are judged
    betas = betas.rename(columns={"C": name})
    importer.gives(betas, save(betas.assign(CpG_maf=0.25, CGI_Coordinate=np.nan)))
