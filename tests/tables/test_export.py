import gzip
import subprocess
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pytest

from support import EXECUTABLES, read_tsv, run_tool, save_changed


@pytest.fixture
def export(importer, save, tmp_path):
    def export(table, name, *options, exits=0):
        importer(save(table))
        export.messages = run_tool(
            "matrix-export", importer.output, "-o", tmp_path / name, *options, exits=exits
        )
        return tmp_path / name

    return export


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.tsv.gz", "OUT.CSV.GZ", "out.parquet"])
@pytest.mark.parametrize("n_samples", [1, 3])
def test_values_read_back_as_the_same_float32(name, n_samples, betas, export, importer):
    table = betas.iloc[:, :n_samples].astype(np.float32) ** 3
    table.iloc[:3, 0] = np.array([1e-45, 1e-9, 1 - 2**-24], np.float32)
    table.iloc[-1] = np.nan
    path = export(table, name)

    if name.endswith("parquet"):
        found = pd.DataFrame(pl.read_parquet(path).to_dict(as_series=False)).set_index("probe_id")
    else:
        found = pd.read_csv(path, sep="\t" if "tsv" in name else ",", index_col=0)
    pd.testing.assert_frame_equal(found.astype(np.float32), table, check_exact=True)
    importer.gives(table, path)


def test_text_is_as_short_as_it_can_be(export):
    text = "probe_id\tA\tB\ncg00000001\t0.12345\tNA\ncg00000002\tNA\t0.99999994\n"
    assert export(text, "out.tsv").read_text() == text


def test_gzip_is_one_stream_whatever_the_threads(small_study, tmp_path):
    run_tool("matrix-export", small_study, "-o", tmp_path / "plain.tsv")
    run_tool("matrix-export", small_study, "-o", tmp_path / "one.tsv.gz", "--threads", 1)
    command = [EXECUTABLES / "matrix-export", small_study, "-qo", tmp_path / "four.tsv.gz", "--threads", "4"]
    subprocess.run(command, check=True)

    packed = (tmp_path / "one.tsv.gz").read_bytes()
    assert packed == (tmp_path / "four.tsv.gz").read_bytes()
    assert (
        zlib.decompress(packed, wbits=31) == gzip.decompress(packed) == (tmp_path / "plain.tsv").read_bytes()
    )


@pytest.mark.usefixtures("any_block_size")
def test_m_values_are_finite_and_keep_their_order(betas, export):
    betas.iloc[6, 1] = 0.0001
    found = read_tsv(export(betas, "m.tsv", "--m-values"))

    betas.iloc[4, 1], betas.iloc[5, 1] = 0.0001, 0.999
    np.testing.assert_allclose(found, np.log2(betas / (1 - betas)), atol=1e-4)


def test_m_values_of_a_sample_with_only_ends(export):
    found = read_tsv(export("id\tA\tB\ncg00000001\t0\tNA\ncg00000002\t1\tNA\n", "m.tsv", "--m-values"))
    np.testing.assert_allclose(found, [[-np.log2(999), np.nan], [np.log2(999), np.nan]], atol=1e-4)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.parquet"])
def test_awkward_names_come_back_and_are_no_formulas(name, betas, export, importer):
    betas.columns = ["=1+1", 'a,"b"\tc', "probe_id"]
    betas.index = ["@probe", "100%b, null", *betas.index[2:]]
    importer.use_probes(betas.index)
    path = export(betas, name)

    if not name.endswith("parquet"):
        found = pd.read_csv(path, sep="\t" if "tsv" in name else ",", index_col=0)
        assert (found.columns[0], *found.index[:2]) == ("'=1+1", "'@probe", "100%b, null")
        assert "apostrophe" in export.messages
    importer.gives(betas, path)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("mean", [0.4, 0.55, np.nan]), ("median", [0.2, 0.55, np.nan]), ("first", [0.1, np.nan, np.nan])],
)
def test_replicate_probes_collapse_by_the_named_rule(rule, expected, export, importer, tmp_path):
    ids = ["cg00000002_TC11", "cg00000001_BC21", "cg00000002_TC110", "ctl_10714330_NORM_T", "cg00000002_BO12"]
    values = {
        "A": [0.1, 0.3, 0.9, 0.5, 0.2],
        "B": [None, 0.3, 0.5, 0.5, 0.6],
        "C": [None, 0.3, None, 0.5, None],
    }
    importer.use_probes(ids)
    found = read_tsv(export(pd.DataFrame(values, ids), "out.tsv", "--collapse", rule))

    assert list(found.index) == ["cg00000002", "cg00000001", "ctl_10714330_NORM_T"]
    np.testing.assert_allclose(found, [expected, [0.3] * 3, [0.5] * 3], atol=1e-7)
    assert f"5 probes to 3 plain IDs by the rule '{rule}'" in export.messages
    assert [path.name for path in tmp_path.glob("*out*")] == ["out.tsv"]


def test_replicate_probes_stay_apart_by_default(export, importer):
    importer.use_probes(ids := ["cg00002033_TC11", "cg00002033_TC12"])
    found = read_tsv(export(pd.DataFrame({"A": [0.25, 0.5]}, ids), "out.tsv"))
    assert found["A"].to_dict() == dict(zip(ids, [0.25, 0.5], strict=True))


def test_an_unknown_format_is_bad_usage(betas, export):
    assert not export(betas, "out.xlsx", exits=2).exists()


def test_too_many_samples_for_parquet(betas, export, monkeypatch):
    monkeypatch.setattr("betamend.operations.export._MOST_PARQUET_CHUNKS", 4)
    monkeypatch.setattr("betamend.operations.export._BLOCK_CELLS", len(betas))
    assert not export(betas, "out.parquet", exits=1).exists()
    assert "limited to 2 samples" in export.messages


@pytest.mark.parametrize("name", ["out.tsv", "out.parquet"])
def test_a_bad_value_leaves_no_table(name, small_study, tmp_path):
    def spoil(data):
        data.X[-1, -1] = 7

    save_changed(small_study, tmp_path / "bad.h5ad", spoil)
    assert "outside 0..1" in run_tool("matrix-export", tmp_path / "bad.h5ad", "-o", tmp_path / name, exits=1)
    assert not (tmp_path / name).exists()
