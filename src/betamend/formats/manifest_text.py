"""Read the cells of a manifest, in any layout of manifest_layouts.py."""

import heapq
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import cast

import polars as pl

from betamend.errors import BetamendError, some_of
from betamend.formats.manifest import Manifest
from betamend.formats.manifest_columns import controls_from, probes_from
from betamend.formats.manifest_layouts import MISSING, ROW_NAMES, Layout, layout_of
from betamend.formats.spelling import spelling
from betamend.formats.text import Header, find_header, read_all, read_blocks, read_rows, split_cells
from betamend.frame import Frame
from betamend.probes import CONTROL_PREFIX

log = logging.getLogger(__name__)

MOST_PROBES = 3_000_000
MOST_BYTES = 2 << 30
MOST_COLUMNS = 1000
MOST_CONTROL_BYTES = 8 << 20

_BLOCK_BYTES = 1 << 20
_MOST_KEPT_BYTES = 400 << 20  # several times what EPICv2's cells take
_MOST_MEMBERS_TRIED = 10
_END_OF_PROBES = re.compile(rb'\n[" ]*(\[controls\]|!platform_table_end)', re.IGNORECASE)


def read_manifest(path: Path) -> Manifest:
    magic = _magic_of(path)
    if magic == b"BPM\x01" or ".bpm" in map(str.lower, path.suffixes):
        raise BetamendError(
            f"{path}: a .bpm file is the scanner's binary manifest; use the CSV manifest, "
            "which Illumina publishes beside it"
        )
    with ExitStack() as stack:
        text = _manifest_in_archive(path, stack) if magic.startswith(b"PK") else path
        blocks = stack.enter_context(closing(read_blocks(text, most_bytes=MOST_BYTES, size=_BLOCK_BYTES)))
        first = next(blocks, b"")
        header = find_header(first, _is_header)
        if header is None or (layout := layout_of(header.names)) is None:
            raise _not_a_manifest(first, path)
        table = _ProbeTable(layout, header, first[header.end :], path)
        cells, rest = table.read(chain([first[header.end :]], blocks))
        controls = _control_section(chain([rest], blocks), header.separator, path)
    is_control = cells["id"].str.starts_with(CONTROL_PREFIX)
    if is_control.any() and is_control.all():
        raise _only_controls(path)
    if is_control.any():
        if "address_a" in cells.columns:  # sesame's are named ctl_<address>_<type>
            rows = cells.filter(is_control).select("id", "address_a").iter_rows()
            controls += [(name, address, re.sub(r"^ctl_(\d+_?)?", "", name)) for name, address in rows]
        cells = cells.filter(~is_control)
    manifest = Manifest(str(path), probes_from(cells, layout, path), controls_from(controls, path))
    log.info("%s: %s manifest with %s probes", path, layout.name, f"{len(manifest.probes):,}")
    return manifest


def read_controls(path: Path) -> Frame:
    """Controls kept in a table of their own, with the columns `address`, `type` and perhaps a name."""
    data = read_all(path, most_bytes=MOST_CONTROL_BYTES)
    if (header := find_header(data, _is_control_header)) is None:
        raise BetamendError(f"{path}: a table of controls needs the columns 'address' and 'type'")
    names = list(map(spelling, header.names))
    rows = [dict(zip(names, cells, strict=False)) for _, cells in read_rows(data, header, path)]
    controls = [
        (row.get("probeid") or row.get("name", ""), row.get("address", ""), row.get("type", ""))
        for row in rows
    ]
    return controls_from(controls, path)


def _manifest_in_archive(path: Path, stack: ExitStack) -> Path:
    """Illumina zips other large tables and excerpts with it, so take the largest that has its header."""
    with suppress(zipfile.BadZipFile, RuntimeError):  # read_blocks explains these
        archive = stack.enter_context(zipfile.ZipFile(path))
        tables = [member for member in archive.infolist() if member.filename.lower().endswith(".csv")]
        for table in heapq.nlargest(_MOST_MEMBERS_TRIED, tables, key=lambda member: member.file_size):
            member = cast(Path, zipfile.Path(archive, table.filename))  # it opens like one
            with closing(read_blocks(member, most_bytes=MOST_BYTES, size=1 << 16)) as blocks:
                if find_header(next(blocks, b""), _is_header):
                    return member
    return path


def _is_header(names: list[str]) -> bool:
    return len(names) <= MOST_COLUMNS and layout_of(names) is not None


def _is_control_header(names: list[str]) -> bool:
    return {"address", "type"} <= set(map(spelling, names))


def _magic_of(path: Path) -> bytes:
    if not path.is_file():  # looking into a pipe would empty it
        return b""
    with path.open("rb") as file:
        return file.read(4)


def _only_controls(path: Path) -> BetamendError:
    return BetamendError(
        f"{path}: this lists only controls; add them to a manifest with manifest-import --controls"
    )


