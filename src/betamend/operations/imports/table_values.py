"""From the numbers of a table to those of a matrix: scales, signals, masks and the checks on them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError
from betamend.formats.tables.columns import SIGNAL_ROLES, Role
from betamend.formats.tables.table import Block
from betamend.frame import Array, Floats
from betamend.methods.scale import beta_of, beta_of_signals
from betamend.options.detection import DetectionOptions
from betamend.options.tables import TableOptions
from betamend.store.matrix import BETA, METH, UNMETH

_LAYER_OF = {Role.METH: METH, Role.UNMETH: UNMETH}
_LARGEST_SIGNAL = 1e9
_SCALES = {"beta": (0, 1), "percent": (0, 100), "m": (-np.inf, np.inf)}
_LARGEST_M = 160  # no float32 beta value gives more


@dataclass(frozen=True)
class Converted:
    samples: list[str]
    probes: list[str]
    values: dict[str, Floats]  # under the matrix's keys
    masked: Array | None  # a count for each sample, if there were p-values to mask by
    negative_signals: int
    like_betas: bool  # all numbers lie in 0..1


def matrix_keys(roles: Collection[Role], detection: DetectionOptions) -> list[str]:
    """Which of a matrix's arrays a table with these roles fills."""
    layers = [layer for role, layer in _LAYER_OF.items() if role in roles]
    masks = Role.DETECTION in roles and not detection.no_mask
    return [*layers, BETA] if masks or len(layers) != 1 else layers


def convert(block: Block, path: Path, options: TableOptions, detection: DetectionOptions) -> Converted:
    """Where there is one kind of signal alone, `X` only marks the values to mask, as NaN among zeros."""
    values: dict[str, Floats] = {}
    negative_signals, ranges = 0, []
    for role in SIGNAL_ROLES:
        if (signal := block.values.get(role)) is not None:
            ranges.append(_check_range(block, role, -_LARGEST_SIGNAL, _LARGEST_SIGNAL, path))
            if ranges[-1][0] < 0:  # left by background subtraction; Illumina's formula counts them as 0
                negative_signals += int(np.count_nonzero(signal < 0))
                signal = np.maximum(signal, 0)
            values[_LAYER_OF[role]] = signal
    if (numbers := block.values.get(Role.BETA)) is not None:
        ranges.append(_check_range(block, Role.BETA, *_SCALES[options.scale], path))
        if options.scale == "m":
            _refuse_signals_as_m(block, path)
            values[BETA] = beta_of(numbers)
        else:
            values[BETA] = numbers / np.float32(100) if options.scale == "percent" else numbers
    elif len(values) == 2:
        values[BETA] = beta_of_signals(values[METH], values[UNMETH], options.offset)

    masked = None
    if Role.DETECTION in block.values and not detection.no_mask:
        _check_range(block, Role.DETECTION, 0, 1, path)
        failed = block.values[Role.DETECTION] > np.float32(detection.threshold())
        values[BETA] = np.where(failed, np.float32("nan"), values.get(BETA, np.float32(0)))
        masked = np.count_nonzero(failed, axis=1)
    like_betas = all(lowest >= 0 and highest <= 1 for lowest, highest in ranges)
    return Converted(block.samples, block.probes, values, masked, negative_signals, like_betas)


def _check_range(block: Block, role: Role, low: float, high: float, path: Path) -> tuple[float, float]:
    values = block.values[role]
    lowest, highest = np.fmin.reduce(values, None, initial=0), np.fmax.reduce(values, None, initial=0)
    if lowest < low or highest > high:
        remedy = _remedy(lowest, highest) if role is Role.BETA else f"these cannot be {role}"
        where = _first(block, role, (values < low) | (values > high))
        raise BetamendError(f"{path}: {where} is outside {low:g}..{high:g}; {remedy}")
    return lowest, highest


def _refuse_signals_as_m(block: Block, path: Path) -> None:
    values = block.values[Role.BETA]
    if (absurd := np.isfinite(values) & (np.abs(values) > _LARGEST_M)).any():
        raise BetamendError(f"{path}: {_first(block, Role.BETA, absurd)} is no M-value; {_remedy(0, np.inf)}")


def _first(block: Block, role: Role, faulty: Array) -> str:
    probe, sample = np.argwhere(faulty.T)[0].tolist()
    return (
        f"{block.place(role, sample, probe)} (probe {block.probes[probe]!r}, "
        f"sample {block.samples[sample]!r}): value {block.values[role][sample, probe]!s}"
    )


def _remedy(lowest: float, highest: float) -> str:
    if highest > 100:
        return "if these are signals, give the two tables with --meth and --unmeth"
    if lowest < 0:
        return "if these are M-values, add --scale m"
    return "if these are percentages, add --scale percent; if M-values, --scale m"
