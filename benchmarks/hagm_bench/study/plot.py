"""The paper's Figure 4: each metric against the level, for each density."""

from pathlib import Path
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hagm_bench.study.figures import COMPARED, DENSITIES, HEADLINE, LABELS, METRICS, Figures, Key

_STYLES = [
    ("#0072b2", "s-"),
    ("#009e73", "^-"),
    ("#e69f00", "D-"),
    ("#b2182b", "o-"),
    ("#b2182b", "x:"),
]


def _draw(axes: Axes, figures: Figures, kind: str, metric: str) -> None:
    for variant, (colour, style) in zip(COMPARED, _STYLES, strict=True):
        by_level = [figures.values[Key(variant, level, kind)][metric] for level in figures.levels]
        means, lows, highs = zip(*((fmean(of), min(of), max(of)) for of in by_level), strict=True)
        axes.plot(figures.levels, means, style, color=colour, markersize=4, label=LABELS[variant])
        axes.vlines(figures.levels, lows, highs, color=colour, linewidth=5, alpha=0.35)
    axes.set_xticks(figures.levels)
    axes.grid(alpha=0.25)


def write_plot(figures: Figures, path: Path) -> None:
    """Write a PNG. Lines join the means over the seeds, and bars show their range."""
    kinds = [kind for kind in DENSITIES if kind in figures.rows]
    figure = Figure((max(7, 3 * len(kinds)), 9.5), layout="constrained")
    grid = figure.subplots(len(HEADLINE), len(kinds), sharex=True, squeeze=False)
    for row, metric in zip(grid, HEADLINE, strict=True):
        row[0].set_ylabel(METRICS[metric].title)
        for axes, kind in zip(row, kinds, strict=True):
            _draw(axes, figures, kind, metric)
    for column, kind in zip(grid.T, kinds, strict=True):
        column[0].set_title(f"{kind.capitalize()} ({figures.rows[kind]:,} rows)")
        column[-1].set_xlabel("S2 level")
    legend = grid[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=len(COMPARED), frameon=False)
    figure.savefig(path, format="png", dpi=100)
