"""Make a large cohort of a few real arrays, each copy with a little seeded jitter."""

import argparse
import gzip
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from betamend.frame import Floats, Frame
from betamend.parallel import map_in_order
from betamend.simulation.draws import Draws
from betamend.store.matrix import BETA, METH, UNMETH, Matrix, open_matrix
from betamend.store.writer import create_matrix

_JITTER = 0.02  # of intensities, and of the odds of beta values
_KNOWN_PROBES = 30
_COUNT_FIELD, _MEAN_FIELD, _BEADS_FIELD = 1000, 104, 107


def tile_matrix(real: Matrix, outdir: Path, n_samples: int, missing: float, *, signals: bool) -> None:
    """Write a matrix of replicate pairs, its sheet, and known values (which are only the real ones)."""
    if signals and not real.has_signals:
        raise SystemExit(f"{real.name} has no signals; import IDATs or signal tables")
    person = np.arange(n_samples) // 2
    sources = person % real.n_samples
    sheet = pd.DataFrame(
        {
            "replicate_group": person.astype(str),
            "group": np.where(person % 2, "case", "control"),
            "set": np.where(person // 2 % 2, "validation", "discovery"),
        },
        index=pd.Index([f"S{row + 1}" for row in range(n_samples)], name="sample"),
    )
    sheet.to_csv(outdir / "samples.csv")
    first = slice(_KNOWN_PROBES)
    known = pd.DataFrame(
        real.read_block(slice(None), first)[sources], sheet.index, real.probes.ids[first].tolist()
    )
    known = known.reset_index().melt("sample", var_name="probe_id", value_name="beta")
    known.dropna().to_csv(outdir / "known.tsv", sep="\t", index=False)

    with create_matrix(
        outdir / ("raw_signals.h5ad" if signals else "raw.h5ad"), n_samples, inputs=[]
    ) as writer:
        writer.reserve(len(real.probes), real.arrays if signals else [BETA])
        for row, source in enumerate(sources.tolist()):
            draws = Draws(0, "tiling", row)
            values = (_jittered_signals if signals else _jittered_betas)(real, source, draws)
            values[BETA][draws.chance(len(real.probes), missing)] = np.nan
            for key, array in values.items():
                writer.write_sample(row, array, key)
        writer.describe_probes(real.probes.var)
        writer.describe_samples(Frame.from_pandas(sheet), replace(real.provenance, steps=()))


def _jittered_betas(real: Matrix, source: int, draws: Draws) -> dict[str, Floats]:
    beta = real.read_sample(source)
    scaled = beta * draws.factors(len(beta), _JITTER)
    return {BETA: np.round((scaled / (scaled + (1 - beta))).astype(np.float64), 5).astype(np.float32)}


def _jittered_signals(real: Matrix, source: int, draws: Draws) -> dict[str, Floats]:
    meth, unmeth = (
        np.rint(real.read_sample(source, key) * draws.factors(len(real.probes), _JITTER))
        for key in (METH, UNMETH)
    )
    with np.errstate(invalid="ignore"):
        return {BETA: meth / (meth + unmeth + real.provenance.offset), METH: meth, UNMETH: unmeth}


def tile_idats(folder: Path, outdir: Path, n_samples: int, missing: float, *, gzipped: bool) -> None:
    """Write IDAT pairs. A `missing` share of bead types gets one bead, which the default mask removes."""
    greens = sorted(folder.glob("*_Grn.idat*"))
    if not greens:
        raise SystemExit(f"{folder} has no files named *_Grn.idat or *_Grn.idat.gz")

    def write_pair(row: int) -> None:
        green = greens[row % len(greens)]
        for channel in ("Grn", "Red"):
            source = green.with_name(green.name.replace("_Grn.", f"_{channel}."))
            content = bytearray(
                gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes()
            )
            _jitter_idat(content, Draws(0, channel, row), Draws(0, "beads", row), missing)
            name = f"S{row + 1}_{channel}.idat{'.gz' if gzipped else ''}"
            # At gzip's default level, since how a file was packed sets how fast it unpacks.
            (outdir / name).write_bytes(gzip.compress(content, 6, mtime=0) if gzipped else content)

    list(map_in_order(write_pair, range(n_samples), threads=None))


def _jitter_idat(content: bytearray, jitter: Draws, dropouts: Draws, missing: float) -> None:
    (n_fields,) = struct.unpack_from("<i", content, 12)
    offsets = dict(struct.iter_unpack("<Hq", content[16 : 16 + 10 * n_fields]))
    (size,) = struct.unpack_from("<i", content, offsets[_COUNT_FIELD])
    means = np.frombuffer(content, "<u2", size, offsets[_MEAN_FIELD])
    means[:] = np.minimum(np.rint(means * jitter.factors(size, _JITTER)), 65_535)
    np.frombuffer(content, "u1", size, offsets[_BEADS_FIELD])[dropouts.chance(size, missing)] = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("betas", "signals", "idats", "idats-gz"))
    parser.add_argument("source", type=Path, help="an imported matrix, or a folder of IDATs")
    parser.add_argument("--samples", type=int, required=True)
    parser.add_argument("--missing", type=float, default=0.0)
    parser.add_argument("--outdir", type=Path, required=True)
    args = parser.parse_args()
    if args.kind.startswith("idats"):
        tile_idats(args.source, args.outdir, args.samples, args.missing, gzipped=args.kind == "idats-gz")
    else:
        with open_matrix(args.source) as real:
            tile_matrix(real, args.outdir, args.samples, args.missing, signals=args.kind == "signals")


if __name__ == "__main__":
    main()
