"""Scoring a geocoder on a table of addresses whose coordinates are known."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hagm_sdk.book.cleaning import quotable
from hagm_sdk.crs import convert, is_projected, stated
from hagm_sdk.errors import ConfigError, TableError
from hagm_sdk.geocoder import Geocoder
from hagm_sdk.geometry.metrics import THRESHOLDS_M, Metrics, summarize
from hagm_sdk.geometry.sphere import Floats, distance_m, is_located, to_xyz
from hagm_sdk.results import Results, Source
from hagm_sdk.tables import Columns, read_places
from hagm_sdk.text.characters import installed_folding

_CONTEXT_ROWS = 20_000
"""This many rows show what a table is, and a sparser sample only loses more words."""


@dataclass(frozen=True)
class Truth:
    """Texts and their true points."""

    texts: list[str]
    lat: Floats
    lon: Floats
    skipped: int
    """Rows of the table that are malformed or have no usable coordinates."""

    @classmethod
    def read(
        cls, table: str | Path, columns: Columns, crs: str | None, to_crs: str | None
    ) -> "Truth":
        """Read a table, in the system `to_crs` of the answers that it will be compared with.

        A table from mainland China that states no system is taken to be in that one already.
        """
        places = read_places(Path(table), columns, crs)
        lat, lon = places.lat, places.lon
        usable = is_located(lat, lon)
        if not usable.any():
            raise TableError(f"{table} has no row with coordinates")
        lat, lon = lat[usable], lon[usable]
        if places.crs and (crs or to_crs):
            lat, lon = convert(lat, lon, places.crs, stated(to_crs))
        texts = [places.texts[row] for row in np.flatnonzero(usable)]
        return cls(texts, lat, lon, int((~usable).sum()) + len(places.malformed))


@dataclass(frozen=True)
class Scores:
    """The errors of some rows, and how honest their radii are."""

    metrics: Metrics
    within_radius: float | None = None
    """The share of answers whose error is within `radius_m`."""
    tight_to_wide: float | None = None
    """The mean error of the quarter with the tightest radii, over that of the widest quarter."""


@dataclass(frozen=True)
class Rows:
    """What became of each row of a table."""

    truth: Truth
    errors_m: Floats
    """NaN where there is no answer."""
    results: Results | None = None
    """None for a run, whose bare network gives only points."""

    def quoted(self, rows: list[int]) -> list[str]:
        """Some of the texts without their personal details, as training would store them."""
        truth = self.truth
        others = range(0, len(truth.texts), len(truth.texts) // _CONTEXT_ROWS + 1)
        both = list(dict.fromkeys([*rows, *others]))
        xyz = to_xyz(truth.lat[both], truth.lon[both])
        return quotable([truth.texts[row] for row in both], xyz, installed_folding())[: len(rows)]


@dataclass(frozen=True)
class Evaluation:
    """Scores for all rows, under "all", and for each source of answers."""

    scores: dict[str, Scores]
    skipped: int
    rows: Rows | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The scores, ready for JSON: an error over no rows is None, not NaN."""
        scores = {name: asdict(of, dict_factory=_without_nan) for name, of in self.scores.items()}
        return {"scores": scores, "skipped": self.skipped}

    def table(self) -> list[list[str]]:
        """The headings, and then a row of text for each of `scores`."""
        table = [["", "rows", "answered", "median", "mean", "p90", "AUC"]]
        table[0] += [*(f"<={metres} m" for metres in THRESHOLDS_M), "in radius"]
        for name, scores in self.scores.items():
            found = scores.metrics
            errors = (found.median_m, found.mean_m, found.p90_m)
            shares = (*found.within.values(), scores.within_radius)
            row = [name, f"{found.rows:,}", f"{found.answered:.1%}"]
            row += (_cell("{:.1f} m", error) for error in errors)
            row += _cell("{:.3f}", found.auc), *(_cell("{:.1%}", share) for share in shares)
            table.append(row)
        return table

    def __str__(self) -> str:
        table = self.table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
        if self.skipped:
            lines.append(f"Rows skipped as malformed or without coordinates: {self.skipped:,}")
        return "\n".join(lines)


def _missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _cell(form: str, value: float | None) -> str:
    return "-" if _missing(value) else form.format(value)


def _without_nan(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: None if _missing(value) else value for name, value in fields}


def _score(errors_m: Floats, radii_m: Floats) -> Scores:
    answered = ~np.isnan(errors_m)
    if not answered.any():
        return Scores(summarize(errors_m))
    errors, radii = errors_m[answered], radii_m[answered]
    by_radius, quarter = errors[np.argsort(radii, kind="stable")], len(errors) // 4
    widest = by_radius[len(errors) - quarter :].sum()
    ratio = float(by_radius[:quarter].sum() / widest) if widest else None
    return Scores(summarize(errors_m), float(np.mean(errors <= radii)), ratio)


def evaluate(
    table: str | Path, geocoder: Geocoder, columns: Columns = Columns(), crs: str | None = None
) -> Evaluation:
    """Geocode a table's addresses, and compare the answers with its coordinates."""
    if is_projected(geocoder.crs):
        raise ConfigError(f"evaluate needs answers in degrees, not {geocoder.crs}. Drop to_crs")
    truth = Truth.read(table, columns, crs, geocoder.crs)
    results = geocoder.geocode_batch(truth.texts)
    errors = distance_m(results.lat, results.lon, truth.lat, truth.lon)
    scores = {"all": _score(errors, results.radius_m)}
    for source in Source:
        if (rows := results.source == source).any():
            scores[str(source)] = _score(errors[rows], results.radius_m[rows])
    return Evaluation(scores, truth.skipped, Rows(truth, errors, results))
