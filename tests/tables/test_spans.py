"""A large plain table is read in ranges, side by side, with the results and messages of a small one."""

import pytest

from betamend.formats.spans import spans_below

pytestmark = pytest.mark.usefixtures("any_block_size")


@pytest.mark.parametrize("block_bytes", [1, 2, 3, 5, 7])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_spans_hold_each_line_once_and_know_its_number(save, block_bytes, end):
    lines = ["title", "header", *("x" * length for length in (3, 0, 0, 1, 40, 7, 8, 9, 2)), "last"]
    seen = b""
    for span in spans_below(save(end.join(lines)), 2, block_bytes):
        if text := b"".join(span.blocks()):
            assert span.first_line() == 3 + seen.count(b"\n")
        seen += text
    assert seen.decode() == "\n".join(lines[2:])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_late_fault_is_named_by_its_line(importer, save, betas, threads):
    betas.iloc[37, 1] = 7
    message = importer.refusal(save(f"title\n\n{betas.to_csv()}"), "--threads", threads)
    assert "line 41, column 3 (probe 'cg00000037', sample 'B')" in message


def test_nothing_after_the_end_mark_counts(importer, save, betas):
    text = f"{betas.to_csv()}!series_matrix_table_end\n{(betas * 9).to_csv()}"
    importer.gives(betas, save(text), "--threads", 3)


def test_rows_that_a_fork_cannot_parse_are_read(importer, save, betas):
    wide = betas[["B"] * 30].add([n * 1e-9 for n in range(30)]).clip(upper=1).set_axis(range(30), axis=1)
    wide = wide.add_prefix("S")
    text = wide[:20].to_csv() + wide[20:].to_csv(header=False, float_format="%.10e")
    importer.gives(wide, save(text), "--threads", 3, atol=1e-7)
