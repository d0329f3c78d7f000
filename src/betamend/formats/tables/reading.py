"""Open a table of values in any format."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from betamend.formats.tables.columns import Role
from betamend.formats.tables.delimited import read_delimited
from betamend.formats.tables.table import MOST_TEXT, Table
from betamend.formats.text import read_blocks
from betamend.formats.unpack import magic_of

_BLOCK_BYTES = 2 << 20


@contextmanager
def open_table(path: Path, *, expected: Role | None, samples_in_rows: bool) -> Iterator[Table]:
    """`expected` is what plain columns hold; by default beta values, unless their names say otherwise."""
    if magic_of(path).startswith(b"PAR1\x15"):
        from betamend.formats.tables.parquet import read_parquet

        yield read_parquet(path, expected=expected, samples_in_rows=samples_in_rows)
        return
    with closing(read_blocks(path, most_bytes=MOST_TEXT, size=_BLOCK_BYTES)) as blocks:
        yield read_delimited(
            path, blocks, block_bytes=_BLOCK_BYTES, expected=expected, samples_in_rows=samples_in_rows
        )
