"""The papers' figures, drawn for this study."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from betamend.forks import can_fork
from betamend.frame import Floats
from betamend.metrics.moments import mean_of
from betamend.metrics.shape import POINTS
from betamend.parallel import map_in_order
from betamend.report import canvas
from betamend.report.canvas import add_legend, panels, short_title
from betamend.report.evidence import Evidence
from betamend.report.flags import idat_quality
from betamend.report.tables import MEASURES

MOST_MAPS = 150
_LEAST_BETA_RANGE = 0.6


def draw_figures(evidence: Evidence, flagged: Collection[str], threads: int | None) -> dict[str, bytes]:
    """Each figure that the evidence allows, as PNG."""
    figures = _Figures(evidence, flagged)
    drawings = (
        *(figures.densities, figures.bias, figures.maps, figures.clusters),
        *(figures.replicates, figures.standards, figures.enrichment, figures.quality),
    )
    with canvas.house_style():
        # matplotlib is not safe for threads.
        pngs = map_in_order(_png, drawings, threads=threads if can_fork() else 1)
        return {draw.__name__: png for draw, png in zip(drawings, pngs, strict=True) if png}


def _png(draw: Callable[[], Figure | None]) -> bytes | None:
    return canvas.png_of(figure) if (figure := draw()) else None


class _Figures:
    """Each public method draws one figure, or returns None if there is nothing to draw."""

    def __init__(self, evidence: Evidence, flagged: Collection[str]) -> None:
        self._evidence, self._flagged = evidence, flagged
        self._looks = canvas.looks_of(evidence.methods, evidence.raw)

    def densities(self) -> Figure | None:
        curves = self._curves("densities")
        if not curves:
            return None
        figure, axes = panels(len(curves), legend=True)
        entries = {}
        for panel, (method, rows) in zip(axes, curves.items(), strict=True):
            for design, color, dashes in (("I", canvas.INK, "--"), ("II", canvas.BLUE, "-")):
                heights = _values(rows[rows["design"] == design])
                low, middle, high = np.percentile(heights, [5, 50, 95], axis=0)
                panel.fill_between(POINTS, low, high, color=color, alpha=0.15, linewidth=0)
                (entries[f"Type {design} probes"],) = panel.plot(POINTS, middle, dashes, color=color)
            panel.set(title=short_title(method), xlabel="Beta value", xlim=(0, 1))
        top = max(panel.get_ylim()[1] for panel in axes)
        for panel in axes:
            # On a linear scale the tall unmethylated peak would flatten the one where the bias lies.
            panel.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
            panel.set(yticks=[tick for tick in (0, 1, 4, 9, 16, 25) if tick < top], ylim=(0, top))
        axes[0].set_ylabel("Density (square-root scale)")
        add_legend(figure, entries)
        return figure

    def bias(self) -> Figure | None:
        per_sample = self._evidence.per_sample
        return self._by_method(
            {
                MEASURES["quantile_gap"].title: per_sample("quantile_gap"),
                MEASURES["pair_abs_diff"].title: per_sample("pair_abs_diff"),
                "Peak gaps, low plus high": per_sample("mode_gap_low") + per_sample("mode_gap_high"),
            }
        )

    def maps(self) -> Figure | None:
        curves = self._curves("maps")
        if not curves:
            return None
        figure, axes = panels(len(curves))
        shifts = {method: 100 * (_values(rows) - POINTS) for method, rows in curves.items()}
        inner = np.nan_to_num(np.concatenate(list(shifts.values()))[:, 2:-2])  # few probes lie at the ends
        limits = 1.05 * inner.min(initial=-1), 1.05 * inner.max(initial=1)
        for panel, (method, shift) in zip(axes, shifts.items(), strict=True):
            # From the least to the most changed sample, so that the extremes are among those drawn.
            order = np.argsort(mean_of(np.abs(shift), axis=1), kind="stable")
            drawn = shift[order[np.linspace(0, len(order) - 1, min(len(order), MOST_MAPS)).astype(int)]]
            lines = [np.c_[POINTS, line] for line in drawn]
            color, alpha = self._looks[method]["color"], min(1.0, 2.5 / len(drawn) ** 0.5)
            panel.axhline(0, color=canvas.INK, linewidth=0.6)
            panel.add_collection(
                LineCollection(lines, colors=color, alpha=alpha, linewidths=1), autolim=False
            )
            panel.set(
                title=short_title(method),
                xlabel="Uncorrected type II beta",
                xlim=(0, 1),
                ylim=limits,
            )
        axes[0].set_ylabel("Change (points)")
        return figure

    def clusters(self) -> Figure | None:
        table = self._table("bias", "clusters")
        if table.empty:
            return None
        figure, axes = panels(table["cluster"].nunique(), legend=True)
        entries = {}
        for panel, (_, rows) in zip(axes, table.groupby("cluster"), strict=True):
            start, methods = rows["pos"].min(), rows["method"].unique()
            type1 = rows[(rows["design"] == "I") & (rows["method"] == methods[0])].dropna()
            (entries["Type I probes"],) = panel.plot(
                type1["pos"] - start, type1["beta"], "*", color=canvas.INK, markersize=8
            )
            for method in methods:
                type2 = rows[(rows["design"] == "II") & (rows["method"] == method)]
                (entries[short_title(method)],) = panel.plot(
                    type2["pos"] - start, type2["beta"], linestyle="", fillstyle="none", **self._looks[method]
                )
            panel.set(title=f"{rows['chrom'].iloc[0]}:{start:,}", xlabel="Bases from the first probe")
            # A close-up would make the noise of single probes look like a fault.
            low, high = rows["beta"].min(), rows["beta"].max()
            margin = max(0.04, (_LEAST_BETA_RANGE - (high - low)) / 2)
            panel.set_ylim(max(0, low - margin), min(1, high + margin))
        axes[0].set_ylabel("Beta value")
        add_legend(figure, entries)
        return figure

    def replicates(self) -> Figure | None:
        columns = {}
        for name, keys, metric in (
            ("pairs", ["sample", "other"], "mean_abs_diff"),
            ("groups", ["group"], "probe_sd"),
        ):
            if len(table := self._table("replicates", name)):
                type2 = table[table["design"] == "II"]
                columns[MEASURES[metric].title] = type2.pivot(index=keys, columns="method", values=metric)
        return self._by_method(columns)

    def standards(self) -> Figure | None:
        levels, known = (self._table("standards", name) for name in ("levels", "known"))
        if len(known):  # only the values that the most methods have, or the lines would not compare
            known = known[known["design"] == "II"].dropna()
            n_methods = known.groupby(["sample", "probe_id"])["method"].transform("size")
            known = known[n_methods == n_methods.max()]
        if levels.empty and known.empty:
            return None
        figure, axes = panels(bool(len(levels)) + bool(len(known)), legend=True)
        entries = {}
        if len(levels):
            for method, rows in levels.groupby("method", sort=False):
                (entries[short_title(str(method))],) = axes[0].plot(
                    100 * rows["expected_level"], 100 * rows["titration_error"], **self._looks[str(method)]
                )
            axes[0].set(title="Control DNAs", xlabel="Expected methylation (%)", ylabel="Error (points)")
            axes[0].set_ylim(bottom=0)
        if len(known):
            axes[-1].axhline(0, color=canvas.INK, linewidth=0.6)
            for method, rows in known.groupby("method", sort=False):
                errors = (rows["beta"] - rows["known"]).groupby(
                    (10 * rows["known"]).astype(int).clip(upper=9)
                )
                (entries[short_title(str(method))],) = axes[-1].plot(
                    10 * errors.mean().index + 5, 100 * errors.mean(), **self._looks[str(method)]
                )
            axes[-1].set(
                title="Known values", xlabel="Known methylation (%)", ylabel="Array minus known (points)"
            )
        add_legend(figure, entries)
        return figure

    def enrichment(self) -> Figure | None:
        table = self._table("signal", "enrichment")
        if table.empty or not np.isfinite(table["odds_ratio"]).any():
            return None
        figure, (panel,) = panels(1)
        envelope = table.drop_duplicates("top").set_index("top")
        places = np.arange(len(envelope))
        entries: dict[str, Artist] = {}
        for method, rows in table.groupby("method", sort=False):
            (entries[short_title(str(method))],) = panel.plot(
                envelope.index.get_indexer(pd.Index(rows["top"])),
                rows["odds_ratio"],
                **self._looks[str(method)],
            )
        entries["Expected by chance (95%)"] = panel.fill_between(
            places,
            envelope["envelope_low"],
            envelope["envelope_high"],
            color=canvas.INK,
            alpha=0.1,
            linewidth=0,
        )
        panel.axhline(1, color=canvas.INK, linewidth=0.6)
        panel.set_xticks(places, [f"{top:,}" for top in envelope.index])
        panel.set(xlabel="Number of top-ranked probes", ylabel="Odds ratio of type I")
        panel.legend(list(entries.values()), list(entries), loc="center left", bbox_to_anchor=(1.05, 0.5))
        return figure

    def quality(self) -> Figure | None:
        quality = idat_quality(self._evidence).dropna(subset="median_meth")
        if len(quality) < 2:
            return None
        figure, (signals, controls) = panels(2, legend=True)
        flagged = quality.index.isin(self._flagged)
        entries = {}
        for name, rows, marker, color in (
            ("Sound", quality[~flagged], "o", canvas.BLUE),
            ("Failed or odd", quality[flagged], "X", canvas.VERMILION),
        ):
            if len(rows):
                (entries[name],) = signals.plot(
                    rows["median_meth"] / 1000, rows["median_unmeth"] / 1000, marker, color=color
                )
                controls.plot(rows["bisulfite_conversion"], 100 * rows["masked_share"], marker, color=color)
        signals.set(xlabel="Methylated signal (median, thousands)", ylabel="Unmethylated (thousands)")
        controls.set(xlabel="Score of the bisulfite conversion controls", ylabel="Unreliable values (%)")
        for panel in (signals, controls):
            panel.update_datalim([(0.5, 0) if panel is controls else (0, 0)])
            panel.autoscale_view()
        add_legend(figure, entries)
        return figure

    def _table(self, kind: str, name: str) -> pd.DataFrame:
        """At one precision, so that a table in memory and its file give the same pixels."""
        table = self._evidence.table(kind, name)
        return table.astype(dict.fromkeys(table.select_dtypes(float).columns, np.float32))

    def _curves(self, name: str) -> dict[str, pd.DataFrame]:
        """Each method's rows of a table of curves; control DNAs only if there is nothing else."""
        table = self._table("bias", name)
        if table.empty:
            return {}
        table = table.dropna(how="all", subset=table.columns[-len(POINTS) :])
        ordinary = table[~table["sample"].isin(self._evidence.controls)]
        by_method = dict(list((ordinary if len(ordinary) else table).groupby("method")))
        return {method: by_method[method] for method in self._evidence.methods if method in by_method}

    def _by_method(self, columns: Mapping[str, pd.DataFrame]) -> Figure | None:
        """A panel for each table of observations x methods."""
        filled = {title: table.dropna(how="all") for title, table in columns.items() if table.count().any()}
        if not filled:
            return None
        figure, axes = panels(len(filled))
        for panel, (title, table) in zip(axes, filled.items(), strict=True):
            methods = [
                method for method in self._evidence.methods if method in table and table[method].count()
            ]
            canvas.plot_by_method(panel, 100 * table[methods], self._looks)
            panel.set(title=title, xlim=(-0.5, len(methods) - 0.5), ylim=(0, 110 * table.max().max() or 1))
        axes[0].set_ylabel("Percentage points")
        return figure


def _values(curves: pd.DataFrame) -> Floats:
    return curves.iloc[:, -len(POINTS) :].to_numpy(float)
