"""Faulty tables are refused with their place and cause."""

import gzip
import io
import logging
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from betamend.errors import BetamendError
from betamend.formats.tables.reading import open_table
from betamend.formats.text import read_all
from support import run_tool


def with_line(table, number, line):
    lines = table.to_csv(sep="\t", na_rep="NA", float_format="%.5f").split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("number", [2, 3, 37])
@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        ("0.1\t0.2", " has 3 columns, but the header has 4"),
        ("0.1\t0.2\t0.3\t0.4", " has 5 columns, but the header has 4"),
        ("0.1\tfailed\t0.3", ", column 3 ('cg00000100', 'B'): 'failed' is not a number"),
        ("0.10000\t0.2000x\t0.30000", ", column 3 ('cg00000100', 'B'): '0.2000x' is not a number"),
        ("0.1\t0.2\t1.5", ", column 4 (probe 'cg00000100', sample 'C'): value 1.5 is outside 0..1"),
        ("inf\t0.2\t0.3", ", column 2 (probe 'cg00000100', sample 'A'): value inf is outside 0..1"),
    ],
)
def test_faulty_row(number, cells, complaint, betas, save, importer):
    path = save(with_line(betas, number, f"cg00000100\t{cells}"))
    assert f"{path}: line {number}{complaint}" in importer.refusal(path)


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("words", [["failed"], ["failed", "low signal", "n.d."]])
@pytest.mark.parametrize(("form", "row"), [("write_csv", "line 32"), ("write_parquet", "row 31")])
def test_a_sample_that_starts_with_words_is_not_taken_for_annotation(words, form, row, betas, save, importer):
    table = betas.assign(B=(words * 30)[:30] + ["0.25"] * (len(betas) - 30), build="hg19")
    getattr(pl.DataFrame(table.reset_index().to_dict("list")), form)(content := io.BytesIO())

    complaint = importer.refusal(save(content.getvalue()))

    assert f"'B' looks like annotation, but has the value 0.25 in {row}, column 3" in complaint


def test_a_sample_named_like_annotation_is_not_left_out_for_its_first_gaps(betas, save, importer):
    table = betas.assign(DMR=[np.nan] * 30 + [0.25] * (len(betas) - 30))
    assert "'DMR' looks like annotation, but has the value 0.25 in line 32" in importer.refusal(save(table))


@pytest.mark.usefixtures("any_block_size")
def test_line_numbers_count_titles_and_empty_lines(betas, save, importer):
    text = "Title\n\n" + with_line(betas, 30, "\n\n\t0.1\t0.2\t0.3")
    assert "line 34, column 1: no probe ID" in importer.refusal(save(text.replace("\n", "\r\n")))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda t: 100 * t, "--scale percent"),
        (lambda t: 8 * t - 4, "--scale m"),
        (lambda t: t.rename(index={"cg00000009": "cg00000001"}), "repeated probe names: 'cg00000001'"),
        (lambda t: t.rename(columns={"C": "A"}), "repeated sample names: 'A'"),
        (lambda t: t.rename(columns={"C": "A"}).T, "repeated sample names: 'A'"),
        (lambda t: t.rename(columns={"B": ""}), "column 3 has values but no name"),
        (lambda t: t.assign(B="5%"), "line 2, column 3"),
        (lambda t: t[[]], "no samples"),
        (lambda t: t[:0], "empty"),
        (lambda t: "", "empty"),
        (lambda t: t.to_csv(header=False), "no header above it names the samples"),
        (lambda t: t.to_csv()[:-12], "line 41 has 3 columns"),
        (lambda t: t.to_csv().replace(",C\n", "\n"), "column 4 has values but no name"),
        (lambda t: gzip.compress(t.to_csv().encode())[:-20], "damaged or cut short"),
        (lambda t: gzip.compress(t.to_csv().encode())[:-8] + bytes(8), "damaged or cut short"),
        (lambda t: t.to_csv().encode("utf-16"), "save it as 'CSV UTF-8'"),
        (lambda t: t.rename(columns={"A": "ä"}).to_csv().encode("latin-1"), "line 1 is not UTF-8"),
        (lambda t: b"PAR1\x15" + bytes(50), "Parquet file is damaged"),
        (lambda t: b"\x89HDF\r\n", "HDF5"),
    ],
)
def test_faulty_table(change, complaint, betas, save, importer):
    assert complaint in importer.refusal(save(change(betas)))


