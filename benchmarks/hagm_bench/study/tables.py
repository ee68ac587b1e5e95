"""The paper's Tables 3 to 7, in Markdown."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean

from tabulate import tabulate

from hagm_bench.study.figures import COMPARED, DENSITIES, HEADLINE, LABELS, METRICS, Figures, Key
from hagm_bench.study.plan import ABLATIONS


def _cell(by_seed: list[float], decimals: int) -> str:
    mean, low, high = (f"{of(by_seed):.{decimals}f}" for of in (fmean, min, max))
    return mean if len(by_seed) == 1 else f"{mean} ({low}–{high})"


def _table(figures: Figures, keys: Sequence[Key], metrics: Sequence[str] = HEADLINE) -> str:
    lines = [
        [
            LABELS[key.variant],
            key.level,
            f"{key.kind} ({figures.rows[key.kind]:,})",
            *(_cell(figures.values[key][name], METRICS[name].decimals) for name in metrics),
        ]
        for key in keys
        if key in figures.values
    ]
    headings = ["Method", "Level", "Rows", *(METRICS[name].title for name in metrics)]
    return tabulate(lines, headings, "github", disable_numparse=True) if lines else "Not measured."


def _best(figures: Figures, variant: str) -> Key:
    keys = (Key(variant, level, "all") for level in figures.levels)
    return min(keys, key=lambda key: fmean(figures.values[key]["median_m"]))


def to_markdown(figures: Figures) -> str:
    """Every table, under its heading."""

    def compared(levels: Sequence[int], kinds: Sequence[str]) -> list[Key]:
        return [Key(v, level, kind) for level, kind, v in product(levels, kinds, COMPARED)]

    finest = figures.levels[-1]
    best = [_best(figures, variant) for variant in COMPARED]
    tables = {
        "Each method at the level of its lowest median": _table(figures, best),
        "Accuracy at those levels": _table(
            figures, best, [name for name in METRICS if name.startswith("within")]
        ),
        "Complete and incomplete addresses": _table(
            figures,
            compared(sorted({finest, *(k.level for k in best)}), ["complete", "incomplete"]),
        ),
        "Ablations": _table(figures, [Key(v, finest, "all") for v in ("hagm", *ABLATIONS)]),
        "By level and density": _table(figures, compared(figures.levels, DENSITIES)),
    }
    opening = "Where there are several seeds, a figure is their mean, with the lowest and highest."
    return (
        "\n\n".join([opening, *(f"## {title}\n\n{text}" for title, text in tables.items())]) + "\n"
    )