def _not_a_manifest(start: bytes, path: Path) -> BetamendError:
    if find_header(start, _is_control_header):
        return _only_controls(path)
    first = find_header(start, any)
    found = f"it starts with {some_of((n[:40] for n in first.names), len(first.names))}" if first else ""
    return BetamendError(
        f"{path}: this is not a manifest: {found or 'it is empty'}. A manifest has the columns probe_id, "
        "design, chrom, pos and island, or Illumina's (IlmnID, Infinium_Design_Type...), sesame's or "
        "Bioconductor's"
    )


class _ProbeTable:
    """Parses block by block and keeps only columns that have a role, since Illumina's files are large."""

    def __init__(self, layout: Layout, header: Header, body: bytes, path: Path) -> None:
        self._path, self._separator = path, header.separator
        first_row = split_cells(
            body.lstrip(b"\n").partition(b"\n")[0].decode(errors="replace"), header.separator
        )
        names = header.names
        if len(first_row) == len(names) + 1 and not _is_padded(first_row, layout, names):
            names = [ROW_NAMES, *names]
        self._width = len(names)
        self._columns = {"id": _id_column(layout, names, first_row), **layout.columns(names)}

    def read(self, blocks: Iterator[bytes]) -> tuple[pl.DataFrame, bytes]:
        """The probes' cells under their roles, and what follows them in the last block."""
        header = self._separator.join(f"c{number}" for number in range(self._width)).encode()
        parts, n_rows, n_bytes, rest = [], 0, 0, b""
        for block in blocks:
            text = b"\n".join((header, block))
            if end := _END_OF_PROBES.search(text) if b"[" in text or b"!" in text else None:
                text, rest = text[: end.start() + 1], text[end.start() + 1 :]
            cells = self._parse(text)
            n_rows, n_bytes = n_rows + len(cells), n_bytes + int(cells.estimated_size())
            if n_rows > MOST_PROBES or n_bytes > _MOST_KEPT_BYTES:
                raise BetamendError(
                    f"{self._path}: has more than the limit of {MOST_PROBES:,} rows, "
                    f"or of {_MOST_KEPT_BYTES >> 20} MB in the columns that are used"
                )
            parts.append(cells.filter(pl.any_horizontal(pl.all().is_not_null())))
            if end:
                break
        return pl.concat(parts), rest

    def _parse(self, text: bytes) -> pl.DataFrame:
        try:
            cells = pl.read_csv(
                text,
                separator=self._separator,
                columns=sorted(set(self._columns.values())),
                infer_schema=False,
                truncate_ragged_lines=True,
                encoding="utf8" if text.isascii() else "utf8-lossy",  # the first is faster
            )
        except pl.exceptions.PolarsError as error:
            raise BetamendError(
                f"{self._path}: the rows cannot be split into cells ({str(error).splitlines()[0][:200]}); "
                "look for an unclosed quote"
            ) from error
        cells = cells.select(**{role: pl.col(f"c{number}") for role, number in self._columns.items()})
        if b" " in text or b'"' in text:
            cells = cells.select(pl.all().str.strip_chars(' "').replace("", None))
        counts = {"sequence_a": "R", "sequence_b": "CG"}  # the sequences themselves would fill the memory
        return cells.with_columns(
            pl.when(~pl.col(role).is_in(MISSING)).then(
                pl.col(role).str.to_uppercase().str.count_matches(bases, literal=True)
            )
            for role, bases in counts.items()
            if role in self._columns
        )


def _is_padded(row: list[str], layout: Layout, names: list[str]) -> bool:
    """Is the row's extra cell a trailing separator, rather than R's row name in front?"""
    return not row[-1] and not (row[0].isdecimal() or layout.ids[0] == ROW_NAMES)


def _id_column(layout: Layout, names: list[str], first_row: list[str]) -> int:
    """The preferred column that holds more than row numbers."""
    columns = layout.id_columns(names)
    named = (n for n in columns if n < len(first_row) and first_row[n] and not first_row[n].isdecimal())
    return next(named, columns[-1])


def _control_section(blocks: Iterator[bytes], separator: str, path: Path) -> list[tuple[str, str, str]]:
    """Name, address and type of the rows below `[Controls]`, which have no header."""
    text = b""
    for block in blocks:
        if len(text := text + block) > MOST_CONTROL_BYTES:
            break
    marker, _, rows = text.partition(b"\n")
    if b"[" not in marker:
        return []
    if len(text) > MOST_CONTROL_BYTES:
        raise BetamendError(f"{path}: the controls exceed the limit of {MOST_CONTROL_BYTES >> 20} MB")
    cells = (
        [*split_cells(row, separator), "", "", "", ""] for row in rows.decode(errors="replace").split("\n")
    )
    return [(name, address, kind) for address, kind, _, name, *_ in cells if address or kind]
