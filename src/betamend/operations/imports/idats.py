"""`idat-import`."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError, SampleError, UsageError, some_of
from betamend.formats.idat_files import IdatPair, idats_below, idats_of_sheet, pair_up
from betamend.formats.idat_names import is_idat_name
from betamend.formats.sheet import Sheet, join_sheet, locates_arrays, read_sheet
from betamend.frame import Frame, as_text
from betamend.methods.preprocessing import (
    MASKED_SHARE,
    OFFSETS,
    QUALITY,
    Preprocessed,
    detection_threshold,
    preprocess,
)
from betamend.names import refuse_repeats
from betamend.operations.imports.idat_arrays import (
    BeadMaps,
    WrongArrayError,
    first_bead_type_count,
    refuse_unsuitable_manifest,
)
from betamend.operations.imports.manifest import ManifestSpec, load_manifest, manifest_files
from betamend.options.detection import DetectionOptions
from betamend.options.idats import IdatOptions
from betamend.parallel import map_in_order, with_progress
from betamend.samples import OK, STATUS, is_ok
from betamend.staging import staged_file
from betamend.store.matrix import BETA, METH, UNMETH
from betamend.store.provenance import Provenance
from betamend.store.writer import MatrixWriter, create_matrix

log = logging.getLogger(__name__)

_MOSTLY_MASKED = 0.5


def holds_idats(paths: Sequence[Path]) -> bool:
    """Is any of these an IDAT file, a folder that has some, or a sheet that leads to them?"""
    return any(
        any(idats_below(path)) if path.is_dir() else is_idat_name(path.name) or locates_arrays(path)
        for path in paths
    )


def import_idats(
    paths: Sequence[Path],
    output: Path,
    *,
    manifest: ManifestSpec,
    sheet: Path | None,
    options: IdatOptions,
    detection: DetectionOptions,
    batch: bool = False,
    threads: int | None = None,
) -> None:
    """`paths` are IDAT files, folders or a sheet. As one `batch` of many, all samples may be unreadable."""
    pairs, own_sheet = _find(paths)
    obs = Frame(as_text([pair.stem for pair in pairs]))
    if samples := (read_sheet(sheet) if sheet else own_sheet):
        obs = join_sheet(obs, samples, batch=batch, idats=True)
        refuse_repeats(obs.index, "sample", str(samples.path))
    loaded = load_manifest(manifest, n_bead_types=None if manifest else first_bead_type_count(pairs))
    refuse_unsuitable_manifest(loaded, options, detection)
    detection = replace(detection, detection_p=detection_threshold(options, detection))
    inputs = [path for pair in pairs for path in pair.files.values()]
    inputs += [*paths, *manifest_files(manifest), *([sheet] if sheet else [])]
    importer = _Importer(BeadMaps(loaded), loaded.var, options, detection)
    with create_matrix(output, len(pairs), inputs=inputs) as writer:
        try:
            obs = importer.write(pairs, obs, writer, threads)
        except WrongArrayError:
            raise importer.maps.refusal(pairs, threads) from None
        if not (batch or is_ok(obs).any()):
            raise BetamendError(f"no sample could be imported; {obs.index[0]!r} {obs[STATUS][0]}")
        provenance = Provenance(manifest_digest=loaded.digest, offset=OFFSETS[options.preprocess])
        writer.describe_samples(obs, provenance.after("idat-import", options, detection))
    log.info(
        "imported %d of %d samples, with %s probes", is_ok(obs).sum(), len(obs), f"{len(loaded.probes):,}"
    )


def list_arrays(sheet: Path, output: Path) -> None:
    """Write what the sheet points to, one a line and as written, for workflows that fetch the files.

    Any other file, such as a table of values, gives an empty list.
    """
    rows = read_sheet(sheet).rows if locates_arrays(sheet) else []
    lines = (line for row in rows for line in row.files or [row.array or row.identifiers[0]])
    with staged_file(output, inputs=[sheet]) as staged:
        staged.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _find(paths: Sequence[Path]) -> tuple[list[IdatPair], Sheet | None]:
    """The pairs, and the sheet among the paths. A sheet leads to the files only if it stands alone."""
    files: list[Path] = []
    others: list[Path] = []
    for path in paths:
        path.lstat()  # a mistyped path is an error, not an unreadable sample
        if path.is_dir():
            files += idats_below(path)
        else:
            (files if is_idat_name(path.name) else others).append(path)
    if len(others) > 1 or any({".tar", ".tgz", ".zip"}.intersection(path.suffixes) for path in others):
        raise UsageError(
            f"{some_of(others, len(others))}: expected IDAT files (*.idat, *.idat.gz), folders and at most "
            "one sample sheet; unpack archives first"
        )
    sheet = read_sheet(others[0]) if others else None
    if sheet and len(paths) == 1:
        files = idats_of_sheet(sheet)
    if not files:
        raise BetamendError(
            f"{some_of(paths, len(paths))}: found no IDAT files{' for this sheet' if sheet else ''}; "
            "name the folder that holds the *_Grn.idat and *_Red.idat files"
        )
    return pair_up(files), sheet


@dataclass(frozen=True)
class _Importer:
    maps: BeadMaps
    var: Frame
    options: IdatOptions
    detection: DetectionOptions

    def write(
        self, pairs: Sequence[IdatPair], obs: Frame, writer: MatrixWriter, threads: int | None
    ) -> Frame:
        """Write every sample, and return `obs` with their statuses and quality."""
        statuses, absent = [], []
        quality = {name: np.full(len(pairs), np.nan) for name in QUALITY}
        writer.reserve(len(self.var), (BETA, METH, UNMETH))

        def write_sample(row: int) -> tuple[str, Mapping[str, float], int]:
            status, sample, n_absent = self._sample(pairs[row])
            for key, values in ((BETA, sample.beta), (METH, sample.meth), (UNMETH, sample.unmeth)):
                writer.write_sample(row, values, key)
            return status, sample.quality, n_absent

        outcomes = map_in_order(
            write_sample,
            range(len(pairs)),
            threads=threads,
            meanwhile=lambda: writer.describe_probes(self.var),
        )
        with closing(outcomes):
            for row, (status, measured, n_absent) in enumerate(with_progress(outcomes, "IDATs", len(pairs))):
                for name, value in measured.items():
                    quality[name][row] = value
                statuses.append(status)
                absent.append(n_absent)
                if status != OK:
                    log.warning("sample %r %s. Its values are missing", obs.index[row], status)
                elif (masked := measured[MASKED_SHARE]) > _MOSTLY_MASKED:
                    log.warning("sample %r looks failed: %.0f%% is masked", obs.index[row], 100 * masked)
        if len(incomplete := obs.index[np.flatnonzero(absent)]):
            log.warning(
                "up to %s of the manifest's probes lack a bead address or colour, and are missing, in %s",
                *(f"{max(absent):,}", some_of(incomplete, len(incomplete))),
            )
        return obs.with_columns({STATUS: as_text(statuses), **quality})

    def _sample(self, pair: IdatPair) -> tuple[str, Preprocessed, int]:
        """The status, the values, and the number of probes that the scan lacks."""
        stage = "unreadable"
        try:
            scan = pair.read()
            beads = self.maps.of(scan.addresses)
            if misfit := self.maps.misfit(beads):
                raise WrongArrayError(misfit)
            stage = "failed"
            return OK, preprocess(scan, beads, self.options, self.detection), len(beads.absent)
        except SampleError as error:
            missing = np.full(len(self.var), np.nan, np.float32)
            return f"{stage}: {error}", Preprocessed(missing, missing, missing, {}), 0
