"""`study-summary`: every sample's status under each method, and all evaluations' figures in one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from betamend.errors import BetamendError
from betamend.formats.results import SUMMARY_COLUMNS, Evaluation, write_table
from betamend.formats.sheet import read_sheet
from betamend.frame import Frame, columns_of
from betamend.operations.evaluation.long_tables import table_of_rows
from betamend.options.methods import METHODS, RAW
from betamend.samples import STATUS, statuses
from betamend.staging import staged_folder
from betamend.store.matrix import paths_of, read_without_probes

SAMPLES_FILE = "samples.tsv"
SUMMARY_FILE = "evaluation/summary.tsv"

_NO_DATA = "no data: the sample sheet lists it, but the input does not have it"


def summarize_study(
    sources: Sequence[Path],
    folder: Path,
    *,
    evaluations: Sequence[Path],
    skipped: Mapping[str, str],
    sheet: Path | None,
) -> None:
    obs_by_method = {provenance.method: obs for provenance, obs in map(read_without_probes, sources)}
    if len(obs_by_method) < len(sources):
        raise BetamendError("two of the matrices come from the same method; give one matrix for each")
    with staged_folder(folder, tool="study-summary", inputs=paths_of([*sources, sheet])) as staged:
        write_summaries(
            staged, obs_by_method, [Evaluation.read(path) for path in evaluations], skipped, sheet
        )


def write_summaries(
    staged: Path,
    obs_by_method: Mapping[str, Frame],
    evaluations: Sequence[Evaluation],
    skipped: Mapping[str, str],
    sheet: Path | None,
) -> None:
    write_table(staged / SAMPLES_FILE, columns_of(_sample_table(obs_by_method, skipped, sheet)))
    figures = [row for done in sorted(evaluations, key=lambda done: done.kind) for row in done.figures]
    (staged / SUMMARY_FILE).parent.mkdir(exist_ok=True)
    write_table(staged / SUMMARY_FILE, table_of_rows(SUMMARY_COLUMNS, figures))


def _sample_table(
    obs_by_method: Mapping[str, Frame], skipped: Mapping[str, str], sheet: Path | None
) -> pd.DataFrame:
    status: dict[str, pd.Series | str] = {}
    details: dict[str, pd.Series] = {}
    for method in dict.fromkeys([RAW, *METHODS, *obs_by_method]):
        if (obs := obs_by_method.get(method)) is not None:
            table = obs.with_columns({STATUS: statuses(obs)}).to_pandas(categorical=False)
            status[f"{STATUS}_{method}"] = table.pop(STATUS)
            for name in map(str, table):
                if name not in details or name.startswith(f"{method}_"):  # the sheet may hold an earlier fit
                    details[name] = table[name]
        elif method in METHODS and (reason := skipped.get(METHODS[method].tool)):
            status[f"{STATUS}_{method}"] = f"not run: {reason}"
    names = list(dict.fromkeys(name for obs in obs_by_method.values() for name in obs.index.tolist()))
    absent = read_sheet(sheet).absent_from(names) if sheet else []
    samples = pd.DataFrame({"sample": [*names, *absent]}, index=[*names, *absent]).assign(**status)
    samples.loc[absent, list(status)] = _NO_DATA
    renamed = pd.DataFrame(details).rename(columns={name: f"sheet_{name}" for name in samples.columns})
    return samples.join(renamed)
