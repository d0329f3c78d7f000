"""Sample sheets, and how their rows find their samples."""

import openpyxl
import pytest
from idat_support import mutations

from betamend.errors import BetamendError
from betamend.formats.sheet import join_sheet, read_sheet
from betamend.frame import Frame, as_text

ILLUMINA = """\
[Header],,,,,
Sample,not the header,,,,
,,
[Data],,,,,
Sample_Name,Sample_Group,Sentrix_ID,Sentrix_Position,status,age
007,case,200144450018,R01C01,ill,041
NA,control,200144450018,R02C01,well,
"""
ARRAYS = ["200144450018_R01C01", "200144450018_R02C01"]


@pytest.fixture
def sheet(tmp_path):
    def sheet(content):
        (tmp_path / "sheet.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / "sheet.csv")

    return sheet


def joined(sheet, names, **options):
    obs = join_sheet(Frame(as_text(names)), sheet, **options)
    return {"": obs.index.tolist()} | {name: obs[name].tolist() for name in obs.columns}


def test_illuminas_sheet_keeps_its_text(sheet):
    obs = joined(sheet(ILLUMINA), ARRAYS[::-1])

    assert obs[""] == ["NA", "007"]
    assert (obs["group"], obs["age"], obs["sheet_status"]) == (
        ["control", "case"],
        ["", "041"],
        ["well", "ill"],
    )
    assert "status" not in obs


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("[Data]", "[DATA]"),
        lambda text: text.replace(",", "\t").replace("\n", "\t\n\n"),
        lambda text: text.replace(",", " , ").replace("R0", "r0"),
        lambda text: "Sample sheet for the study\n\n" + text[text.index("Sample_Name") :],
        lambda text: "Sample,plate 1,,,,\n" + text[text.index("Sample_Name") :],
        lambda text: text.replace("Sentrix_ID,Sentrix_Position", "SentrixBarcode_A,SentrixPosition_A"),
        lambda text: text.replace("Sentrix_ID,Sentrix_Position", "slide.id,ARRAY"),
        lambda text: text.replace("18,", "18.0,"),
        lambda text: text + "[Notes],,\nscanned twice\n",
    ],
)
def test_ways_of_saving_give_the_same_samples(sheet, save):
    obs = joined(sheet(save(ILLUMINA)), ARRAYS)

    assert (obs[""], obs["group"], obs["age"]) == (["007", "NA"], ["case", "control"], ["041", ""])


def test_workbook_with_barcodes_as_numbers(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["My study"],
        [],
        ["Sample Name", "Sentrix_ID", "Sentrix_Position"],
        ["007", 200144450018, "R01C01"],
    ):
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")

    assert joined(read_sheet(tmp_path / "sheet.xlsx"), ARRAYS[:1])[""] == ["007"]


@pytest.mark.parametrize(
    ("name", "n_rows", "in_data", "sample", "column", "value"),
    [
        ("ChAMP_lung_test_set", 8, "7990895118_R01C02", "T4", "group", "T"),
        (
            "EpiSmokEr_samplesheet_GSE42861",
            6,
            "7800246085_R02C01",
            "GSM1051538_7800246085_R02C01",
            "Age",
            "47",
        ),
        ("GSE147391_GPL21145_samplesheet", 16, "GSM4429897", "Grade II rep2", "gender", "Male"),
        ("GSE69852_samplesheet", 6, "GSM1711363_9247377085_R04C02", "Sample_2", "GSM_ID", "GSM1711363"),
        ("minfiDataEPIC_SampleSheet", 3, "X200144450019_R07C01", "NA12878.2", "group", "Group2"),
        ("minfiData_SampleSheet", 6, "5723646053_R06C02", "GroupB_2", "sheet_status", "cancer"),
        (
            "nfcore_GSE43976_minfi_SampleSheet",
            4,
            "GSM1075839_6929689021_R02C01",
            "GSM1075839",
            "person",
            "SAMPLE_2",
        ),
    ],
)
def test_real_sheets(public, name, n_rows, in_data, sample, column, value):
    real = read_sheet(public / f"data/formats/sample_sheets/{name}.csv")
    obs = joined(real, [in_data])

    assert (len(real.rows), obs[""], obs[column]) == (n_rows, [sample], [value])
    assert joined(real, [sample]) == obs  # the same sheet serves again once it has renamed the samples


def test_columns_with_a_meaning_are_made_uniform(sheet):
    text = "Sample;Replicate Group;SET;expected_level\na;NA;Discovery;0,5\nb;r1;;100%\nc;r1;NA;\n"

    assert joined(sheet(text), ["a", "b", "c"]) == {
        "": ["a", "b", "c"],
        "replicate_group": ["", "r1", "r1"],
        "set": ["discovery", "", ""],
        "expected_level": ["0.5", "1", ""],
    }


@pytest.mark.parametrize(
    "text",
    [
        '"","group"\n"S-1","x"\n',
        '"sample" "group"\n"1" "S-1" "x"\n',
        ",sample,group\n0,S-1,x\n",
        "group\tage\nS-1\tx\t3\n",
    ],
)
@pytest.mark.parametrize("name", ["S-1", "S.1"])
def test_row_names_and_numbers_of_r_and_pandas(sheet, text, name):
    obs = joined(sheet(text), [name])

    assert (obs[""], obs["group"]) == (["S-1"], ["x"])


