"""Choose the import that a study's files need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from betamend.errors import UsageError
from betamend.operations.batches import merge
from betamend.operations.imports.idats import holds_idats, import_idats
from betamend.operations.imports.manifest import manifest_files
from betamend.operations.imports.tables import import_tables
from betamend.options.run import StudyOptions
from betamend.store.matrix import paths_of


@dataclass(frozen=True, kw_only=True)
class StudyInputs:
    paths: Sequence[Path] = ()  # tables, IDATs and their folders, or imported matrices
    meth: Path | None = None
    unmeth: Path | None = None
    manifest: str | Path | None = None
    sheet: Path | None = None
    known: Path | None = None

    @cached_property
    def kind(self) -> Literal["an imported matrix", "IDATs", "tables"]:
        if any(path.suffix == ".h5ad" for path in self.paths):
            return "an imported matrix"
        return "IDATs" if holds_idats(self.paths) else "tables"

    def files(self) -> list[Path]:
        others = paths_of([self.meth, self.unmeth, self.sheet, self.known])
        return [*self.paths, *others, *manifest_files(self.manifest)]


def import_study(inputs: StudyInputs, output: Path, options: StudyOptions, *, threads: int | None) -> None:
    if inputs.kind == "an imported matrix":
        merge(inputs.paths, output, sheet=inputs.sheet, threads=threads)
    elif inputs.kind == "tables":
        import_tables(
            inputs.paths,
            output,
            meth=inputs.meth,
            unmeth=inputs.unmeth,
            manifest=inputs.manifest,
            sheet=inputs.sheet,
            options=options.tables,
            detection=options.detection,
            threads=threads,
        )
    elif inputs.meth or inputs.unmeth:
        raise UsageError("give either IDATs or --meth and --unmeth, not both")
    else:
        import_idats(
            inputs.paths,
            output,
            manifest=inputs.manifest,
            sheet=inputs.sheet,
            options=options.idats,
            detection=options.detection,
            threads=threads,
        )