@pytest.mark.parametrize("scale", ["m", "percent"])
def test_beta_values_are_not_rescaled(scale, betas, save, importer):
    assert "they are beta values" in importer.refusal(save(betas), "--scale", scale)


def test_signals_are_no_m_values(betas, save, importer):
    assert "is no M-value" in importer.refusal(save(9000 * betas), "--scale", "m")


def test_the_output_may_not_be_the_table(betas, save, manifest):
    path = save(betas)
    assert "also an input" in run_tool("matrix-import", path, "--manifest", manifest, "-o", path, exits=1)


@pytest.mark.parametrize(
    ("limit", "value", "complaint"),
    [
        ("tables.table.MOST_PROBES", 39, "limit of 39 probes"),
        ("tables.table.MOST_SAMPLES", 2, "limit of 2 samples"),
        ("tables.reading.MOST_TEXT", 500, "holds more than the limit"),
    ],
)
def test_limits(limit, value, complaint, betas, save, importer, monkeypatch):
    monkeypatch.setattr(f"betamend.formats.{limit}", value)
    assert complaint in importer.refusal(save(betas))


def test_an_endless_line_is_refused(save):
    with pytest.raises(BetamendError, match="a line is longer than the limit of 64 MB"):
        read_all(save(gzip.compress(b"0" * (1 << 20)) * 1000), most_bytes=1 << 40)


def mutated(data, random):
    pieces = [b"\t", b"\n", b"\r", b'"', b",", b" ", b"#", b"N", b"\0", b"\xff", b"e99", b"-", b"", b"\n\n"]
    data = bytearray(data)
    for _ in range(random.integers(1, 5)):
        start = int(random.random() ** 2 * len(data))
        data[start : start + random.choice([0, 1, 1, 9, 60, 10_000])] = pieces[random.integers(len(pieces))]
    return bytes(data)


def test_mutated_tables_are_read_or_refused_cleanly(betas, save, caplog):
    caplog.set_level(logging.CRITICAL)
    betas[:30].to_excel(workbook := io.BytesIO())
    pl.DataFrame(betas.reset_index().to_dict("list")).write_parquet(parquet := io.BytesIO())
    signals = (999 * betas).round().set_axis(["A.Signal_A", "A.Signal_B", "A.Detection Pval"], axis=1)
    texts = [
        betas.to_csv(sep="\t", na_rep="NA", float_format="%.5f"),
        betas.to_csv(sep=" ", index_label=False, na_rep="NA", quoting=2),
        betas.T.to_csv(sep=";", decimal=","),
        betas["A"].to_csv(header=False),
        betas[:3].rename(index=lambda probe: probe[-1] + "x").to_csv(),
        f"!Sample_title,a\n!series_matrix_table_begin\n{signals.to_csv()}!series_matrix_table_end\n",
    ]
    seeds = [
        *map(str.encode, texts),
        gzip.compress(texts[0].encode()),
        workbook.getvalue(),
        parquet.getvalue(),
    ]
    random, n_read = np.random.default_rng(4), 0
    for trial in range(900):
        path = save(mutated(seeds[trial % len(seeds)], random))
        with suppress(BetamendError), open_table(path, expected=None, samples_in_rows=False) as table:
            for block in table.map_blocks(lambda block: block, 1):
                assert {part.shape for part in block.values.values()} == {
                    (len(block.samples), len(block.probes))
                }
            n_read += 1
    assert 50 < n_read < 850