def test_numbers_as_row_names_are_sample_names_if_nothing_else_is(sheet):
    assert joined(sheet('"","group"\n"101","x"\n'), ["101"])["group"] == ["x"]


def test_arrays_that_share_a_name_go_by_barcode_and_position(sheet, caplog):
    obs = joined(sheet(ILLUMINA.replace("NA,", "007,") + "B,,1,R01C01\n"), [*ARRAYS, "B"])

    assert (obs[""], obs["Sample_Name"]) == ([*ARRAYS, "B"], ["007", "007", "B"])
    assert "replicates" in caplog.text


@pytest.mark.parametrize("mark", ["-", ".", "None", "NULL", "n/a", "#N/A", "<NA>"])
def test_marks_for_nothing_make_no_replicates(sheet, mark):
    obs = joined(sheet(f"sample,replicate_group,set,expected_level\na,{mark},{mark},{mark}\n"), ["a"])

    assert obs == {"": ["a"], "replicate_group": [""], "set": [""], "expected_level": [""]}


def test_groups_may_be_called_null_or_none(sheet):
    obs = joined(sheet("sample,group\na,null\nb,None\nc,-\nd,#N/A\n"), list("abcd"))

    assert obs["group"] == ["null", "None", "-", ""]


def test_a_column_without_a_heading_is_kept_unless_it_is_empty(sheet):
    obs = joined(sheet("sample,,age,,\na,,41,rescanned,\nb,,50\n"), ["a", "b"])

    assert obs == {"": ["a", "b"], "age": ["41", "50"], "column_4": ["rescanned", ""]}


def test_rows_without_a_name_leave_the_datas(sheet):
    assert joined(sheet(ILLUMINA.replace("007", "")), [f"GSM1_{ARRAYS[0]}"])[""] == [f"GSM1_{ARRAYS[0]}"]


def test_samples_on_one_side_only_are_named_and_kept(sheet, caplog):
    described = sheet("sample,group\na,x\nb,y\n")
    obs = join_sheet(Frame(as_text(["c", "a"]), {"group": as_text(["old", "old"])}), described)

    assert obs["group"].tolist() == ["old", "x"]
    assert "no row for 'c'" in caplog.text
    assert "no data for 'b'" in caplog.text
    assert described.absent_from(["c", "a"]) == ["b"]
    with pytest.raises(BetamendError, match="the sheet has 'a', 'b', the data 'c'"):
        joined(described, ["c"])
    assert joined(described, ["c"], batch=True) == {"": ["c"], "group": [""]}


def test_an_exact_name_wins_and_a_tie_is_refused(sheet):
    described = sheet("sample,group\nGSM1,x\n")

    assert joined(described, ["GSM1_b", "GSM1", "GSM12"])["group"] == ["", "x", ""]
    with pytest.raises(BetamendError, match="fits both 'GSM1_a' and 'GSM1_b'"):
        joined(described, ["GSM1_a", "GSM1_b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a sample sheet"),
        ("who,age\na,1\n", "name the column of sample names 'sample'"),
        ("sample,group\n", "no samples"),
        ("sample,group\na,x\n,y\n", "line 3 does not say which sample"),
        ("sample\na\nb\na\n", "repeated sample names: 'a'"),
        ("sample,Group,group\na,x,y\n", "repeated columns"),
        ("sample,note\na,x\nb,y,z\n", "line 3 has 3 cells"),
        ('sample,note\na,"x\nb,y\nc,z\n', "quote"),
        ("sample,set\na,training\n", "line 2: set is 'training'"),
        ("sample,expected_level\na,50\n", "line 2: expected_level is '50'"),
        ("sample,expected_level\na,inf\n", "from 0 to 1"),
        (ILLUMINA.replace("200144450018,R02", "2.00144E+11,R02"), "line 7: the barcode .* Excel"),
        (ILLUMINA.replace("R02", "R01"), "same array: '200144450018_R01C01'"),
        ('sample,Basename\na,"c(""x/a"", ""y/a"")"\n', "x/a.*y/a"),
        ("sample,idat_red,idat_grn\na,a_Grn.idat,a_Red.idat\n", "green column"),
        ("sample,idat_red,idat_grn\na,a_Red.idat,b_Grn.idat\n", "one array's files"),
        ("sample\n" + "a\n" * 100_001, "limit of 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(sheet, text, cause):
    with pytest.raises(BetamendError, match=f"sheet.csv: .*{cause}"):
        sheet(text)


@pytest.mark.parametrize(
    "text",
    [ILLUMINA, "sample_id,idat_red,idat_green,expected_level\na,x/a_Red.idat,x/a_Grn.idat,0.5\nb,,,1\n"],
    ids=len,
)
def test_fuzzed_sheets_are_read_or_refused(sheet, text):
    refused = 0
    for data in mutations(text.encode(), 500, seed=4, alphabet=b'\t\n\r ,;"[]/\\.E+01\0\xff'):
        try:
            assert len(joined(sheet(data), ARRAYS, batch=True)[""]) == 2
        except BetamendError:
            refused += 1
    assert 50 < refused < 500
