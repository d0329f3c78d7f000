"""Write a simulated study to files."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from isal import igzip

from betamend.frame import Frame, Labels, as_text
from betamend.options.simulation import SimulationOutputs, StudyDesign
from betamend.parallel import do_each, map_in_order, with_progress
from betamend.samples import OK, STATUS
from betamend.simulation.illumina import Chips
from betamend.simulation.study import BETA_OFFSET, Study
from betamend.staging import staged_folder
from betamend.store.matrix import BETA, METH, UNMETH, Matrix, open_matrix
from betamend.store.provenance import Provenance
from betamend.store.writer import create_matrix

log = logging.getLogger(__name__)

# What a matrix holds: the field of a `Measurement` under each of its keys.
_BETAS = {BETA: "beta"}
_SIGNALS = {BETA: "beta", METH: "meth", UNMETH: "unmeth"}
_TRUTH = {BETA: "truth"}

_DECIMALS = 5
_VALUES_PER_BLOCK = 4_000_000
_MOST_ROWS_PER_BLOCK = 50_000
_KNOWN_PROBES = 30


def simulate(
    outdir: Path, design: StudyDesign, outputs: SimulationOutputs, *, threads: int | None = None
) -> None:
    """Write the chosen files, in place of those of an earlier simulation in `outdir`."""
    wanted = outputs.wanted
    with staged_folder(outdir, tool="simulate", inputs=[]) as folder:
        study = Study(design)
        files = _Files(study, folder, outputs.plain, threads)
        only_idats = wanted == {"idats"}
        if not only_idats:
            files.write_annotation()
        if "betas" in wanted:
            files.write_tables(_BETAS, {"betas.tsv": BETA})
        if "signals" in wanted:
            files.write_tables(_SIGNALS, {"meth.tsv": METH, "unmeth.tsv": UNMETH})
        if "truth" in wanted:
            files.write_tables(_TRUTH, {"truth.tsv": BETA})
            files.write_differences()
        if "known" in wanted:
            files.write_known_values()
        if "matrix" in wanted:
            files.write_matrix(_BETAS, folder / "raw.h5ad")
        if "signal-matrix" in wanted:
            files.write_matrix(_SIGNALS, folder / "raw_signals.h5ad")
        if "idats" in wanted:
            files.write_idats(Path() if only_idats else Path("idat"))
    log.info("wrote %s simulated arrays of %s probes to %s", f"{len(study):,}", f"{design.probes:,}", outdir)


@dataclass(frozen=True)
class _Files:
    study: Study
    folder: Path
    plain: bool
    threads: int | None

    def write_annotation(self) -> None:
        self._write("manifest.tsv", [_as_tsv(self.study.probes.iloc[: self.study.design.probes])])
        self.study.sheet.to_csv(self.folder / "samples.csv", lineterminator="\n")

    def write_differences(self) -> None:
        differences = pd.DataFrame({"difference": self.study.group_difference}, self.study.probes.index)
        self._write("differences.tsv", [_as_tsv(differences, "%.3g")])

    def write_known_values(self) -> None:
        study = self.study
        rows = [row for row, sample in enumerate(study.samples) if sample.kind != "failed"]
        values = map_in_order(
            lambda row: study.measure(row).truth[:_KNOWN_PROBES].copy(), rows, threads=self.threads
        )
        index = pd.MultiIndex.from_product([study.sheet.index[rows], study.probes.index[:_KNOWN_PROBES]])
        known = pd.DataFrame({"beta": np.concatenate(list(values))}, index)
        (self.folder / "known.tsv").write_bytes(_as_tsv(known, f"%.{_DECIMALS}f"))

    def write_matrix(self, content: Mapping[str, str], path: Path) -> None:
        study = self.study

        def write_array(row: int) -> None:
            array = study.measure(row)
            for key, field in content.items():
                writer.write_sample(row, getattr(array, field), key)

        with create_matrix(path, len(study), inputs=[]) as writer:
            writer.reserve(len(study.probes), content)
            do_each(write_array, len(study), "simulating", threads=self.threads)
            provenance = Provenance(offset=BETA_OFFSET).after("betamend simulate", study.design)
            writer.describe_probes(_var(study))
            writer.describe_samples(_obs(study), provenance)

    def write_tables(self, content: Mapping[str, str], keys: Mapping[str, str]) -> None:
        """Arrays are made whole but tables run by probe, so the values pass through a matrix file."""
        with TemporaryDirectory(dir=self.folder) as scratch:
            self.write_matrix(content, path := Path(scratch, "values.h5ad"))
            with open_matrix(path) as matrix:
                for name, key in keys.items():
                    self._write(name, _table_text(matrix, key))

    def write_idats(self, subfolder: Path) -> None:
        chips = Chips(self.study)
        (self.folder / subfolder).mkdir(exist_ok=True)
        (self.folder / subfolder / "SampleSheet.csv").write_bytes(chips.sample_sheet().encode())
        self._write(subfolder / "manifest.csv", (text.encode() for text in chips.manifest()))

        def write_pair(row: int) -> None:
            for channel, content in chips.idats(row).items():
                self._write(subfolder / f"{chips.stem(row)}_{channel}.idat", [content])

        do_each(write_pair, len(self.study), "writing IDATs", threads=self.threads)

    def _write(self, name: str | Path, pieces: Iterable[bytes]) -> None:
        path = self.folder / (name if self.plain else f"{name}.gz")
        with path.open("wb") if self.plain else igzip.IGzipFile(path, "wb", mtime=0) as file:  # type: ignore[no-untyped-call]
            file.writelines(pieces)


def _as_tsv(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    return table.to_csv(sep="\t", lineterminator="\n", float_format=float_format).encode()


def _table_text(matrix: Matrix, key: str) -> Iterator[bytes]:
    import polars as pl

    height = min(_VALUES_PER_BLOCK // matrix.n_samples, _MOST_ROWS_PER_BLOCK)
    for start in with_progress(range(0, len(matrix.probes), height), "writing a table"):
        probes = slice(start, start + height)
        values = matrix.read_block(slice(None), probes, key)
        table = pl.DataFrame(dict(zip(matrix.obs.index.tolist(), values, strict=True)), nan_to_null=True)
        table.insert_column(0, pl.Series("probe_id", matrix.probes.ids[probes].tolist()))
        text = table.write_csv(
            include_header=start == 0,
            separator="\t",
            null_value="NA",
            float_precision=_DECIMALS if key == BETA else 0,
        )
        yield text.encode()


def _obs(study: Study) -> Frame:
    sheet = Frame.from_pandas(study.sheet.assign(**{STATUS: OK}))
    return sheet.with_columns({"expected_level": sheet.text("expected_level")})


def _var(study: Study) -> Frame:
    """The annotation that an import with the plain manifest would give, in which SNP probes have none."""
    probes = study.probes
    annotated = np.arange(len(probes)) < study.design.probes
    labelled = ("design", "chrom", "island", "gene_group")
    return Frame(as_text(study.layout.ids[: len(probes)])).with_columns(
        {name: Labels.of(probes[name].where(annotated, "")) for name in labelled}
        | {
            "pos": probes["pos"].to_numpy(np.int32),
            "n_cpg": probes["n_cpg"].where(annotated, -1).to_numpy(np.int8),
        }
    )
