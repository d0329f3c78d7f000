"""The files that jobs run on. Each is made when a job first names it, and is then kept."""

import hashlib
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import run

ARRAYS = {
    "450k": "--probes 485512",
    "epicv2": "--probes 937000 --array epicv2",
    "msa": "--probes 282000 --array epicv2",
    "tiny": "--probes 10000",
}

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Recipe:
    command: str  # it writes into the folder {out}
    result: str = ""  # the file in there that the name stands for; by default the folder itself


# A name stands for what a recipe makes, or is short for the text given.
Recipes = dict[str, Recipe | str]

_COMMON: Recipes = {
    "probes": Recipe("manifest-import {manifest} -o {out}/probes.h5", "probes.h5"),
    "rcp": Recipe("rcp-normalize {raw} -o {out}/rcp.h5ad", "rcp.h5ad"),
    "table_corrected": Recipe("matrix-export {rcp} -o {out}/betas.tsv", "betas.tsv"),
    "batches": Recipe("matrix-split {raw} --batch-size {batch_size} -o {out}"),
    "bias": Recipe("evaluate-bias {raw} {rcp} -o {out}"),
    "replicates": Recipe("evaluate-replicates {raw} {rcp} -o {out}"),
    "signal": Recipe("evaluate-signal {raw} {rcp} -o {out}"),
    "raw": "{study}/raw.h5ad",
    "sheet": "{study}/samples.csv",
    "known": "{study}/known.tsv",
}
_SIMULATE = "betamend simulate {array} --samples {samples} --missing {missing} --outdir {out} --write "
_SIMULATED: Recipes = {
    **_COMMON,
    "study": Recipe(_SIMULATE + "matrix,known"),
    "signals": Recipe(_SIMULATE + "signal-matrix", "raw_signals.h5ad"),
    "table": Recipe(_SIMULATE + "betas --plain", "betas.tsv"),
    "table_gz": Recipe(_SIMULATE + "betas", "betas.tsv.gz"),
    "five_decimals": Recipe("matrix-import {table} --manifest {probes} -o {out}/raw.h5ad", "raw.h5ad"),
    "idats": Recipe(_SIMULATE + "idats --plain"),
    "idats_gz": Recipe(_SIMULATE + "idats"),
    "idat_probes": Recipe("manifest-import {idats}/manifest.csv -o {out}/probes.h5", "probes.h5"),
    "manifest": "{study}/manifest.tsv.gz",
}
_TILE = "{python} -m benchmarks.tiling --samples {samples} --missing {missing} --outdir {out} "
_TILED: Recipes = {
    **_COMMON,
    "study": Recipe(_TILE + "betas {real_matrix}"),
    "signals": Recipe(_TILE + "signals {real_matrix}", "raw_signals.h5ad"),
    "table": Recipe("matrix-export {raw} -o {out}/betas.tsv", "betas.tsv"),
    "table_gz": Recipe("matrix-export {raw} -o {out}/betas.tsv.gz", "betas.tsv.gz"),
    "five_decimals": "{raw}",
    "idats": Recipe(_TILE + "idats {real_idats}"),
    "idats_gz": Recipe(_TILE + "idats-gz {real_idats}"),
    "idat_probes": "{probes}",
    "manifest": "{real_manifest}",
}


class MissingInputError(Exception):
    """A job needs real files that were not given."""


class Cohort:
    """Simulated arrays of one size, or copies of `real` files (`matrix`, `idats`, `manifest`) if any."""

    def __init__(
        self, work: Path, *, array: str, real: Mapping[str, Path], samples: int, missing: float
    ) -> None:
        paths = {f"real_{name}": shlex.quote(str(path.resolve())) for name, path in real.items()}
        source = f"real-{hashlib.sha256(repr(paths).encode()).hexdigest()[:8]}" if real else array
        self.samples = samples
        self.description = f"{samples:,} {'real' if real else f'simulated {array}'} arrays"
        self.description += f", {missing:.0%} missing" if missing else ""
        self._folder = work / f"{source}-{samples}-{missing}"
        self._recipes = _TILED if real else _SIMULATED
        self._settings = paths | {
            "array": ARRAYS[array],
            "samples": str(samples),
            "missing": str(missing),
            "batch_size": str(-(-samples // 4)),
            "python": shlex.quote(sys.executable),
        }

    def fill(self, template: str, **values: object) -> str:
        """Return a shell command, with every file that it names made and in place of its name."""
        quoted = {name: shlex.quote(str(value)) for name, value in values.items()}
        return _PLACEHOLDER.sub(lambda found: quoted.get(found[1]) or self._look_up(found[1]), template)

    def _look_up(self, name: str) -> str:
        if name in self._settings:
            return self._settings[name]
        if name not in self._recipes:
            is_input = name.startswith("real_")
            raise MissingInputError(
                f"needs --{name.replace('_', '-')}" if is_input else f"{{{name}}} is unknown"
            )
        recipe = self._recipes[name]
        if isinstance(recipe, str):
            return self.fill(recipe)
        if not (folder := self._folder / name).exists():
            unfinished = folder.with_suffix(".unfinished")
            command = self.fill(recipe.command, out=unfinished)
            print(f"making {folder}", file=sys.stderr)
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            run(command)
            unfinished.rename(folder)
        return shlex.quote(str(folder / recipe.result))
