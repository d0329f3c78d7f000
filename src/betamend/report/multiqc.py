"""MultiQC custom content."""

import json
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any

from betamend.report.conclusions import Conclusions
from betamend.report.evidence import Evidence, title_of
from betamend.report.tables import MEASURES, METRICS_OF

Section = tuple[str, dict[str, Any]]


def write_multiqc(folder: Path, evidence: Evidence, conclusions: Conclusions) -> None:
    per_sample = _per_sample(evidence, conclusions.flagged)
    sections = [_verdict(conclusions), _outcomes(evidence), *_bias(evidence), per_sample]
    for name, content in sections:
        section = {"id": f"betamend_{name}", "parent_id": "betamend", "parent_name": "betamend"} | content
        (folder / f"betamend_{name}_mqc.json").write_text(json.dumps(section) + "\n", encoding="utf-8")


def _verdict(conclusions: Conclusions) -> Section:
    sentences = [conclusions.advice, conclusions.samples, conclusions.bias, *conclusions.cautions]
    text = f"<p><strong>{escape(conclusions.headline)}.</strong> {escape(' '.join(sentences))}</p>"
    return "verdict", {"section_name": "Verdict", "plot_type": "html", "data": text}


def _outcomes(evidence: Evidence) -> Section:
    n_samples, n_failed = evidence.statuses.count(), evidence.failed.sum()  # a matrix may lack samples
    counts = {
        _name(title_of(method)): {
            "ok": int(n_samples[method] - n_failed[method]),
            "failed": int(n_failed[method]),
        }
        for method in evidence.methods
    }
    return "status", {
        "section_name": "Samples under each method",
        "description": "How many samples could be read, and how many each method corrected.",
        "plot_type": "bargraph",
        "pconfig": {"id": "betamend_status_plot", "title": "betamend: samples", "ylab": "Samples"},
        "data": counts,
    }


def _bias(evidence: Evidence) -> Iterator[Section]:
    rows: dict[str, dict[str, float]] = {}
    for metric in METRICS_OF["bias"]:
        for method, value in evidence.figure(metric).items():
            rows.setdefault(_name(title_of(method)), {})[metric] = round(100 * value, 3)
    if rows:
        yield (
            "bias",
            {
                "section_name": "Probe-type bias",
                "description": "In percentage points of methylation; smaller is better.",
                "plot_type": "table",
                "pconfig": {"id": "betamend_bias_table", "title": "betamend: bias", "col1_header": "Method"},
                "headers": {
                    metric: _header(MEASURES[metric].title, MEASURES[metric].meaning)
                    for metric in METRICS_OF["bias"]
                },
                "data": rows,
            },
        )


def _per_sample(evidence: Evidence, flagged: Mapping[str, list[str]]) -> Section:
    """Columns for MultiQC's table of general statistics."""
    rows: dict[str, dict[str, float | str]] = {
        sample: {"check": "look" if sample in flagged else "ok"} for sample in evidence.statuses.index
    }
    headers: dict[str, dict[str, Any]] = {
        "check": {
            "title": "Check",
            "description": "'look' if betamend's report says that it failed or looks odd",
        }
    }
    gaps = evidence.per_sample("quantile_gap")
    for number, method in enumerate(evidence.methods):
        headers[f"gap_{number}"] = _header(
            f"Gap, {_name(title_of(method))}", MEASURES["quantile_gap"].meaning
        )
        for sample, gap in gaps[method].dropna().items():
            rows[str(sample)][f"gap_{number}"] = round(100 * gap, 3)
    data = {_name(sample): row for sample, row in rows.items()}
    return "samples", {"plot_type": "generalstats", "headers": headers, "data": data}


def _header(title: str, description: str) -> dict[str, Any]:
    return {"title": title, "description": description, "min": 0, "format": "{:,.2f}", "scale": "Blues"}


def _name(text: str) -> str:
    """MultiQC puts names into its page as they are, and cuts off all before a slash."""
    return escape(text).replace("/", "&#47;")
